package check

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/rule"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// FuzzCheck starts from each rule's failing example and from examples/, among quotas, queues, NUMA zones and devices.
func FuzzCheck(f *testing.F) {
	nodes := File(f, "testdata/nodes.yaml")
	limits := File(f, "testdata/limits.yaml") + "---\n" + File(f, Root("examples", "kueue", "queue.yaml"))
	examples := rule.Examples()
	for _, id := range slices.Sorted(maps.Keys(examples)) {
		failing := examples[id].Object(examples[id].Fails)
		f.Add(YAML(f, failing), limits, nodes)
	}
	for _, name := range []string{"workflow", "nccl-mpi", "gb200-compute-domain", "kueue/workflow", "trainjob", "workloadrun", "certification"} {
		f.Add(File(f, Root("examples", name+".yaml")), limits, nodes)
	}
	f.Fuzz(func(t *testing.T, manifests, limits, nodesFile string) {
		nodes, err := cluster.ReadNodes("-", strings.NewReader(nodesFile))
		if err != nil {
			return
		}
		text := manifests + "\n---\n" + limits
		for _, on := range []*cluster.Nodes{&nodes, nil} {
			Equal(t, "a second check", reportOn(t, on, text), reportOn(t, on, text))
		}
	})
}

// reportOn returns what the command prints, or its error.
func reportOn(t *testing.T, nodes *cluster.Nodes, text string) string {
	results, err := tryOn(t, nodes, text)
	if err != nil {
		return err.Error()
	}
	var printed strings.Builder
	NoError(t, Report{Results: results}.Write(&printed, "text"))
	Equal(t, "it prints an escape character", false, strings.Contains(printed.String(), "\x1b"))
	return printed.String()
}
