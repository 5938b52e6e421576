package schema

import (
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// fault is one thing wrong with a value, whatever its deferred parts become.
type fault struct {
	path    *field.Path
	message string
	// wrongType marks a branch of anyOf or oneOf that was not meant.
	wrongType bool
	// meant is the missing key that this fault's key is a misspelling of.
	meant *field.Path
}

// checker validates values against one budget of work.
type checker struct {
	graph       *graph
	budget      int
	compared    int
	anyDeferred bool
}

func (c *checker) check(s *jsonschema.Schema, value any, path *field.Path) ([]fault, error) {
	if problem := new(tally).add("", value, 0); problem != "" {
		return nil, errors.New(problem)
	}
	c.anyDeferred = holdsDeferred(value)
	return c.validate(s, value, path)
}

func (c *checker) validate(s *jsonschema.Schema, value any, path *field.Path) ([]fault, error) {
	if !c.affords(s, value) {
		return nil, errTooMuchWork
	}
	var invalid *jsonschema.ValidationError
	if err := s.Validate(value); !errors.As(err, &invalid) {
		return nil, err
	}
	faults := (&explainer{checker: c, value: value, path: path}).all(invalid.Causes)
	if c.budget < 0 {
		return nil, errTooMuchWork
	}
	return faults, nil
}

// explainer turns the library's tree of errors about one value into faults.
type explainer struct {
	*checker
	value any
	path  *field.Path
}

func (e *explainer) all(errs []*jsonschema.ValidationError) []fault {
	var faults []fault
	for _, err := range errs {
		faults = append(faults, e.explain(err)...)
	}
	return faults
}

func (e *explainer) explain(err *jsonschema.ValidationError) []fault {
	trail, path, _ := follow(e.value, e.path, err.InstanceLocation)
	value := trail[len(trail)-1]
	v, keyword := e.locate(err)
	switch {
	case e.anyDeferred && slices.ContainsFunc(trail[:len(trail)-1], isDeferred):
		return nil
	case v.forKeys:
		return []fault{{path: path, message: "is not a key that the schema's propertyNames allows; rename it"}}
	case v.Always != nil:
		return []fault{{path: path, message: "is not allowed by the schema; remove it"}}
	case e.anyDeferred && isDeferred(value):
		return nil
	}

	switch keyword {
	case "", "$ref", "allOf":
		return e.all(err.Causes)
	case "then", "else":
		if e.undecided(value, v.If) && (keyword == "then" || !e.surelyFails(v.If, value)) {
			return nil
		}
		return e.all(err.Causes)
	case "anyOf", "oneOf":
		if len(err.Causes) > 0 {
			return e.noBranch(err.Causes, path)
		}
		if e.undecided(value, v.OneOf...) {
			return nil
		}
	case "not":
		if e.undecided(value, v.Not) {
			return nil
		}
	case "minContains", "maxContains":
		if items, _ := value.([]any); slices.ContainsFunc(items, func(item any) bool { return e.undecided(item, v.Contains) }) {
			return nil
		}
	case "enum", "const", "uniqueItems":
		if holdsDeferred(value) {
			return nil
		}
	}
	return e.describe(v, keyword, err, value, path)
}

// locate returns the schema and the keyword that an error comes from. The
// keyword is "" for a false schema and for an error that only groups others.
func (e *explainer) locate(err *jsonschema.ValidationError) (*vertex, string) {
	location := err.AbsoluteKeywordLocation
	if err.Message == "" || err.Message == "not allowed" {
		return e.graph.vertices[location], ""
	}
	for {
		cut := strings.LastIndexByte(location, '/')
		if v, ok := e.graph.vertices[location[:cut]]; ok {
			return v, location[cut+1:]
		}
		location = location[:cut]
	}
}

func (e *explainer) surelyFails(s *jsonschema.Schema, value any) bool {
	faults, _ := e.validate(s, value, e.path) // the caller sees a spent budget
	return len(faults) > 0
}

// noBranch explains a value that matches no branch. Where only one branch is
// of the value's type, that one was meant.
func (e *explainer) noBranch(branches []*jsonschema.ValidationError, path *field.Path) []fault {
	var reasons []string
	var meant [][]fault
	for _, branch := range branches {
		faults := e.explain(branch)
		if len(faults) == 0 {
			return nil
		}
		first := report(faults, "")[0]
		if !faults[0].wrongType || first.Path != path.String() {
			meant = append(meant, faults)
		}
		reasons = append(reasons, strings.TrimLeft(strings.TrimPrefix(first.Path, path.String())+" "+first.Problem, ". "))
	}
	if len(meant) == 1 {
		return meant[0]
	}
	return []fault{{path: path, wrongType: meant == nil, message: finding.Printable("matches none of the allowed forms: " + strings.Join(reasons, "; or "))}}
}

// report gives one finding for each faulty field, in a stable order.
func report(faults []fault, rule finding.Rule) []finding.Finding {
	explained := map[string]bool{}
	for _, f := range faults {
		if f.meant != nil {
			explained[f.meant.String()] = true
		}
	}
	var found []finding.Finding
	for _, f := range faults {
		if !explained[f.path.String()] {
			found = append(found, finding.New(rule, f.path, "%s", f.message))
		}
	}
	found = slices.CompactFunc(finding.Sorted(found), func(a, b finding.Finding) bool { return a.Path == b.Path })
	return found[:min(len(found), maxReported)]
}
