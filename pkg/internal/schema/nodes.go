package schema

// The library refuses most of these too, but without saying where or what to do.

import (
	"maps"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	typeNames = []string{"array", "boolean", "integer", "null", "number", "object", "string"}
	drafts    = sets.New("schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema")
)

func checkNodes(nodes []node) []finding.Finding {
	root := nodes[0]
	if len(nodes) > maxNodes {
		return broken(root.path, "has %d subschemas, and the limit is %d; make it smaller", len(nodes), maxNodes)
	}
	// With an ID in the document, a reference that looks outward may not be.
	hasIDs := slices.ContainsFunc(nodes, func(n node) bool { return n.fields["$id"] != nil || n.fields["id"] != nil })
	found := checkDraft(root)
	for _, n := range nodes {
		if ref, ok := n.fields["$ref"].(string); ok && !hasIDs {
			found = append(found, checkRef(ref, root, n.path.Child("$ref"))...)
		}
		found = append(found, checkKeywords(n)...)
	}
	return found
}

func checkDraft(root node) []finding.Finding {
	draft, ok := root.fields["$schema"].(string)
	scheme, name, _ := strings.Cut(strings.TrimSuffix(draft, "#"), "://json-schema.org/")
	if !ok || (scheme == "http" || scheme == "https") && drafts.Has(name) {
		return nil
	}
	return broken(root.path.Child("$schema"), "%s is outside the document and is not a known draft; remove it to use draft 7", finding.Quote(draft))
}

func checkRef(ref string, root node, path *field.Path) []finding.Finding {
	if ref != "" && !strings.HasPrefix(ref, "#") {
		return broken(path, "%s is outside the document, and nothing is loaded from there; write the schema in place", finding.Quote(ref))
	}
	if _, _, found := follow(root.fields, root.path, ref); !found {
		return broken(path, "%s points at nothing in the document; fix the pointer, or write the schema in place", finding.Quote(ref))
	}
	return nil
}

func checkKeywords(n node) []finding.Finding {
	var found []finding.Finding
	add := func(path *field.Path, format string, args ...any) {
		found = append(found, broken(path, format, args...)...)
	}
	if _, inline := n.fields["required"].(bool); inline {
		add(n.path.Child("required"), "can be true or false only on a member of properties; here it must list property names")
	}
	if name, ok := n.fields["type"].(string); ok && !slices.Contains(typeNames, name) {
		add(n.path.Child("type"), "%s is not a type; %s", finding.Quote(name), finding.Hint(name, typeNames, "use one of "+strings.Join(typeNames, ", ")))
	}
	for _, keyword := range []string{"$dynamicRef", "$recursiveRef"} {
		if n.fields[keyword] != nil {
			add(n.path.Child(keyword), "is not supported; use $ref")
		}
	}
	checkPattern := func(pattern string, path *field.Path) {
		if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
			add(path, "%v; patterns use Go's RE2 syntax, which has no lookaround or backreferences", err)
		}
	}
	if pattern, ok := n.fields["pattern"].(string); ok {
		checkPattern(pattern, n.path.Child("pattern"))
	}
	patterns, _ := n.fields["patternProperties"].(map[string]any)
	for pattern := range maps.Keys(patterns) {
		checkPattern(pattern, n.path.Child("patternProperties").Key(pattern))
	}
	return found
}
