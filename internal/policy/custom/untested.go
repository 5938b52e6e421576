package custom

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// In CEL it is an error to read a field that is not set, and most fields of a manifest are optional.
// The rule's author should hear of that when the policy is checked, before an applier meets it.

var (
	// wholeVariables have all their fields.
	wholeVariables = sets.New(VarRequest, VarFacts, VarRun)
	// requiredFields are set wherever the Kubernetes API has them.
	requiredFields = sets.New("apiVersion", "kind", "metadata", "name", "namespace", "spec", "containers", "image", "resources", "path", "mountPath", "claimName")
)

// step is the choice of one field, as in parent.key or parent['key'].
type step struct {
	parent ast.Expr
	key    string
	// isTest says that the field may be unset, as in has(parent.key), parent.?key and 'key' in parent.
	isTest bool
}

func stepOf(e ast.Expr) (_ step, isStep bool) {
	if e.Kind() == ast.SelectKind {
		return step{parent: e.AsSelect().Operand(), key: e.AsSelect().FieldName(), isTest: e.AsSelect().IsTestOnly()}, true
	}
	var parent, key ast.Expr
	switch call := e.AsCall(); call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		parent, key = call.Args()[0], call.Args()[1]
	case operators.In:
		key, parent = call.Args()[0], call.Args()[1]
	default:
		return step{}, false
	}
	text, isText := key.AsLiteral().(types.String)
	return step{parent: parent, key: string(text), isTest: e.AsCall().FunctionName() != operators.Index}, isText
}

// pathOf returns nil for an expression that is more than steps from a variable. After one test, every step is a test.
func pathOf(e ast.Expr) (path []string, isTest bool) {
	if e.Kind() == ast.IdentKind {
		return []string{e.AsIdent()}, false
	}
	last, isStep := stepOf(e)
	if !isStep {
		return nil, false
	}
	path, isTest = pathOf(last.parent)
	if path == nil {
		return nil, false
	}
	return append(path, last.key), isTest || last.isTest
}

// untestedFields takes the fields on the way to another as set, but for labels and annotations, which seldom are.
func untestedFields(tree *ast.AST) []string {
	read, tested, parents := sets.New[string](), sets.New(VarNamespace+".metadata.labels"), sets.New[string]()
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree), ast.AllMatcher()) {
		path, isTest := pathOf(e)
		if len(path) < 2 || wholeVariables.Has(path[0]) {
			continue
		}
		field, parent := strings.Join(path, "."), path[:len(path)-1]
		if !slices.Contains([]string{"labels", "annotations"}, parent[len(parent)-1]) {
			parents.Insert(strings.Join(parent, "."))
		}
		if isTest {
			tested.Insert(field)
		} else if !requiredFields.Has(path[len(path)-1]) {
			read.Insert(field)
		}
	}
	return sets.List(read.Difference(tested).Difference(parents))
}
