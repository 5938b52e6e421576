package resolve

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// override is one entry of spec.overrides. An absent part is nil.
type override struct {
	index int
	when  condition

	jobTemplate      any
	jobTemplatePatch any
	dependencies     []any
	orchestration    map[string]any
}

func (o override) path() *field.Path { return overridesPath.Index(o.index) }

func (c *canonicalizer) overrides(value any, s schema) []override {
	if value == nil {
		return nil
	}
	// In an override a zero is a value to set, unlike an absent field.
	c.rule, c.keepZero = finding.WorkflowOverride, true
	items, ok := c.value(value, s, overridesPath).([]any)
	if !ok && c.faults == nil {
		c.fault(overridesPath, untyped.TypeMismatch("a list", value))
	}
	if c.faults != nil {
		return nil
	}
	overrides := make([]override, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		o := override{
			index:            i,
			jobTemplate:      fields["jobTemplate"],
			jobTemplatePatch: fields["jobTemplatePatch"],
			dependencies:     at[[]any](fields, "dependencies"),
			orchestration:    at[map[string]any](fields, "orchestration"),
		}
		c.decode(fields["when"], &o.when, o.path().Child("when"))
		overrides[i] = o
	}
	return overrides
}

// patches names the parts that are present, whatever their effect.
func (o override) patches() string {
	var parts []string
	if o.jobTemplate != nil {
		parts = append(parts, "jobTemplate")
	}
	if o.jobTemplatePatch != nil {
		parts = append(parts, "jobTemplatePatch")
	}
	if n := len(o.dependencies); n > 0 {
		parts = append(parts, fmt.Sprintf("%d dependencies", n))
	}
	if o.orchestration != nil {
		parts = append(parts, "orchestration")
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ", ")
}
