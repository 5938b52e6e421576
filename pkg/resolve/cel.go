package resolve

import (
	"errors"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
)

// celEnv is upstream's environment: plain CEL with five variables.
var celEnv = sync.OnceValue(func() *cel.Env {
	env, err := cel.NewEnv(
		cel.Variable("platform", cel.StringType),
		cel.Variable("gpuArchitecture", cel.StringType),
		cel.Variable("workloadKind", cel.StringType),
		cel.Variable("topologyMode", cel.StringType),
		cel.Variable("domainCount", cel.IntType),
	)
	if err != nil {
		panic(err) // the declarations are constant
	}
	return env
})

var (
	programs = newCELCache[cel.Program]()
	syntax   = newCELCache[struct{}]()
)

func (m *matcher) evaluate(expression string) (bool, error) {
	program, err := compile(expression)
	if err != nil {
		return false, err
	}
	value, details, err := program.Eval(map[string]any{
		"platform":        m.facts.Platform,
		"gpuArchitecture": m.facts.Architecture,
		"workloadKind":    m.workloadKind,
		"topologyMode":    m.facts.TopologyMode,
		"domainCount":     m.facts.DomainCount,
	})
	if cost := details.ActualCost(); cost != nil {
		m.celCost += *cost
	}
	if errors.As(err, &interpreter.EvalCancelledError{}) || m.celCost > maxCELCost {
		return false, limitError(fmt.Sprintf("takes the Workflow's conditions past the CEL cost limit of %d; use fewer or smaller loops", maxCELCost))
	}
	if err != nil {
		return false, fmt.Errorf("fails for these nodes: %w", err)
	}
	return value == types.True, nil
}

func compile(expression string) (cel.Program, error) {
	return programs.get(expression, func(expression string) (cel.Program, error) {
		parsed, err := parse(expression)
		if err != nil {
			return nil, err
		}
		if fanOut(parsed) > maxCELFanOut {
			return nil, limitError("uses its loop variables so often that it could pass the CEL cost limit; use fewer loops")
		}
		checked, issues := celEnv().Check(parsed)
		if issues.Err() != nil {
			return nil, fmt.Errorf("does not compile: %s; the variables are platform, gpuArchitecture, workloadKind, topologyMode and domainCount", firstIssue(issues))
		}
		if !checked.OutputType().IsExactType(cel.BoolType) {
			return nil, fmt.Errorf("gives %s; it must give true or false, as a comparison does", checked.OutputType())
		}
		return celEnv().Program(checked, cel.CostLimit(maxCELCost))
	})
}

func parse(expression string) (*cel.Ast, error) {
	parsed, issues := celEnv().Parse(expression)
	if issues.Err() != nil {
		return nil, fmt.Errorf("is not valid CEL: %s", firstIssue(issues))
	}
	return parsed, nil
}

// checkSyntax is for expressions whose variables only the controller knows.
func checkSyntax(expression string) error {
	_, err := syntax.get(expression, func(expression string) (struct{}, error) {
		_, err := parse(expression)
		return struct{}{}, err
	})
	return err
}

func firstIssue(issues *cel.Issues) string {
	first := issues.Errors()[0]
	return fmt.Sprintf("%s at column %d", first.Message, first.Location.Column()+1)
}

// fanOut bounds how much larger than its text a value or a type can grow. A
// loop that uses its variable twice can double one for a constant CEL cost, and
// type checking has no cost limit at all.
func fanOut(parsed *cel.Ast) int {
	product := 1
	for _, loop := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.ComprehensionKind)) {
		uses := 0
		ast.PreOrderVisit(loop.AsComprehension().LoopStep(), ast.NewExprVisitor(func(e ast.Expr) {
			if e.Kind() == ast.IdentKind && e.AsIdent() == loop.AsComprehension().IterVar() {
				uses++
			}
		}))
		product *= max(uses, 1)
		if product > maxCELFanOut {
			break
		}
	}
	return product
}
