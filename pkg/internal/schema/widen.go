package schema

import (
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// bobrapet lets deferred values through by giving every subschema one more
// alternative. That refuses some values which a run could fill in soundly, so a
// value that passes our check is tried against a schema widened in the same way.

// formatDeferred is the format of an expression or a reference.
const formatDeferred = "gantry-deferred"

// widen returns a copy of a schema in which each subschema also takes a deferred value.
func widen(schema any) any {
	fields, isObject := schema.(map[string]any)
	if !isObject || len(fields) == 0 {
		return schema
	}
	widened := mapSubschemas(fields, widen)
	delete(widened, "$schema")
	deferred := map[string]any{"format": formatDeferred}
	if branches, hasAnyOf := widened["anyOf"].([]any); hasAnyOf {
		widened["anyOf"] = append(branches, deferred)
		return widened
	}
	return map[string]any{"anyOf": []any{widened, deferred}}
}

// checkWidened warns where bobrapet refuses a value only for what is deferred in it.
func (s *Schema) checkWidened(value any, path *field.Path, rule finding.Rule) []finding.Finding {
	widened := s.widened()
	if widened == nil {
		return nil
	}
	c := checker{graph: widened.graph, budget: maxWork}
	var invalid *jsonschema.ValidationError
	if !c.affords(widened.root, value) || !errors.As(widened.root.Validate(value), &invalid) {
		return nil
	}
	trail, path, _ := follow(value, path, deepest(invalid)[0].InstanceLocation)
	message := "bobrapet refuses this, since it takes an expression or a reference in it to match every if, not and oneOf, and no enum of whole objects; write that value itself"
	if isDeferred(trail[len(trail)-1]) {
		message = "bobrapet holds an expression or a reference to the keywords beside an anyOf, and so refuses it; write the value itself, or move those keywords into each branch"
	}
	return advisory([]finding.Finding{finding.New(rule, path, "%s", message)})
}
