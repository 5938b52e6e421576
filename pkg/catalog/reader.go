package catalog

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// reader fills typed views from a spec, and reports fields of the wrong type.
type reader struct {
	kind, namespace, name string
	spec                  map[string]any
	findings              []finding.Finding
}

// newReader reports a missing spec under the given rule.
func newReader(object map[string]any, rule finding.Rule) *reader {
	u := unstructured.Unstructured{Object: object}
	r := &reader{kind: u.GetKind(), namespace: u.GetNamespace(), name: u.GetName()}
	r.spec, _ = object["spec"].(map[string]any)
	if r.spec == nil {
		r.findings = []finding.Finding{finding.New(rule, specPath, "%s", untyped.TypeMismatch("an object", object["spec"]))}
	}
	return r
}

// read decodes the field at a path below spec, if it is there.
func (r *reader) read(into any, rule finding.Rule, fields ...string) {
	var value any = r.spec
	path := specPath
	for _, name := range fields {
		parent, ok := value.(map[string]any)
		if !ok {
			r.findings = append(r.findings, finding.New(rule, path, "%s", untyped.TypeMismatch("an object", value)))
			return
		}
		value, path = parent[name], path.Child(name)
		if value == nil {
			return
		}
	}
	if text, ok := into.(*string); ok {
		*text, ok = value.(string)
		if ok {
			return
		}
	}
	encoded, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(encoded, into)
	}
	if err != nil {
		r.findings = append(r.findings, wrongType(rule, path, err))
	}
}

var (
	typeNames = map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
		reflect.Int: "integer", reflect.Int32: "integer", reflect.Int64: "integer",
	}
	sampleOf = map[string]any{"string": "", "bool": false, "number": 0, "array": []any{}, "object": map[string]any{}}
)

// wrongType explains a decoding error without the value.
func wrongType(rule finding.Rule, path *field.Path, err error) finding.Finding {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return finding.New(rule, path, "has a value of the wrong type; compare it with `kubectl explain`")
	}
	if mismatch.Field != "" {
		path = path.Child(mismatch.Field)
	}
	got, _, _ := strings.Cut(mismatch.Value, " ")
	return finding.New(rule, path, "%s", untyped.TypeMismatch(untyped.DescribeSchemaType(typeNames[mismatch.Type.Kind()]), sampleOf[got]))
}

// problems collects the findings of one rule.
type problems struct {
	rule  finding.Rule
	found []finding.Finding
}

// maxReported bounds the findings of one rule for a hostile object.
const maxReported = finding.MaxPerRule

func (p *problems) add(path *field.Path, format string, args ...any) {
	if !p.full() {
		p.found = append(p.found, finding.New(p.rule, path, format, args...))
	}
}

func (p *problems) full() bool { return len(p.found) >= maxReported }
