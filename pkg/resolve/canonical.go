package resolve

// Upstream decodes the spec into Go types after every step, which drops
// unknown fields, folds letter case and respells values. Later patches and the
// noOp flag see the result, so this file does the same from the CRD's schema.

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A CRD's schema cannot say these things of a Go type, so they go by field name.
var (
	durations       = sets.New("sampleInterval", "measurementTimeout", "timeoutPerJob")
	omittedWhenZero = sets.New("iterations", "placement", "maxConcurrent", "retryFailedGroups", "minGroupSize",
		"strictDomain", "value", "effect", "operator", "readOnly", "subPath", "medium")
	omittedWhenEmpty = sets.New("metadata", "runtimeRef")
)

var (
	freeForm  = schema{XPreserveUnknownFields: ptr.To(true)}
	text      = schema{Type: "string"}
	stringMap = schema{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &text}}

	// objectMeta stands in where a CRD says only "type: object" of a metadata field.
	objectMeta = schema{Type: "object", Properties: map[string]schema{
		"name": text, "generateName": text, "namespace": text, "labels": stringMap, "annotations": stringMap,
		"finalizers":      {Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}},
		"ownerReferences": {Type: "array"},
	}}
)

// maxReported bounds the findings of one pass over a hostile object.
const maxReported = finding.MaxPerRule

// canonicalizer builds the canonical form of JSON values. It never changes its
// input, and shares only free-form parts with it. It passes schemas by value, which keeps them off the heap.
type canonicalizer struct {
	rule     finding.Rule // of the faults
	keepZero bool
	faults   []finding.Finding
	dropped  []finding.Finding
}

func (c *canonicalizer) fault(path *field.Path, message string) {
	if len(c.faults) < maxReported {
		c.faults = append(c.faults, finding.New(c.rule, path, "%s", message))
	}
}

func (c *canonicalizer) value(value any, s schema, path *field.Path) any {
	if s.XIntOrString {
		return c.intOrString(value, &s, path)
	}
	switch v := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return c.object(v, s, path)
		}
	case []any:
		if s.Type == "array" {
			return c.list(v, s, path)
		}
	case float64:
		if s.Type == "integer" && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return c.value(int64(v), s, path)
		}
	case int64:
		if s.Format == "int32" && (v < math.MinInt32 || v > math.MaxInt32) {
			c.fault(path, fmt.Sprintf("is out of range; the most is %d", math.MaxInt32))
		}
		if s.Type == "integer" {
			return v
		}
	}
	if want := untyped.DescribeSchemaType(s.Type); s.Type != "" && want != untyped.DescribeType(value) {
		c.fault(path, untyped.TypeMismatch(want, value)+asMatcher(value, &s))
	}
	return value
}

// asMatcher returns the fix for a bare value where a matcher belongs, as in platform: gcp.
func asMatcher(value any, s *schema) string {
	if _, isMatcher := s.Properties["equals"]; !isMatcher {
		return ""
	}
	switch value := value.(type) {
	case string, int64:
		return fmt.Sprintf("; write {equals: %v}", value)
	case []any:
		if _, takesList := s.Properties["in"]; takesList {
			return "; write {in: [...]} around the list"
		}
	}
	return ""
}

func (c *canonicalizer) list(items []any, s schema, path *field.Path) []any {
	if s.Items == nil || s.Items.Schema == nil {
		return items
	}
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = c.value(item, *s.Items.Schema, path.Index(i))
	}
	return out
}

func (c *canonicalizer) object(fields map[string]any, s schema, path *field.Path) map[string]any {
	out := make(map[string]any, len(fields))
	// In sorted order the right spelling of a key comes after a capitalised one, and wins.
	for _, key := range fieldpath.Keys(fields, nil) {
		value := fields[key]
		name, known := knownName(&s, key)
		switch {
		case known && isPlainText(value, &s, name):
			out[name] = value
		case known && value != nil:
			c.setProperty(out, name, value, s, path.Child(key))
		case known:
		case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
			if value != nil {
				out[key] = c.value(value, *s.AdditionalProperties.Schema, path.Key(key))
			}
		case ptr.Deref(s.XPreserveUnknownFields, false):
			out[key] = value
		case value != nil && len(c.dropped) < maxReported:
			c.dropped = append(c.dropped, finding.New(finding.WorkflowNoEffect, path.Child(key), "is not a known field and is dropped; %s",
				finding.Hint(key, slices.Collect(maps.Keys(s.Properties)), "remove it")))
		}
	}
	if s.XEmbeddedResource {
		c.checkEmbedded(out, path)
	}
	return out
}

