package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// graph is a compiled document with its references followed.
type graph struct {
	vertices map[string]*vertex // by location
}

type vertex struct {
	*jsonschema.Schema
	inPlace []*jsonschema.Schema // the subschemas that apply to the same value
	forKeys bool                 // it is some schema's propertyNames
	// weight and keySteps are the work of one application, and per byte of its keys or text.
	weight, keySteps, textSteps int
	// size and depth are those of the expanded tree. A recursive reference counts as a leaf.
	size, depth int
}

// newGraph refuses references that leave the document, loop, or multiply it past the limits.
func newGraph(entries []entry) (*graph, error) {
	g := &graph{vertices: map[string]*vertex{}}
	document, _, _ := strings.Cut(entries[0].schema.Location, "#")
	for _, e := range entries {
		if _, err := g.add(e.schema, document+"#", e.schema.Draft); err != nil {
			return nil, err
		}
	}
	done := map[*vertex]bool{}
	for _, v := range g.vertices {
		if g.loops(v, done) {
			return nil, errLoop
		}
	}
	return g, nil
}

func (g *graph) add(s *jsonschema.Schema, document string, draft *jsonschema.Draft) (*vertex, error) {
	known, isTaken := g.vertices[s.Location]
	if isTaken && known.Schema == s {
		return known, nil
	}
	if isTaken || !strings.HasPrefix(s.Location, document) || s.Draft != draft || s.DynamicRef != nil || s.RecursiveRef != nil {
		return nil, errOutside // the library has the metaschemas built in
	}
	v := &vertex{Schema: s, inPlace: inPlace(s), size: 1}
	v.weigh()
	g.vertices[s.Location] = v

	size, depth := 1, 0
	for _, sub := range slices.Concat(v.inPlace, nested(s)) {
		child, err := g.add(sub, document, draft)
		if err != nil {
			return nil, err
		}
		child.forKeys = child.forKeys || sub == s.PropertyNames
		size, depth = size+child.size, max(depth, child.depth+1)
	}
	if size > maxExpandedNodes || depth > maxExpandedDepth {
		return nil, fmt.Errorf("is past the limit of %d subschemas or %d levels with its references expanded; refer to each definition less often",
			maxExpandedNodes, maxExpandedDepth)
	}
	v.size, v.depth = size, depth
	return v, nil
}

// loops reports a cycle that consumes no input. done is false for a vertex on the current path.
func (g *graph) loops(v *vertex, done map[*vertex]bool) bool {
	if finished, seen := done[v]; seen {
		return !finished
	}
	done[v] = false
	for _, sub := range v.inPlace {
		if g.loops(g.vertices[sub.Location], done) {
			return true
		}
	}
	done[v] = true
	return false
}

func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	subs := slices.Concat([]*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf, byName(s.DependentSchemas))
	for _, name := range slices.Sorted(maps.Keys(s.Dependencies)) {
		subs = append(subs, asSchema(s.Dependencies[name]))
	}
	return withoutNil(subs)
}

func nested(s *jsonschema.Schema) []*jsonschema.Schema {
	tuple, _ := s.Items.([]*jsonschema.Schema)
	patterned := slices.SortedFunc(maps.Values(s.PatternProperties), func(a, b *jsonschema.Schema) int { return strings.Compare(a.Location, b.Location) })
	return withoutNil(slices.Concat(byName(s.Properties), patterned, tuple, s.PrefixItems, []*jsonschema.Schema{
		s.PropertyNames, asSchema(s.AdditionalProperties), s.UnevaluatedProperties,
		asSchema(s.Items), asSchema(s.AdditionalItems), s.Items2020, s.Contains, s.UnevaluatedItems,
	}))
}

func byName(named map[string]*jsonschema.Schema) []*jsonschema.Schema {
	var subs []*jsonschema.Schema
	for _, name := range slices.Sorted(maps.Keys(named)) {
		subs = append(subs, named[name])
	}
	return subs
}

func asSchema(value any) *jsonschema.Schema {
	s, _ := value.(*jsonschema.Schema)
	return s
}

func withoutNil(subs []*jsonschema.Schema) []*jsonschema.Schema {
	return slices.DeleteFunc(subs, func(s *jsonschema.Schema) bool { return s == nil })
}
