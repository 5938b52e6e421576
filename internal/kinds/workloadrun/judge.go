package workloadrun

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/kinds/parent"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The Workflow is judged as the known release would make it. If that finds something, it is judged
// again without that release's defaults and overrides. What is then gone rests on them, and only warns.

func checkWorkflow(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		validate := workflow.Kind(cluster).Validate
		if s.Nodes == nil || slices.ContainsFunc(checkBuildable(s), isCertain) {
			validate = workflow.ValidateSpec(cluster) // no Workflow comes to be, but the guards are still heard
		}
		expected, err := s.draft(true).judge(ctx, review, validate)
		if err != nil || !slices.ContainsFunc(expected, mayRestOnDefaults) {
			addNew(review, expected)
			return err
		}
		certain, err := s.draft(false).judge(ctx, review, validate)
		addNew(review, s.weigh(review, expected, certain))
		return err
	}
}

func isCertain(f finding.Finding) bool { return !f.Advisory }

func isFit(f finding.Finding) bool { return strings.HasPrefix(string(f.Rule), "fit.") }

func mayRestOnDefaults(f finding.Finding) bool {
	isOfTheMoment := f.Rule == finding.FitBusy || f.Rule == finding.PreflightUnverified
	return (isFit(f) || strings.HasPrefix(string(f.Rule), "preflight.")) && f.Rule != finding.PreflightScope && !isOfTheMoment
}

// judge returns the findings in terms of the run.
func (d *draft) judge(ctx context.Context, review *engine.Review, validate engine.Stage) ([]finding.Finding, error) {
	ofWorkflow := review.Fresh()
	ofWorkflow.Object, ofWorkflow.Old = d.manifest(), nil
	if review.IsStored() {
		run.Child(ofWorkflow.Object, "metadata")["resourceVersion"] = "stored"
	}
	err := validate(ctx, ofWorkflow)
	review.NoteUnchecked(ofWorkflow.NotChecked, ofWorkflow.Withheld)
	for _, f := range ofWorkflow.Unfinished {
		review.Unfinished = append(review.Unfinished, d.places.reword(f))
	}

	var report run.Report // the launcher and the workers often have one fault
	for _, f := range ofWorkflow.InManifest() {
		if f.Rule != finding.PreflightRuntimePending {
			report.Add(d.doubtPatch(d.places.reword(f)))
		}
	}
	return report.Findings, err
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
		f.Message += ", unless an override of the controller's own has written that before"
		return parent.AsCatalog(f)
	}
	return f
}

type fault struct {
	rule finding.Rule
	path string
}

func faultOf(f finding.Finding) fault { return fault{rule: f.Rule, path: f.Path} }

// weigh keeps the rule of what is found either way.
func (s *subject) weigh(review *engine.Review, expected, certain []finding.Finding) (found []finding.Finding) {
	confirmed, mayHide := sets.New[fault](), false
	for _, f := range expected {
		isConfirmed := slices.ContainsFunc(certain, func(other finding.Finding) bool { return faultOf(other) == faultOf(f) })
		switch {
		case !mayRestOnDefaults(f):
			found = append(found, f)
		case isConfirmed:
			confirmed.Insert(faultOf(f))
		default:
			mayHide = mayHide || isCertain(f) && review.Policy.Rule(f.Rule).Default != finding.Warn
			if s.Nodes == nil || !s.Nodes.AnyHardware {
				found = append(found, parent.AsCatalog(f))
			}
		}
	}
	// Fit names one obstacle for each job, so one of the defaults may have stood before one of the run's own.
	for _, f := range certain {
		if confirmed.Has(faultOf(f)) || mayHide && isFit(f) && mayRestOnDefaults(f) {
			found = append(found, f)
		}
	}
	return found
}

// addNew leaves out what the run's own faults have explained.
func addNew(review *engine.Review, found []finding.Finding) {
	own := slices.Clone(review.Findings)
	for _, f := range found {
		isExplained := slices.ContainsFunc(own, func(fault finding.Finding) bool {
			return isCertain(fault) && fault.Path != specPath.String() && fieldpath.Within(f.Path, fault.Path)
		})
		if rule := review.Policy.Rule(f.Rule); !isExplained || rule.Guard || rule.Limit {
			review.Add(f)
		}
	}
}