// isPlainText reports the commonest kind of field, which stays as it is and so needs no path.
func isPlainText(value any, parent *schema, name string) bool {
	spelled, _ := value.(string)
	return spelled != "" && parent.Properties[name].Type == "string" && !durations.Has(name)
}

func (c *canonicalizer) setProperty(out map[string]any, name string, value any, parent schema, path *field.Path) {
	s := property(&parent, name)
	value = c.value(value, s, path)
	if spelled, ok := value.(string); ok && durations.Has(name) {
		value = c.duration(spelled, path)
	}
	optional := !slices.Contains(parent.Required, name)
	switch v := value.(type) {
	case map[string]any:
		if len(v) == 0 && (omittedWhenEmpty.Has(name) || optional && s.AdditionalProperties != nil) {
			return
		}
		if earlier, ok := out[name].(map[string]any); ok {
			value = mergeObjects(earlier, v)
		}
	case []any:
		if len(v) == 0 && optional && s.Type == "array" {
			return
		}
	default:
		if optional && !c.keepZero && omittedWhenZero.Has(name) && (v == "" || v == false || v == int64(0)) {
			return
		}
	}
	out[name] = value
}

func (c *canonicalizer) duration(spelled string, path *field.Path) string {
	d, err := time.ParseDuration(spelled)
	if err != nil {
		c.fault(path, finding.Quote(spelled)+` is not a duration; write it like "90s" or "2h30m"`)
	}
	return d.String()
}

// intOrString respells a quantity, which a CRD marks with a pattern.
func (c *canonicalizer) intOrString(value any, s *schema, path *field.Path) any {
	if s.Pattern == "" {
		return value
	}
	q, err := untyped.ParseQuantity(fmt.Sprint(value))
	if err != nil {
		c.fault(path, err.Error())
	}
	return q.String()
}

func (c *canonicalizer) checkEmbedded(resource map[string]any, path *field.Path) {
	for _, key := range []string{"apiVersion", "kind"} {
		if value := resource[key]; value != nil {
			c.value(value, text, path.Child(key))
		}
	}
	c.checkIdentity(resource["metadata"], path.Child("metadata"), "name", "namespace")
}

func (c *canonicalizer) checkMetadata(metadata any) {
	c.checkIdentity(metadata, field.NewPath("metadata"), "name", "namespace", "annotations")
}

func (c *canonicalizer) checkIdentity(metadata any, path *field.Path, keys ...string) {
	fields, ok := metadata.(map[string]any)
	if !ok && metadata != nil {
		c.fault(path, untyped.TypeMismatch("an object", metadata))
	}
	for _, key := range keys {
		if value := fields[key]; value != nil {
			c.value(value, property(&objectMeta, key), path.Child(key))
		}
	}
}

// decode fills a typed view. It can fail only under a CRD that leaves types open.
func (c *canonicalizer) decode(value, into any, path *field.Path) {
	if view(value, into) != nil {
		c.fault(path, "has a field of the wrong type; compare it with `kubectl explain workflow.spec`")
	}
}

func knownName(s *schema, key string) (string, bool) {
	if _, ok := s.Properties[key]; ok {
		return key, true
	}
	if !ptr.Deref(s.XPreserveUnknownFields, false) {
		for name := range s.Properties {
			if strings.EqualFold(name, key) {
				return name, true
			}
		}
	}
	return "", false
}

// property returns the schema of a field, which is free-form if s has none.
func property(s *schema, name string) schema {
	p, ok := s.Properties[name]
	switch {
	case !ok:
		return freeForm
	case name == "metadata" && len(p.Properties) == 0:
		return objectMeta
	}
	return p
}

// withAlwaysWritten adds the fields that upstream writes even when they are empty.
func withAlwaysWritten(spec map[string]any) map[string]any {
	fill := func(zero any, path ...string) {
		if parent := at[map[string]any](spec, path[:len(path)-1]...); parent != nil && parent[path[len(path)-1]] == nil {
			spec = with(spec, zero, path...)
		}
	}
	fill(map[string]any{}, "orchestration")
	fill(map[string]any{}, "orchestration", "execution")
	fill(false, "validation", "performance", "enabled")
	fill(false, "validation", "performance", "tracking", "perNode")
	fill(false, "validation", "performance", "tracking", "perDomain")
	return spec
}
