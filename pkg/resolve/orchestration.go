package resolve

import (
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// replaceOrchestration replaces each field that the override has, whole.
func (r *resolution) replaceOrchestration(o override) []finding.Finding {
	if o.orchestration == nil {
		return nil
	}
	path := o.path().Child("orchestration")
	before := at[map[string]any](r.spec, "orchestration")
	if failure := r.charge(before, path); failure != nil {
		return failure
	}
	replaced := map[string]any{}
	maps.Copy(replaced, before)
	maps.Copy(replaced, o.orchestration)
	c := canonicalizer{rule: finding.WorkflowOverride}
	after := c.object(replaced, property(r.schema, "orchestration"), path)
	if c.faults != nil {
		return c.faults
	}

	if execution := at[map[string]any](o.orchestration, "execution"); execution != nil {
		lost := slices.DeleteFunc(slices.Sorted(maps.Keys(at[map[string]any](before, "execution"))), func(key string) bool { return execution[key] != nil })
		if len(lost) > 0 {
			r.warn(finding.New(finding.WorkflowDroppedItems, path.Child("execution"),
				"replaces execution whole and drops %s; repeat it here to keep it", finding.List(lost)))
		}
	}
	r.origins.addCopies(before, after, orchestrationPath, path)
	r.spec = with(r.spec, after, "orchestration")
	return nil
}
