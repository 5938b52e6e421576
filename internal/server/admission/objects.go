package admission

import (
	"crypto/sha256"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// outline is what is decoded of an object with too many values. A stored one can
// have any number, since its finalizers and labels change without a review.
type outline struct {
	APIVersion jsontext.Value `json:"apiVersion,omitzero"`
	Kind       jsontext.Value `json:"kind,omitzero"`
	Metadata   struct {
		Namespace         string            `json:"namespace,omitempty"`
		Name              string            `json:"name,omitempty"`
		DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
		Annotations       map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec jsontext.Value `json:"spec,omitzero"`
}

// decodeObject returns the whole object, or else its outline. name is its field in the review.
func decodeObject(versions *untyped.Versions, raw jsontext.Value, name, kind string) (_ map[string]any, oversized bool, err error) {
	oversized = untyped.HasMoreValues(raw, engine.MaxValues)
	if oversized {
		raw = outlineOf(raw)
	}
	object, err := versions.Decode(raw)
	if err != nil {
		return nil, false, fmt.Errorf("request.%s %w", name, err)
	}
	if object["kind"] != kind {
		return nil, false, fmt.Errorf("request.%s.kind is not %s", name, kind)
	}
	return object, oversized, nil
}

// outlineOf puts a digest in place of a spec that is too large itself, so that it
// equals only the same spec. It returns nil for what is not a Kubernetes object.
func outlineOf(raw jsontext.Value) jsontext.Value {
	var o outline
	if jsonv2.Unmarshal(raw, &o, untyped.Lenient) != nil || o.APIVersion.Kind() != '"' || o.Kind.Kind() != '"' {
		return nil
	}
	if untyped.HasMoreValues(o.Spec, engine.MaxValues) {
		o.Spec = fmt.Appendf(nil, `"%x"`, sha256.Sum256(o.Spec))
	}
	encoded, _ := jsonv2.Marshal(o, untyped.Lenient) // it was decoded from JSON
	return encoded
}
