package schema

import (
	"maps"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// DefaultsUse says what bobrapet does with the defaults of a schema.
type DefaultsUse int

const (
	// DefaultsApplied are filled in when a step runs, so a bad one fails the step.
	DefaultsApplied DefaultsUse = iota
	// DefaultsIgnored only document. Authors write "" or {} for "none", which
	// harms nothing, so only a default of the wrong type is a fault.
	DefaultsIgnored
)

func (c *checker) checkDefaults(entries []entry, use DefaultsUse) ([]finding.Finding, error) {
	var harmful, harmless []fault
	for _, e := range entries {
		value, hasDefault := e.fields["default"]
		if !hasDefault {
			continue
		}
		faults, err := c.check(e.schema, withDefaults(value, e.fields), e.path.Child("default"))
		if err != nil {
			return nil, err
		}
		for _, f := range faults {
			if use == DefaultsApplied || f.wrongType {
				harmful = append(harmful, f)
			} else {
				f.message += " (bobrapet never applies this default)"
				harmless = append(harmless, f)
			}
		}
	}
	found := report(harmful, finding.CatalogSchemaDefault)
	return append(found, advisory(report(harmless, finding.CatalogSchemaDefault))...), nil
}

// withDefaults fills the required keys that an object lacks from their own
// defaults, as bobrapet would. The optional ones are checked where they stand.
func withDefaults(value any, schema map[string]any) any {
	fields, isObject := value.(map[string]any)
	if !isObject {
		return value
	}
	filled := maps.Clone(fields)
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	for _, item := range required {
		name, _ := item.(string)
		property, _ := properties[name].(map[string]any)
		_, given := fields[name]
		if own, hasDefault := property["default"]; hasDefault && !given {
			filled[name] = withDefaults(own, property)
		}
	}
	return filled
}

func advisory(found []finding.Finding) []finding.Finding {
	for i := range found {
		found[i] = found[i].AsUnknown()
	}
	return found
}
