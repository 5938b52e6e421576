package schema

import (
	"maps"
	"regexp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxCompared bounds the pairs of names that one check compares for hints.
const maxCompared = 20_000

func (c *checker) missingKeys(s *jsonschema.Schema, fields map[string]any, path *field.Path) []fault {
	undeclared := undeclaredKeys(s, fields)
	var faults []fault
	for _, name := range s.Required {
		if _, present := fields[name]; present || len(faults) == maxReported {
			continue
		}
		missing := fault{path: path.Child(name), message: "is required; add it"}
		if key := c.nearest(name, undeclared); key != "" {
			missing = fault{path: path.Child(key), message: "is not a known key; did you mean " + finding.Quote(name) + "?", meant: missing.path}
		}
		faults = append(faults, missing)
	}
	return faults
}

func (c *checker) unknownKeys(s *jsonschema.Schema, fields map[string]any, path *field.Path) []fault {
	known := slices.Sorted(maps.Keys(s.Properties))
	otherwise := "remove it"
	if len(known) > 0 {
		otherwise = "the keys are " + finding.List(known)
	}
	var faults []fault
	for _, key := range undeclaredKeys(s, fields) {
		fix := otherwise
		if meant := c.nearest(key, known); meant != "" {
			fix = "did you mean " + finding.Quote(meant) + "?"
		}
		faults = append(faults, fault{path: path.Child(key), message: "is not a known key; " + fix})
		if len(faults) == maxReported {
			break
		}
	}
	return faults
}

// nearest is finding.Nearest while the allowance for hints lasts.
func (c *checker) nearest(word string, candidates []string) string {
	c.compared += len(candidates)
	if c.compared > maxCompared {
		return ""
	}
	return finding.Nearest(word, candidates)
}

func undeclaredKeys(s *jsonschema.Schema, fields map[string]any) []string {
	patterns := slices.Collect(maps.Keys(s.PatternProperties))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool {
		return s.Properties[key] != nil || slices.Contains(s.Required, key) && s.AdditionalProperties != false ||
			slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(key) })
	})
}

// misspeltKeys finds keys that an open schema lets through, though they look
// like a declared key that is absent. The setting would silently do nothing.
func (c *checker) misspeltKeys(s *jsonschema.Schema, value any, path *field.Path) []fault {
	var faults []fault
	for s.Ref != nil {
		s = s.Ref
	}
	switch value := value.(type) {
	case map[string]any:
		var absent []string
		for name := range s.Properties {
			if _, present := value[name]; !present && !slices.Contains(s.Required, name) {
				absent = append(absent, name)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if property := s.Properties[key]; property != nil {
				faults = append(faults, c.misspeltKeys(property, value[key], path.Child(key))...)
			} else if meant := c.nearest(key, absent); meant != "" && s.AdditionalProperties == nil && s.PatternProperties == nil {
				faults = append(faults, fault{path: path.Child(key), message: "is not a known key and may do nothing; did you mean " + finding.Quote(meant) + "?"})
			}
		}
	case []any:
		if items := asSchema(s.Items); items != nil {
			for i, item := range value {
				faults = append(faults, c.misspeltKeys(items, item, path.Index(i))...)
			}
		}
	}
	return faults
}
