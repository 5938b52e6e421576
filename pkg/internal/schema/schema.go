// Package schema compiles the JSON Schemas of catalog templates and checks
// values against them, the way bobrapet means them and in bounded time.
//
// It is the only importer of the schema library, which on its own reads local
// files, can run for hours on a kilobyte of input and prints the values that
// it refuses.
package schema

import (
	"crypto/sha256"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/internal/shape"
)

type object = map[string]any

// Schema is a compiled schema, safe for concurrent use.
type Schema struct {
	root  *jsonschema.Schema
	graph *graph
}

// compiled keeps recent results by content, since every instance of a template
// and every sync of it brings the same schemas again.
var compiled = lru.New(256)

// maxCachedBytes keeps the cache's memory small. Real schemas have about 5 KB.
const maxCachedBytes = 32 << 10

type result struct {
	schema   *Schema
	findings []finding.Finding
}

// Compile judges the schema at a path of a template. The Schema is nil if it
// cannot be used. The findings say why, and report bad defaults and lint.
func Compile(document any, path *field.Path) (*Schema, []finding.Finding) {
	root, ok := document.(object)
	if !ok {
		return nil, broken(path, "%s", shape.Mismatch("an object", document))
	}
	t := tally{isSchema: true, content: append(make([]byte, 0, 4<<10), path.String()...)}
	if problem := t.add("", root, 0); problem != "" {
		return nil, broken(path, "%s", problem)
	}
	key := sha256.Sum256(t.content)
	if hit, ok := compiled.Get(key); ok {
		return hit.(result).schema, slices.Clone(hit.(result).findings)
	}
	schema, found := compile(root, path)
	found = finding.Sorted(found)
	found = found[:min(len(found), maxReported)]
	if t.bytes <= maxCachedBytes {
		compiled.Add(key, result{schema, slices.Clone(found)})
	}
	return schema, found
}

func compile(root object, path *field.Path) (*Schema, []finding.Finding) {
	root = liftRequired(root).(object)
	nodes := positions(root, path)
	if found := checkNodes(nodes); found != nil {
		return nil, found
	}
	entries, found := build(nodes)
	if found != nil {
		return nil, append(found, lint(nodes)...)
	}
	g, err := newGraph(entries)
	if err != nil {
		return nil, broken(path, "%v", err)
	}
	defaults, err := checkDefaults(entries, g)
	if err != nil {
		return nil, broken(path, "%v", err)
	}
	return &Schema{root: entries[0].schema, graph: g}, append(defaults, lint(nodes)...)
}

func broken(path *field.Path, format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.CatalogSchema, path, format, args...)}
}

// Check reports, under the rule, each way in which the value at a path breaks
// the schema. Parts of the value that are only known at run time pass. No
// finding shows a value.
func (s *Schema) Check(value any, path *field.Path, rule finding.Rule) []finding.Finding {
	c := checker{graph: s.graph, budget: maxWork}
	faults, err := c.check(s.root, value, path)
	if err != nil {
		return []finding.Finding{finding.New(finding.RequestLimit, path, "%v", err)}
	}
	found := report(faults, rule)
	for _, f := range report(c.misspeltKeys(s.root, value, path), rule) {
		f.Advisory = true
		found = append(found, f)
	}
	return found
}

func checkDefaults(entries []entry, g *graph) ([]finding.Finding, error) {
	c := checker{graph: g, budget: maxWork}
	var all []fault
	for _, e := range entries {
		if value, ok := e.fields["default"]; ok {
			faults, err := c.check(e.schema, value, e.path.Child("default"))
			if err != nil {
				return nil, err
			}
			all = append(all, faults...)
		}
	}
	return report(all, finding.CatalogSchemaDefault), nil
}
