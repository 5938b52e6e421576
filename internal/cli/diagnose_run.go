package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/diagnose"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/policy"
)

// runDiagnosis is Gantry's verdict on a stored run, and what has become of its pods.
type runDiagnosis struct {
	Findings []engine.Ruling                         `json:"findings"`
	Pods     map[diagnose.Cause][]diagnose.Diagnosis `json:"pods"`
}

// diagnoseRunCommand gives the verdict too, since many faults of a run leave no pod to ask.
func diagnoseRunCommand(kind schema.GroupKind) *cobra.Command {
	use := strings.ToLower(kind.Kind)
	d := newDiagnosis(&cobra.Command{
		Use: use + " NAME", Short: "Give the verdict on a stored " + kind.Kind + ", and explain its pods",
		Example: "  gantry diagnose " + use + " nightly", Aliases: []string{kind.Kind, use + "s"},
	})
	chosenPolicy := addPolicy(d.cmd)
	d.cmd.RunE = func(_ *cobra.Command, args []string) error {
		verdict, err := d.verdict(chosenPolicy, kind, args[0])
		if err != nil {
			return err
		}
		ask := func(doctor *diagnose.Doctor, ctx context.Context, name string) ([]diagnose.Diagnosis, error) {
			return doctor.Run(ctx, kind, name)
		}
		structured := func(all []diagnose.Diagnosis) any {
			return runDiagnosis{Findings: append([]engine.Ruling{}, verdict.Rulings...), Pods: byCause(all)}
		}
		table := func(w io.Writer, all []diagnose.Diagnosis) {
			for _, ruling := range verdict.Rulings {
				printf(w, "%s: %s\n", severity[ruling.Action], ruling)
			}
			printCauses(w, kind.Kind, all)
		}
		return cmp.Or(d.run(args[0], ask, structured, table), deniedIf(verdict.Denied()))
	}
	return d.cmd
}

// verdict is the audit's, also for a run that has ended or that a Workflow owns.
func (d *diagnosis) verdict(chosen *policyFlag, kind schema.GroupKind, name string) (engine.Verdict, error) {
	doctor, err := d.doctor()
	if err != nil {
		return engine.Verdict{}, err
	}
	stored, err := doctor.Cluster.Get(d.cmd.Context(), kind, doctor.Namespace, name)
	if err != nil {
		return engine.Verdict{}, fmt.Errorf("reading the %s: %w", kind.Kind, err)
	}
	p, err := chosen.load(doctor.Cluster)
	if err != nil {
		return engine.Verdict{}, err
	}
	delete(stored, "status")
	unstructured.RemoveNestedField(stored, "metadata", "ownerReferences")
	return adapters.NewEngine(cluster.WithoutDryRuns{Live: doctor.Cluster}, registry.ForBulk(), func() *policy.Policy { return p }).Audit(d.cmd.Context(), stored)
}
