package schema

// Validation cannot be cancelled, and a small recursive schema takes time that
// is exponential in the depth of the value. So every validation is first walked
// without doing the work, against a budget. A unit is roughly 50 ns.

import (
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var errTooMuchWork = errors.New("takes more work to check than the limit allows; make the value smaller, or the schema less recursive")

func (v *vertex) weigh() {
	v.weight = 10 + len(v.Location)/16 + len(v.Properties) + 4*len(v.Required) + 10*(count(v.Enum)+count(v.Constant))
	for _, dependency := range v.Dependencies {
		names, _ := dependency.([]string)
		v.weight += 1 + 40*len(names)
	}
	for _, names := range v.DependentRequired {
		v.weight += 1 + 40*len(names)
	}
	for pattern := range v.PatternProperties {
		v.keySteps += patternSteps(pattern.String())
	}
	if v.Pattern != nil {
		v.textSteps = patternSteps(v.Pattern.String())
	}
	if v.Format == "regex" {
		v.textSteps += 1000 // the text is compiled
	}
}

func count(value any) int {
	n := 1
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			n += count(child)
		}
	case []any:
		for _, child := range value {
			n += count(child)
		}
	case string:
		n += len(value) / 256
	}
	return n
}

// affords takes the work of a validation from the budget, and reports whether that was enough.
func (c *checker) affords(s *jsonschema.Schema, value any) bool {
	return c.walk(s, value, 0, func(*vertex, any) bool { return true })
}

// walk visits every subschema that could apply, with its part of the value. It
// returns false as soon as visit does, or the budget is spent. trail is the
// length of the path so far, which the library builds anew for every error.
func (c *checker) walk(s *jsonschema.Schema, value any, trail int, visit func(*vertex, any) bool) bool {
	if s == nil {
		return true
	}
	v := c.graph.vertices[s.Location]
	c.budget -= v.cost(value) + trail*trail/2048
	if c.budget < 0 || !visit(v, value) {
		return false
	}
	ok := true
	into := func(sub *jsonschema.Schema, part any, step string) {
		ok = ok && c.walk(sub, part, trail+16+len(step), visit)
	}
	for _, sub := range v.inPlace {
		into(sub, value, "")
	}
	switch value := value.(type) {
	case map[string]any:
		for key, part := range value {
			into(s.Properties[key], part, key)
			if s.Properties[key] == nil {
				into(asSchema(s.AdditionalProperties), part, key)
				into(s.UnevaluatedProperties, part, key)
			}
			into(s.PropertyNames, key, key)
			for pattern, sub := range s.PatternProperties {
				if ok && pattern.MatchString(key) {
					into(sub, part, key+pattern.String())
				}
			}
		}
	case []any:
		tuple, isTuple := s.Items.([]*jsonschema.Schema)
		if !isTuple {
			tuple = s.PrefixItems
		}
		for i, item := range value {
			if i < len(tuple) {
				into(tuple[i], item, "")
			}
			for _, sub := range []*jsonschema.Schema{asSchema(s.Items), asSchema(s.AdditionalItems), s.Items2020, s.Contains, s.UnevaluatedItems} {
				into(sub, item, "")
			}
		}
	}
	return ok
}

// cost is the work of the vertex's own keywords.
func (v *vertex) cost(value any) int {
	n := v.weight
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			n += 2 + (1+len(key))*v.keySteps/4
		}
	case []any:
		n += 2 * len(value)
		if v.UniqueItems {
			n += 20 * count(value)
		}
	case string:
		n += len(value) * (1 + 8*v.textSteps) / 32
	}
	return n
}
