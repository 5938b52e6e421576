package cli

import (
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// printPools shows what can add nodes, below the nodes that are there. It prints nothing for a cluster that never grows.
func printPools(w io.Writer, growth pools.Growth) {
	if summaries := growth.Summaries(); len(summaries) > 0 {
		rows := [][]string{{}, {"POOL", "KIND", "MACHINES", "USED"}}
		for _, pool := range summaries {
			rows = append(rows, []string{pool.Name, pool.Kind, pool.Machines, pool.Limits})
		}
		printTable(w, rows)
	}
	if advice := growth.Advice(); advice != "" {
		printf(w, "\nNote: %s. `gantry nodes --draft-pools` prints a first draft.\n", finding.Printable(advice))
	}
}

// printDraft prints the key capacity of a policy.
func printDraft(w io.Writer, nodes []*corev1.Node) error {
	printf(w, "# Raise each maxNodes to the most that its pool may have, and add the pools that have no node now.\n")
	return encode(w, "yaml", map[string]*hardware.Declared{"capacity": pools.Draft(nodes)})
}
