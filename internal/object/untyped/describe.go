package untyped

import (
	"encoding/json"
	"math"
	"strings"
)

// DescribeType returns a value's type with its article, such as "a list".
func DescribeType(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	default:
		return "a number"
	}
}

// DescribeSchemaType returns a JSON Schema type with its article.
func DescribeSchemaType(schemaType string) string {
	switch schemaType {
	case "array":
		return "a list"
	case "object", "integer":
		return "an " + schemaType
	case "null":
		return schemaType
	default:
		return "a " + schemaType
	}
}

// TypeMismatch says that a value has the wrong type, with the fix where YAML's
// quoting is the likely cause. want comes from [Named].
func TypeMismatch(want string, value any) string {
	got := DescribeType(value)
	text := "must be " + want + ", not " + got
	switch {
	case want == "a string" && (got == "a number" || got == "a boolean"):
		return text + "; put it in quotes"
	case got == "a string" && spells(value.(string), want):
		return text + "; write it without quotes"
	case got == "a string" && (want == "an integer" || want == "a number"):
		return text + "; write it in digits, such as 8"
	case got == "a string" && want == "a boolean":
		return text + "; write true or false"
	case want == "an integer" && got == "a number":
		return "must be a whole number"
	}
	return text
}

// spells reports whether a text would have the wanted type without its quotes.
func spells(text, want string) bool {
	var value any
	if json.Unmarshal([]byte(strings.ToLower(text)), &value) != nil {
		return false
	}
	if number, isNumber := value.(float64); isNumber && want == "an integer" {
		return number == math.Trunc(number)
	}
	return DescribeType(value) == want
}
