package schema

// A property may be named "type", "required" or "$ref", and a default may look
// like a schema. So schemas are found by their position, never by their keys.

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	// holdsNamed are the keywords that map names to schemas.
	holdsNamed = sets.New("properties", "patternProperties", "dependencies", "dependentSchemas", "definitions", "$defs")
	// holdsSchemas are the keywords that hold a schema or a list of them.
	holdsSchemas = sets.New("items", "prefixItems", "allOf", "anyOf", "oneOf", "additionalProperties", "additionalItems",
		"contains", "contentSchema", "if", "then", "else", "not", "propertyNames", "unevaluatedItems", "unevaluatedProperties")
)

// node is one schema object within a document.
type node struct {
	fields  map[string]any
	path    *field.Path
	pointer string
	keyword string // that holds it; "" for the root
}

// positions returns every schema object in a document, the root first.
func positions(root map[string]any, path *field.Path) []node {
	var nodes []node
	var visit func(value any, n node)
	visit = func(value any, n node) {
		n.fields, _ = value.(map[string]any)
		if n.fields == nil {
			return
		}
		nodes = append(nodes, n)
		for _, keyword := range slices.Sorted(maps.Keys(n.fields)) {
			if !holdsNamed.Has(keyword) && !holdsSchemas.Has(keyword) {
				continue
			}
			path, pointer := n.path.Child(keyword), n.pointer+"/"+keyword
			switch held := n.fields[keyword].(type) {
			case []any:
				for i, item := range held {
					visit(item, node{path: path.Index(i), pointer: pointer + "/" + strconv.Itoa(i), keyword: keyword})
				}
			case map[string]any:
				if holdsSchemas.Has(keyword) {
					visit(held, node{path: path, pointer: pointer, keyword: keyword})
					continue
				}
				for _, name := range slices.Sorted(maps.Keys(held)) {
					visit(held[name], node{path: path.Child(name), pointer: pointer + "/" + escape(name), keyword: keyword})
				}
			}
		}
	}
	visit(root, node{path: path})
	return nodes
}

// mapSubschemas returns a copy of a schema with each of its direct subschemas changed.
func mapSubschemas(schema map[string]any, change func(any) any) map[string]any {
	changed := maps.Clone(schema)
	for keyword, held := range schema {
		named, isObject := held.(map[string]any)
		items, isList := held.([]any)
		switch {
		case holdsNamed.Has(keyword) && isObject:
			members := make(map[string]any, len(named))
			for name, member := range named {
				members[name] = change(member)
			}
			changed[keyword] = members
		case holdsSchemas.Has(keyword) && isList:
			members := make([]any, len(items))
			for i, item := range items {
				members[i] = change(item)
			}
			changed[keyword] = members
		case holdsSchemas.Has(keyword):
			changed[keyword] = change(held)
		}
	}
	return changed
}

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

func escape(name string) string { return url.PathEscape(pointerEscaper.Replace(name)) }

// follow walks a JSON pointer as the library writes them. It returns the
// values on the way, the root first and the target last.
func follow(root any, path *field.Path, pointer string) (trail []any, _ *field.Path, found bool) {
	trail = []any{root}
	for _, token := range strings.Split(pointer, "/")[1:] {
		if unescaped, err := url.PathUnescape(token); err == nil {
			token = unescaped
		}
		token = pointerUnescaper.Replace(token)
		var next any
		found = false
		switch parent := trail[len(trail)-1].(type) {
		case map[string]any:
			next, found = parent[token]
			path = path.Child(token)
		case []any:
			if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(parent) {
				next, found, path = parent[i], true, path.Index(i)
			}
		}
		if !found {
			return trail, path, false
		}
		trail = append(trail, next)
	}
	return trail, path, true
}
