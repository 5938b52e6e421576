package resolve

// The controller resolves a Workflow three ways. Before it has found the nodes
// it matches against empty facts, then it matches again on top of that result,
// and for every Job it matches against a domain count of 0.

import (
	"reflect"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// ControllerDifferences reports the overrides that the Workflow controller
// would apply differently from [Workflow.Resolve], were they left to it.
func (w *Workflow) ControllerDifferences(facts fleet.Facts) []finding.Finding {
	forJobs := facts
	forJobs.DomainCount = 0
	here := w.matcher(facts)
	early := w.matcher(fleet.Facts{TopologyMode: facts.TopologyMode})
	late := w.matcher(forJobs)
	r := resolution{schema: w.schema, spec: w.base}

	var found []finding.Finding
	for _, o := range w.overrides {
		matches, failure := here.matches(o)
		if failure != nil || matches && r.apply(o) != nil {
			break // Resolve reports it
		}
		matchesEarly, earlyFailure := early.matches(o)
		matchesLate, lateFailure := late.matches(o)
		var difference string
		switch {
		case earlyFailure != nil || lateFailure != nil:
			difference = "fails in the controller, which also evaluates it with empty names and a domainCount of 0; guard against those"
		case matches != matchesLate:
			difference = "is matched against a domainCount of 0 when the controller creates Jobs, so they get the opposite result; match on something else"
		case matchesEarly && !matches:
			difference = "does not match these nodes, but the controller applies it once before it knows them; list the names with `in` instead of excluding some"
		case matchesEarly && r.changesAgain(o):
			difference = "makes the controller apply this patch twice, once before it knows the nodes; name a platform or gpuArchitecture"
		default:
			continue
		}
		found = append(found, finding.New(finding.WorkflowLeftUnresolved, o.path().Child("when"),
			"%s, or set gantry.admission/resolve: inline", difference))
	}
	return found
}

// changesAgain reports whether an override that was just applied would fail or
// change the spec if it were applied once more.
func (r *resolution) changesAgain(o override) bool {
	if o.jobTemplatePatch == nil {
		return false
	}
	again := resolution{schema: r.schema, spec: r.spec}
	return again.apply(o) != nil || !reflect.DeepEqual(again.spec, r.spec)
}
