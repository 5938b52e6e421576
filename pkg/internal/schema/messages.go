package schema

// The library's messages quote the value that failed, which may be a
// credential. These say only what the schema wants.

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (c *checker) describe(v *vertex, keyword string, err *jsonschema.ValidationError, value any, path *field.Path) []fault {
	fields, _ := value.(map[string]any)
	switch keyword {
	case "required":
		return c.missingKeys(v.Schema, fields, path)
	case "additionalProperties":
		return c.unknownKeys(v.Schema, fields, path)
	case "type":
		names := make([]string, len(v.Types))
		for i, name := range v.Types {
			names[i] = untyped.DescribeSchemaType(name)
		}
		return []fault{{path: path, message: untyped.TypeMismatch(strings.Join(names, " or "), value), wrongType: true}}
	case "dependencies", "dependentRequired":
		return []fault{{path: path, message: err.Message}} // it names only keys
	}
	return []fault{{path: path, message: requirement(v.Schema, keyword)}}
}

func requirement(s *jsonschema.Schema, keyword string) string {
	switch keyword {
	case "enum":
		return "must be one of " + literals(s.Enum)
	case "const":
		return "must be " + literals(s.Constant)
	case "format":
		return "must have the format " + finding.Quote(s.Format)
	case "pattern":
		return "must match the pattern " + finding.Quote(s.Pattern.String())
	case "minLength":
		return fmt.Sprintf("must have at least %d characters", s.MinLength)
	case "maxLength":
		return fmt.Sprintf("must have at most %d characters", s.MaxLength)
	case "minItems":
		return fmt.Sprintf("must have at least %d items", s.MinItems)
	case "maxItems":
		return fmt.Sprintf("must have at most %d items", s.MaxItems)
	case "minProperties":
		return fmt.Sprintf("must have at least %d keys", s.MinProperties)
	case "maxProperties":
		return fmt.Sprintf("must have at most %d keys", s.MaxProperties)
	case "minimum":
		return "must be at least " + number(s.Minimum)
	case "maximum":
		return "must be at most " + number(s.Maximum)
	case "exclusiveMinimum":
		return "must be more than " + number(s.ExclusiveMinimum)
	case "exclusiveMaximum":
		return "must be less than " + number(s.ExclusiveMaximum)
	case "multipleOf":
		return "must be a multiple of " + number(s.MultipleOf)
	case "uniqueItems":
		return "must not repeat an item"
	case "additionalItems":
		return "has more items than the schema lists; remove the last ones"
	case "minContains":
		return fmt.Sprintf("must have at least %d items of the form in the schema's contains", s.MinContains)
	case "maxContains":
		return fmt.Sprintf("must have at most %d items of the form in the schema's contains", s.MaxContains)
	case "oneOf":
		return "matches more than one form of the schema's oneOf; keep to one"
	case "not":
		return "has the form that the schema's not forbids"
	}
	return "breaks the schema's " + keyword
}

func number(n *big.Rat) string {
	if n.IsInt() && n.Num().IsInt64() {
		return n.Num().String()
	}
	f, _ := n.Float64()
	return fmt.Sprint(f)
}

func literals(values []any) string {
	const most = 10
	var shown []string
	for _, value := range values[:min(len(values), most)] {
		encoded, _ := json.Marshal(value) // it came from JSON
		shown = append(shown, string(encoded))
	}
	if len(values) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(values)-most))
	}
	return strings.Join(shown, ", ")
}
