package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/server/audit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const progressInterval = 2 * time.Second

type auditReport struct {
	Objects  int            `json:"objects"`
	Findings []auditFinding `json:"findings"`
}

type auditFinding struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	engine.Ruling
}

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show what in a live cluster would be denied under a policy",
		Long: `Judge the stored Workflows, templates and instances of every namespace, or of --namespace.
It needs only permission to read, and nothing of Gantry's installed.`,
		Example: "  gantry audit --policy stricter.yaml",
		Args:    cobra.NoArgs,
	}
	policyFile, output, connection := addPolicy(cmd), addOutput(cmd, "table", "json", "yaml"), addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := loadPolicy(cmd, *policyFile)
		if err != nil {
			return err
		}
		live, err := connection.live()
		if err != nil {
			return err
		}
		report, told := auditReport{Findings: []auditFinding{}}, time.Now()
		err = audit.New(live, func() *policy.Policy { return p }).Each(cmd.Context(), *connection.Namespace, func(object *unstructured.Unstructured, rulings []engine.Ruling) {
			for _, ruling := range rulings {
				report.Findings = append(report.Findings, auditFinding{object.GetKind(), object.GetNamespace(), object.GetName(), ruling})
			}
			if report.Objects++; time.Since(told) > progressInterval {
				printf(cmd.ErrOrStderr(), "%d objects so far, with %d findings\n", report.Objects, len(report.Findings))
				told = time.Now()
			}
		})
		if err != nil {
			return err
		}
		if output.value == "table" {
			report.print(cmd)
		} else if err := encode(cmd.OutOrStdout(), output.value, report); err != nil {
			return err
		}
		return deniedIf(slices.ContainsFunc(report.Findings, func(f auditFinding) bool { return f.Action == finding.Deny }))
	}
	return cmd
}

func (r auditReport) print(cmd *cobra.Command) {
	w := cmd.OutOrStdout()
	counts := map[[3]string]int{}
	for _, f := range r.Findings {
		namespace := cmp.Or(f.Namespace, "-")
		printf(w, "%s: %s %s/%s: %s\n", severity[f.Action], namespace, f.Kind, finding.Printable(f.Name), f.Finding)
		counts[[3]string{string(f.Rule), namespace, string(f.Action)}]++
	}
	if len(counts) > 0 {
		rows := [][]string{{}, {"RULE", "NAMESPACE", "ACTION", "FINDINGS"}}
		for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
			rows = append(rows, append(key[:], fmt.Sprint(counts[key])))
		}
		printTable(w, rows)
	}
	printf(w, "Audited %d objects: %d findings.\n", r.Objects, len(r.Findings))
}
