package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/diagnose"
	"github.com/gantry-admission/gantry/internal/cli/plan"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// runDiagnosis is Gantry's verdict on a stored run, and what has become of its pods.
type runDiagnosis struct {
	Findings   []engine.Ruling                         `json:"findings"`
	Pods       map[diagnose.Cause][]diagnose.Diagnosis `json:"pods"`
	Funnel     *place.Funnel                           `json:"funnel,omitempty"`
	Allowances []engine.Allowance                      `json:"allowances,omitempty"`
}

// diagnoseRunCommand gives the verdict too, since many faults of a run leave no pod to ask.
func diagnoseRunCommand(kind schema.GroupKind) *cobra.Command {
	use := strings.ToLower(kind.Kind)
	d := newDiagnosis(&cobra.Command{
		Use: use + " NAME", Short: "Give the verdict on a stored " + kind.Kind + ", and explain its pods",
		Example: "  gantry diagnose " + use + " nightly", Aliases: []string{kind.Kind, use + "s"},
	})
	d.cmd.RunE = func(_ *cobra.Command, args []string) error {
		ask := func(doctor *diagnose.Doctor, ctx context.Context, name string) ([]diagnose.Diagnosis, error) {
			return doctor.Run(ctx, kind, name)
		}
		verdict, err := d.verdict(kind, args[0], ask)
		if err != nil {
			return err
		}
		structured := func(all []diagnose.Diagnosis) any {
			result := runDiagnosis{Findings: append([]engine.Ruling{}, verdict.Rulings...), Pods: byCause(all)}
			if verdict.Plan != nil {
				result.Funnel, result.Allowances = verdict.Plan.Funnel, verdict.Plan.Allowances
			}
			return result
		}
		table := func(w io.Writer, all []diagnose.Diagnosis) {
			printRun(w, kind.Kind, verdict, all)
		}
		return cmp.Or(d.run(args[0], ask, structured, table), deniedIf(verdict.Denied()))
	}
	return d.cmd
}

// printRun has the findings first, then the causes, and then the funnel.
func printRun(w io.Writer, kind string, verdict engine.Verdict, all []diagnose.Diagnosis) {
	for _, ruling := range verdict.Rulings {
		printf(w, "%s: %s\n", severity[ruling.Action], ruling)
	}
	isExplained := len(verdict.Rulings) > 0 && verdict.Plan != nil && verdict.Plan.Outlook != engine.Starts
	if len(all) == 0 && isExplained {
		printf(w, "The %s has no pods yet.\n", kind)
	} else {
		printCauses(w, kind, all)
	}
	plan.PrintFunnel(w, verdict.Plan, wantsColour(w))
}

// verdictIfKnown is for a subcommand whose causes are of use by themselves. It says why there is no verdict, and returns an empty one.
func (d *diagnosis) verdictIfKnown(kind schema.GroupKind, name string, ask question) engine.Verdict {
	verdict, err := d.verdict(kind, name, ask)
	if err != nil {
		printf(d.cmd.ErrOrStderr(), "Not checked: whether it fits (%s)\n", finding.Printable(err.Error()))
	}
	return verdict
}

// verdict is the audit's with a plan, also for a run that has ended or that a Workflow owns.
// A run that holds no node yet is judged as it was when it was applied, against what is in use now.
func (d *diagnosis) verdict(kind schema.GroupKind, name string, ask question) (engine.Verdict, error) {
	ctx := d.cmd.Context()
	doctor, err := d.doctor()
	if err != nil {
		return engine.Verdict{}, err
	}
	stored, err := doctor.Cluster.Get(ctx, kind, doctor.Namespace, name)
	if err != nil {
		return engine.Verdict{}, fmt.Errorf("reading the %s: %w", kind.Kind, err)
	}
	p, err := d.policy.load(doctor.Cluster)
	if err != nil {
		return engine.Verdict{}, err
	}
	req := workload.Request{Object: stored, Namespace: doctor.Namespace, DryRun: true, FieldManager: workload.PlanManager}
	all, _ := ask(doctor, ctx, name) // it is asked again, and then reports its error
	req.HoldsNothing = !req.HasEnded("Complete", "Completed", "Succeeded", "Failed") && !slices.ContainsFunc(all, func(d diagnose.Diagnosis) bool { return d.Pod != "" })
	delete(stored, "status")
	unstructured.RemoveNestedField(stored, "metadata", "ownerReferences")
	return adapters.NewEngine(cluster.WithoutDryRuns{Live: doctor.Cluster}, registry.ForBulk(), func() *policy.Policy { return p }).Validate(ctx, req)
}
