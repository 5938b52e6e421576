package reapply

import (
	"reflect"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Undo takes the last resolution out of a request: each path that it changed
// gets the manifest's value, or goes. Stored old values would not do, since the
// manifest may have changed them in the same apply.
func Undo(workflow map[string]any, record *Record, manifest *Manifest, schema *crd.Schema) {
	spec := fieldpath.At[map[string]any](workflow, "spec")
	if spec == nil || len(record.Changed) == 0 {
		return
	}
	for _, pointer := range record.Changed {
		keys := strings.Split(pointer, "/")[1:]
		for i, token := range keys {
			keys[i] = unescaper.Replace(token)
		}
		undo(spec, manifest.spec, keys, property(schema.Structural(), "spec"))
	}
	schema.Default(workflow)
}

func undo(request, manifest map[string]any, path []string, schema *structuralschema.Structural) {
	key := path[0]
	value, inManifest := manifest[key]
	child, isObject := request[key].(map[string]any)
	switch {
	case len(path) > 1 && isObject:
		written, _ := value.(map[string]any)
		undo(child, written, path[1:], property(schema, key))
		if !inManifest && onlyDefaults(child, property(schema, key)) {
			delete(request, key)
		}
	case inManifest:
		request[key] = runtime.DeepCopyJSONValue(value)
	default:
		delete(request, key)
	}
}

// onlyDefaults reports whether nobody asked for anything that is left in an object.
func onlyDefaults(fields map[string]any, schema *structuralschema.Structural) bool {
	for key, value := range fields {
		if !reflect.DeepEqual(value, property(schema, key).Default.Object) {
			return false
		}
	}
	return true
}

// property returns the schema of a field, which is empty if s has none.
func property(s *structuralschema.Structural, key string) *structuralschema.Structural {
	if p, ok := s.Properties[key]; ok {
		return &p
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
		return s.AdditionalProperties.Structural
	}
	return &structuralschema.Structural{}
}
