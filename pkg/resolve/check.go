package resolve

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Check reports what the controller would fail the resolved Workflow for, and
// can be told without a cluster. Paths are those of the resolved spec; see
// [Origins.Attribute].
func (r *Result) Check() []finding.Finding {
	return slices.Concat(
		checkPlacement(r.Spec),
		checkWorkloadLabels(r.Spec),
		checkGang(r.Spec),
		checkSize(r.Spec),
		checkCheckpoint(r.Spec),
		checkExpressions(r.Spec),
	)
}

func unresolvable(path *field.Path, format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.WorkflowResolved, path, format, args...)}
}

func isUnpinned(spec map[string]any) bool {
	return at[string](spec, "orchestration", "placement") == "Unpinned"
}

func checkPlacement(spec map[string]any) []finding.Finding {
	if !isUnpinned(spec) {
		return nil
	}
	var found []finding.Finding
	if at[map[string]any](spec, "orchestration", "diagnose") != nil {
		found = unresolvable(orchestrationPath.Child("diagnose"), "needs to choose nodes, which placement Unpinned leaves to the scheduler; remove one of the two")
	}
	if at[bool](spec, "orchestration", "topology", "strictDomain") {
		found = append(found, unresolvable(orchestrationPath.Child("topology", "strictDomain"),
			"asks for one job in each domain, and placement Unpinned for one in all; remove one of the two, or select a domain in the target")...)
	}
	return found
}

func checkSize(spec map[string]any) []finding.Finding {
	path := trainJobPath.Child("trainer", "numNodes")
	switch nodes, set := at[any](nvcre.TrainJobOf(spec), "trainer", "numNodes").(int64); {
	case nvcre.TrainJobOf(spec) == nil:
		return unresolvable(trainJobPath, "is missing; a Workflow needs a TrainJob to run")
	case !set:
		return unresolvable(path, "is missing, and the controller does not take it from the runtime; set the number of nodes for each job")
	case nodes < 0:
		return unresolvable(path, "is negative; set the number of nodes for each job")
	case nodes == 0 && isUnpinned(spec):
		return unresolvable(path, "is 0, which means every node only where placement is Pinned; set at least 1")
	}
	return nil
}

func checkCheckpoint(spec map[string]any) []finding.Finding {
	name := at[string](spec, "jobTemplate", "spec", "checkpoint", "pvcName")
	var claims []string
	for _, dependency := range at[[]any](spec, "dependencies") {
		if id := identityOf(dependency); id.kind == "PersistentVolumeClaim" {
			claims = append(claims, id.name)
		}
	}
	if name == "" || slices.Contains(claims, name) {
		return nil
	}
	return unresolvable(jobPath.Child("checkpoint", "pvcName"), "no PersistentVolumeClaim %s is among the dependencies; %s",
		finding.Quote(name), finding.Hint(name, claims, "add it to spec.dependencies"))
}

func checkExpressions(spec map[string]any) []finding.Finding {
	var found []finding.Finding
	for path, expression := range expressions(spec) {
		if err := checkSyntax(expression); err != nil && len(found) < maxReported {
			found = append(found, failed(finding.WorkflowResolved, path, err)...)
		}
	}
	return found
}

// expressions yields the CEL that the controller evaluates during the run.
func expressions(spec map[string]any) iter.Seq2[*field.Path, string] {
	return func(yield func(*field.Path, string) bool) {
		if health := at[string](spec, "jobTemplate", "spec", "nodeHealthMonitor", "cel", "expression"); health != "" {
			if !yield(jobPath.Child("nodeHealthMonitor", "cel", "expression"), health) {
				return
			}
		}
		for _, path := range [][]string{{"jobTemplate", "spec", "thresholds"}, {"validation", "performance", "thresholds", "thresholds"}} {
			thresholds := at[map[string]any](spec, path...)
			for _, metric := range slices.Sorted(maps.Keys(thresholds)) {
				if !yield(specPath.Child(path[0], path[1:]...).Key(metric), at[string](thresholds, metric)) {
					return
				}
			}
		}
	}
}
