package resolve

import (
	"fmt"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Step is what one override does for some facts.
type Step struct {
	Index int
	// When is the condition, as the applied-overrides annotation spells it.
	When string
	// Miss says why the override does not match, and is "" if it does.
	Miss string
	// Failed marks the last step of a resolution that fails. [Workflow.Resolve] says why.
	Failed bool
	// Before and After are the spec around an override that was applied.
	Before, After map[string]any
}

// Explain returns a step for each override, up to one that fails.
func (w *Workflow) Explain(facts fleet.Facts) []Step {
	r, m := resolution{schema: w.schema, spec: w.base}, w.matcher(facts)
	var steps []Step
	for _, o := range w.overrides {
		miss, failure := m.firstMiss(o)
		step := Step{Index: o.index, When: o.when.String(), Miss: m.describeMiss(miss)}
		if miss == noPart && failure == nil {
			step.Before = r.spec
			failure = r.apply(o)
			step.After = r.spec
		}
		step.Failed = failure != nil
		steps = append(steps, step)
		if step.Failed {
			break
		}
	}
	return steps
}

func (m *matcher) describeMiss(miss part) string {
	switch miss {
	case platformPart:
		return fmt.Sprintf("platform is %q", m.facts.Platform)
	case architecturePart:
		return fmt.Sprintf("gpuArchitecture is %q", m.facts.Architecture)
	case fabricPart:
		return fmt.Sprintf("fabric is %q", m.facts.Fabric)
	case workloadKindPart:
		return fmt.Sprintf("workloadKind is %q", m.workloadKind)
	case modePart:
		return fmt.Sprintf("topology.mode is %q", m.facts.TopologyMode)
	case domainCountPart:
		return fmt.Sprintf("topology.domainCount is %d", m.facts.DomainCount)
	case configPart:
		return "config never matches"
	case expressionPart:
		return "the expression is false"
	default:
		return ""
	}
}

// Matching returns the indexes of the overrides that match, without applying
// them. A condition that fails counts as a match and ends the list with -1.
func (w *Workflow) Matching(facts fleet.Facts) (indexes []int) {
	m := w.matcher(facts)
	for _, o := range w.overrides {
		matches, failure := m.matches(o)
		if failure != nil {
			return append(indexes, o.index, -1)
		}
		if matches {
			indexes = append(indexes, o.index)
		}
	}
	return indexes
}
