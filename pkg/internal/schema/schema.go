// Package schema compiles the JSON Schemas of catalog templates and checks
// values against them, the way bobrapet means them and in bounded time.
//
// It is the only importer of the schema library, which on its own reads local
// files, can run for hours on a kilobyte of input and prints the values that
// it refuses.
package schema

import (
	"fmt"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// judged keeps findings by content, since every sync of a template brings the same schemas again.
var judged = lru.New(4096)

// maxCachedFindings keeps the cache's memory small.
const maxCachedFindings = 4

// Judge reports why the schema at a path of a template cannot be used, and its
// bad defaults and lint.
func Judge(document any, path *field.Path, defaults DefaultsUse) []finding.Finding {
	root, ok := document.(map[string]any)
	if !ok {
		return broken(path, "%s", untyped.TypeMismatch("an object", document))
	}
	key, problem := measure(root, fmt.Sprint(path, defaults))
	if problem != "" {
		return broken(path, "%s", problem)
	}
	if hit, ok := judged.Get(key); ok {
		return slices.Clone(hit.([]finding.Finding))
	}
	found := finding.Sorted(judge(positions(liftRequired(root).(map[string]any), path), defaults))
	if len(found) <= maxCachedFindings {
		judged.Add(key, slices.Clone(found))
	}
	return found
}

// judge caps each rule by itself, so that lint cannot crowd out a fault.
func judge(nodes []node, defaults DefaultsUse) []finding.Finding {
	if found := checkNodes(nodes); found != nil {
		return firstOf(found)
	}
	if soundInParts(nodes) {
		return firstOf(lint(nodes))
	}
	found, _ := judgeWhole(nodes, defaults)
	if len(found) == 1 && found[0].Path == nodes[0].path.String() {
		return found // beside a fault of the whole document, lint is noise
	}
	return append(found, firstOf(lint(nodes))...)
}

// judgeWhole also returns the work of checking the defaults.
func judgeWhole(nodes []node, defaults DefaultsUse) (found []finding.Finding, work int) {
	entries, g, found := compile(nodes)
	if found != nil {
		return firstOf(found), 0
	}
	c := checker{graph: g, budget: maxWork}
	found, err := c.checkDefaults(entries, defaults)
	if err != nil {
		return broken(nodes[0].path, "%v", err), 0
	}
	return found, maxWork - c.budget
}

func firstOf(found []finding.Finding) []finding.Finding {
	found = finding.Sorted(found)
	return found[:min(len(found), maxReported)]
}

func compile(nodes []node) ([]entry, *graph, []finding.Finding) {
	entries, found := build(nodes)
	if found != nil {
		return nil, nil, found
	}
	g, err := newGraph(entries)
	if err != nil {
		return nil, nil, broken(nodes[0].path, "%v", err)
	}
	return entries, g, nil
}

func broken(path *field.Path, format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.CatalogSchema, path, format, args...)}
}

// Schema is a compiled schema, safe for concurrent use.
type Schema struct {
	// BreaksBobrapet says that it has a $ref with which bobrapet cannot compile it.
	BreaksBobrapet bool

	root  *jsonschema.Schema
	graph *graph
	// widened returns the schema as bobrapet rewrites it, or nil if that does not compile.
	widened func() *Schema
}

// Compile returns nil for a schema that cannot be used. [Judge] says why.
func Compile(document any) *Schema {
	root, ok := document.(map[string]any)
	if _, problem := measure(root, ""); !ok || problem != "" {
		return nil
	}
	lifted := liftRequired(root).(map[string]any)
	s := compileLifted(lifted)
	if s != nil {
		s.widened = sync.OnceValue(func() *Schema { return compileLifted(widen(lifted).(map[string]any)) })
	}
	return s
}

func compileLifted(root map[string]any) *Schema {
	nodes := positions(root, field.NewPath(""))
	if checkNodes(nodes) != nil {
		return nil
	}
	entries, g, found := compile(nodes)
	if found != nil {
		return nil
	}
	breaksBobrapet := slices.ContainsFunc(nodes, func(n node) bool { return losesTarget(nodes[0], n) })
	return &Schema{root: entries[0].schema, graph: g, BreaksBobrapet: breaksBobrapet}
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
	if len(found) == 0 && c.anyDeferred {
		found = s.checkWidened(value, path, rule)
	}
	return append(found, advisory(report(c.misspeltKeys(s.root, value, path), rule))...)
}
