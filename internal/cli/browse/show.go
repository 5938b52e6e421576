package browse

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// A schema may refer to itself, or fan out through its references.
const (
	maxDepth      = 8
	maxParameters = 500
)

// Details is all that someone needs to write an instance.
type Details struct {
	Summary
	Parameters []Parameter `json:"parameters"`
	Secrets    []Secret    `json:"secrets"`
	// Instance has what is required, with values to replace.
	Instance map[string]any `json:"instance"`
}

// Parameter is a field of an instance's with.
type Parameter struct {
	Name        string `json:"name"`
	Type        string `json:"type,omitempty"`
	Required    bool   `json:"required"`
	Default     any    `json:"default,omitempty"`
	Allowed     []any  `json:"allowed,omitempty"`
	Description string `json:"description,omitempty"`
}

// Secret is a key of an instance's secrets.
type Secret struct {
	Name        string   `json:"name"`
	Required    bool     `json:"required"`
	Keys        []string `json:"keys,omitempty"`
	Description string   `json:"description,omitempty"`
}

// Show returns each template of a name. The two kinds, and the clusters of a repository, may share one.
func (c *Catalog) Show(name string) (found []Details) {
	for _, template := range c.Templates {
		if template.GetName() == name {
			found = append(found, c.describe(template))
		}
	}
	return found
}

func (c *Catalog) describe(template Entry) Details {
	d := Details{Summary: c.summarize(template), Secrets: []Secret{}}
	config := &configSchema{root: fieldpath.At[map[string]any](template.Object, "spec", "configSchema"), parameters: []Parameter{}}
	spec := map[string]any{"templateRef": map[string]any{"name": d.Name}}
	if with := config.visit(config.root, "", 0); len(with) > 0 {
		spec["with"] = with
	}
	d.Parameters = config.parameters

	secrets := map[string]any{}
	declared := fieldpath.At[map[string]any](template.Object, "spec", "secretSchema")
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		entry, _ := declared[name].(map[string]any)
		secret := Secret{Name: name, Required: entry["required"] == true, Keys: texts(entry["expectedKeys"]), Description: fieldpath.At[string](entry, "description")}
		d.Secrets = append(d.Secrets, secret)
		if secret.Required {
			secrets[name] = "name-of-a-secret"
		}
	}
	if len(secrets) > 0 {
		spec["secrets"] = secrets
	}

	kind, _ := adapters.InstancesOf(d.Kind)
	if kind.Kind == catalog.KindImpulse {
		spec["storyRef"] = map[string]any{"name": "name-of-a-story"}
	}
	d.Instance = map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "metadata": map[string]any{"name": "my-" + d.Name}, "spec": spec}
	return d
}

type configSchema struct {
	root       map[string]any
	parameters []Parameter
}

// follow resolves references within the document.
func (s *configSchema) follow(node any) map[string]any {
	schema, _ := node.(map[string]any)
	for range maxDepth {
		pointer, isLocal := strings.CutPrefix(fieldpath.At[string](schema, "$ref"), "#/")
		if !isLocal {
			break
		}
		schema = fieldpath.At[map[string]any](s.root, strings.Split(pointer, "/")...)
	}
	return schema
}

// visit lists the properties of an object's schema, and returns samples of the required ones.
func (s *configSchema) visit(schema map[string]any, prefix string, depth int) map[string]any {
	schema = s.follow(schema)
	sample := map[string]any{}
	properties := fieldpath.At[map[string]any](schema, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if depth == maxDepth || len(s.parameters) == maxParameters {
			break
		}
		property := s.follow(properties[name])
		p := Parameter{
			Name: prefix + name, Type: cmp.Or(fieldpath.At[string](property, "type"), strings.Join(texts(property["type"]), " or ")),
			Required: property["required"] == true || slices.Contains(texts(schema["required"]), name),
			Default:  property["default"], Allowed: fieldpath.At[[]any](property, "enum"), Description: fieldpath.At[string](property, "description"),
		}
		s.parameters = append(s.parameters, p)
		if value := s.sample(property, p.Name, depth); p.Required {
			sample[name] = value
		}
	}
	return sample
}

var formatSamples = map[string]string{
	"uri": "https://example.com", "url": "https://example.com", "duration": "30s", "email": "me@example.com",
	"date-time": "2030-01-01T00:00:00Z",
}

// sample lists the parameters below a property too. It meets a schema's type and its simple bounds, but no pattern.
func (s *configSchema) sample(schema map[string]any, name string, depth int) any {
	fields := s.visit(schema, name+".", depth+1)
	var item any = "replace-me"
	if items := s.follow(schema["items"]); items != nil && depth < maxDepth {
		item = s.sample(items, name+"[]", depth+1)
	}
	given := slices.Concat([]any{schema["default"], schema["const"]}, fieldpath.At[[]any](schema, "examples"), fieldpath.At[[]any](schema, "enum"))
	if i := slices.IndexFunc(given, func(value any) bool { return value != nil }); i >= 0 {
		return given[i]
	}
	switch append(texts(schema["type"]), fieldpath.At[string](schema, "type"))[0] {
	case "object":
		return fields
	case "array":
		return []any{item}
	case "integer", "number":
		if least, isBounded := schema["minimum"]; isBounded {
			return least
		}
		return int64(1)
	case "boolean":
		return false
	}
	return cmp.Or(formatSamples[fieldpath.At[string](schema, "format")], "replace-me")
}
