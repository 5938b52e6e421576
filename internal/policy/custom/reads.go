package custom

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// What an expression reads decides which variables are worked out for it, whether an edit of
// labels concerns it, and whether its fault in a stored object is still the same after an update.

// read is a variable, and the keys that lead from it to a value.
type read []string

const (
	// eachItem is the key for every item of a list.
	eachItem = "\x00each"
	// presence is a last key that asks only whether there is a value.
	presence = "\x00present"
)

// scope has the read that each name stands for. It is nil for the variable of a loop over a computed list.
type scope map[string]read

// readsOf errs on the side of too much: where it cannot follow a value, all of that counts as read.
func readsOf(expression ast.Expr) (reads []read) {
	names := scope{}
	for _, name := range []string{VarObject, VarOldObject, VarRequest, VarNamespace, VarImages, VarFacts, VarPods, VarRun} {
		names[name] = read{name}
	}
	all := names.collect(expression)
	for _, r := range all {
		// The test for a parent only clears the way to its field.
		parent := r[:len(r)-1]
		isOnTheWay := r[len(r)-1] == presence && slices.ContainsFunc(all, func(other read) bool {
			return len(other) > len(parent) && other.startsWith(parent...) && other[len(parent)] != presence
		})
		if !isOnTheWay {
			reads = append(reads, r)
		}
	}
	return reads
}

func (r read) startsWith(keys ...string) bool {
	return len(r) >= len(keys) && slices.Equal(r[:len(keys)], keys)
}

func (r read) child(key string) read {
	if r == nil {
		return nil
	}
	return append(slices.Clone(r), key)
}

func (s scope) collect(e ast.Expr) (reads []read) {
	if r := s.follow(e); r != nil {
		return []read{r}
	}
	var parts []ast.Expr
	switch e.Kind() {
	case ast.ComprehensionKind:
		return s.collectLoop(e.AsComprehension())
	case ast.SelectKind:
		parts = append(parts, e.AsSelect().Operand())
	case ast.CallKind:
		parts = append(parts, e.AsCall().Args()...)
		if e.AsCall().IsMemberFunction() {
			parts = append(parts, e.AsCall().Target())
		}
	case ast.ListKind:
		parts = e.AsList().Elements()
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.StructKind:
		for _, entry := range e.AsStruct().Fields() {
			parts = append(parts, entry.AsStructField().Value())
		}
	}
	for _, part := range parts {
		reads = append(reads, s.collect(part)...)
	}
	return reads
}

func (s scope) collectLoop(loop ast.ComprehensionExpr) []read {
	inner := maps.Clone(s)
	inner[loop.AccuVar()] = nil
	inner[loop.IterVar()] = nil
	inner[loop.IterVar2()] = nil
	reads := s.collect(loop.IterRange())
	if list := s.follow(loop.IterRange()); list != nil && !loop.HasIterVar2() {
		inner[loop.IterVar()] = list.child(eachItem)
		reads = []read{list.child(eachItem).child(presence)}
	}
	return slices.Concat(reads, s.collect(loop.AccuInit()), inner.collect(loop.LoopCondition()), inner.collect(loop.LoopStep()), inner.collect(loop.Result()))
}

// follow returns nil for an expression that is more than a way to a value.
func (s scope) follow(e ast.Expr) read {
	switch e.Kind() {
	case ast.IdentKind:
		return s[e.AsIdent()]
	case ast.SelectKind:
		field := s.follow(e.AsSelect().Operand()).child(e.AsSelect().FieldName())
		if e.AsSelect().IsTestOnly() {
			return field.child(presence)
		}
		return field
	case ast.CallKind:
		return s.followCall(e.AsCall())
	}
	return nil
}

func (s scope) followCall(call ast.CallExpr) read {
	args := call.Args()
	switch call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		if key, isText := args[1].AsLiteral().(types.String); isText {
			return s.follow(args[0]).child(string(key))
		}
	case operators.In:
		if key, isText := args[0].AsLiteral().(types.String); isText {
			return s.follow(args[1]).child(string(key))
		}
	case "orValue":
		if len(s.collect(args[0])) == 0 {
			return s.follow(call.Target())
		}
	}
	return nil
}

// project returns the part of a value that some keys lead to.
func project(value any, keys []string) any {
	if len(keys) == 0 {
		return value
	}
	if keys[0] == presence {
		return value != nil
	}
	if fields, isMap := value.(map[string]any); isMap && keys[0] != eachItem {
		return project(fields[keys[0]], keys[1:])
	}
	items, isList := value.([]any)
	if !isList || keys[0] != eachItem {
		return value
	}
	projected := make([]any, len(items))
	for i, item := range items {
		projected[i] = project(item, keys[1:])
	}
	return projected
}
