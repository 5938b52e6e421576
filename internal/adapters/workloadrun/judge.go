package workloadrun

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The Workflow is judged as the known release would make it. If that finds something, it is judged
// again without that release's defaults and overrides. What is then gone rests on them, and only warns.

func (s *subject) expandWorkflow(ctx context.Context, on cluster.View, req workload.Request, adapter workflow.Adapter) (workload.Expansion, error) {
	asExpected, err := s.draft(true).expand(ctx, on, req, adapter)
	isWhole := err == nil
	confirm := func(ctx context.Context, expected []finding.Finding) (workload.Expansion, error) {
		if !isWhole || !slices.ContainsFunc(expected, mayRestOnDefaults) {
			return workload.Found(expected...), nil
		}
		withoutDefaults, err := s.draft(false).expand(ctx, on, req, adapter)
		return withoutDefaults.Translated(func(certain []finding.Finding) []finding.Finding { return s.weigh(expected, certain) }), err
	}
	return workload.Expansion{Parts: []workload.Expansion{asExpected}, Then: confirm}, err
}

func isFit(f finding.Finding) bool { return strings.HasPrefix(string(f.Rule), "fit.") }

func mayRestOnDefaults(f finding.Finding) bool {
	isOfTheMoment := f.Rule == finding.FitBusy || f.Rule == finding.PreflightUnverified
	return (isFit(f) || strings.HasPrefix(string(f.Rule), "preflight.")) && f.Rule != finding.PreflightScope && !isOfTheMoment
}

// expand returns the expansion of the draft, whose findings are in terms of the run.
func (d *draft) expand(ctx context.Context, on cluster.View, req workload.Request, adapter workflow.Adapter) (workload.Expansion, error) {
	isStored := req.IsStored()
	req.Object, req.Old = d.manifest(), nil
	if isStored {
		untyped.Child(req.Object, "metadata")["resourceVersion"] = "stored"
	}
	expansion, err := adapter.Expand(ctx, on, req)
	return expansion.Translated(d.inRunTerms), err
}

func (d *draft) inRunTerms(found []finding.Finding) []finding.Finding {
	var report workload.Report // the launcher and the workers often have one fault
	for _, f := range found {
		f = d.places.move(f)
		isSaidOfTheRun := f.Rule == finding.WorkloadWaste && f.Path == specPath.Child("gpusPerNode").String()
		if f.Rule != finding.PreflightRuntimePending && !isSaidOfTheRun {
			report.Add(d.doubtPatch(f))
		}
	}
	return report.Findings
}

// doubtPatch softens the failure of a patch of the variables or the command, which built-in overrides also write.
func (d *draft) doubtPatch(f finding.Finding) finding.Finding {
	_, item := fieldpath.Item(map[string]any{"spec": d.Written}, f.Path)
	operation, _ := item.(map[string]any)
	settings := "/" + strings.Join(nvcre.TrainJobKeys, "/") + "/trainer/"
	isBuiltInsToo := slices.ContainsFunc([]string{"env/", "command/", "args/"}, func(list string) bool {
		return strings.HasPrefix(fieldpath.At[string](operation, "path"), settings+list)
	})
	if f.Rule == finding.WorkflowOverride && isBuiltInsToo {
		return parent.AsCatalog(f.WithNote("unless an override of the controller's own has written that before"))
	}
	return f
}

type fault struct {
	rule finding.Rule
	path string
}

func faultOf(f finding.Finding) fault { return fault{rule: f.Rule, path: f.Path} }

// weigh keeps the rule of what is found either way.
func (s *subject) weigh(expected, certain []finding.Finding) (found []finding.Finding) {
	confirmed, mayHide := sets.New[fault](), false
	for _, f := range expected {
		isConfirmed := slices.ContainsFunc(certain, func(other finding.Finding) bool { return faultOf(other) == faultOf(f) })
		switch {
		case !mayRestOnDefaults(f):
			found = append(found, f)
		case isConfirmed:
			confirmed.Insert(faultOf(f))
		default:
			mayHide = mayHide || f.MayDeny() && workflow.Rules.Find(f.Rule).Default != finding.Warn
			if s.Nodes == nil || !s.Nodes.AnyHardware {
				found = append(found, parent.AsCatalog(f))
			}
		}
	}
	// Fit names one obstacle for each pod set, so one of the defaults may have stood before one of the run's own.
	for _, f := range certain {
		if f.Gap.StandsFor != "" || confirmed.Has(faultOf(f)) || mayHide && isFit(f) && mayRestOnDefaults(f) {
			found = append(found, f)
		}
	}
	return found
}

// withoutExplainedBy returns the function that leaves out what the run's own faults have explained. A guard is always heard.
func withoutExplainedBy(own []finding.Finding) func([]finding.Finding) []finding.Finding {
	return func(found []finding.Finding) []finding.Finding {
		return slices.DeleteFunc(found, func(f finding.Finding) bool {
			isAlwaysHeard := workflow.Rules.Find(f.Rule).Guard || f.Rule == finding.RequestLimit || f.Gap.StandsFor != ""
			return !isAlwaysHeard && slices.ContainsFunc(own, func(cause finding.Finding) bool {
				return cause.MayDeny() && cause.Path != specPath.String() && fieldpath.Within(f.Path, cause.Path)
			})
		})
	}
}
