// Package custom compiles and evaluates the rules that a policy writes in CEL.
package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Group is the start of every such rule's ID.
const Group = "custom"

// Rule is one that a policy has written.
type Rule struct {
	ID    finding.Rule
	Kinds []string
	// Path is where its findings point.
	Path *field.Path
	// Condition must hold.
	Condition *Expression
	// Message is said where there is no MessageExpression, or that gives no text.
	Message           string
	MessageExpression *Expression
	// Owner is whom to tell when the rule is broken.
	Owner string
}

// Expression is compiled CEL.
type Expression struct {
	Text string
	// UntestedFields are those that an object may lack, and that it reads without asking whether they are set.
	UntestedFields []string
	program        cel.Program
	reads          []read
}

// CompileCondition compiles an expression that gives true or false.
func CompileCondition(text string) (*Expression, error) {
	return compile(text, cel.BoolType, "true or false, as a comparison does")
}

// CompileMessage compiles an expression that gives text.
func CompileMessage(text string) (*Expression, error) {
	return compile(text, cel.StringType, "a string; convert a number with string()")
}

func compile(text string, result *cel.Type, wanted string) (*Expression, error) {
	checked, issues := celEnv().Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		problem := strings.TrimSuffix(first.Message, " (in container '')")
		return nil, fmt.Errorf("does not compile: %s, in line %d and column %d of the expression", problem, first.Location.Line(), first.Location.Column()+1)
	}
	if got := checked.OutputType(); !got.IsExactType(result) && !got.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("gives %s; it must give %s", got, wanted)
	}
	program, err := celEnv().Program(checked, cel.InterruptCheckFrequency(celconfig.CheckFrequency))
	if err != nil {
		return nil, fmt.Errorf("does not compile: %w", err)
	}
	tree := checked.NativeRep()
	return &Expression{Text: text, UntestedFields: untestedFields(tree), program: program, reads: readsOf(tree.Expr())}, nil
}

// Reads reports whether the expression reads a variable or the field that further keys lead to, in whole or in part.
func (e *Expression) Reads(keys ...string) bool {
	return e != nil && slices.ContainsFunc(e.reads, func(r read) bool { return r.startsWith(keys...) || read(keys).startsWith(r...) })
}

// Reads reports whether the condition or the message does.
func (r *Rule) Reads(keys ...string) bool {
	return r.Condition.Reads(keys...) || r.MessageExpression.Reads(keys...)
}

// Grounds names the values that the condition reads. Where they are the same, so is its result.
func (r *Rule) Grounds(vars Variables) string {
	values := make([]any, len(r.Condition.reads))
	for i, keys := range r.Condition.reads {
		values[i] = project(map[string]any(vars), keys)
	}
	return untyped.Digest(values)
}

// Outcome is what a rule makes of some variables. The zero value says that it holds.
type Outcome struct {
	// Fault is the message of its finding.
	Fault string
	// Undecided says that it needs a value which is [Unknown].
	Undecided bool
}

// Judge evaluates the rule until the context ends. An expression that fails is a fault.
func (r *Rule) Judge(ctx context.Context, vars Variables) Outcome {
	value, err := r.Condition.evaluate(ctx, vars)
	switch {
	case err != nil:
		return Outcome{Fault: r.explain(err)}
	case types.IsUnknown(value):
		return Outcome{Undecided: true}
	case value == types.True:
		return Outcome{}
	case value != types.False:
		return Outcome{Fault: r.broken("gives " + value.Type().TypeName() + ", and not true or false")}
	}
	return Outcome{Fault: r.message(ctx, vars)}
}

func (r *Rule) message(ctx context.Context, vars Variables) string {
	var computed types.String
	if r.MessageExpression != nil {
		value, _ := r.MessageExpression.evaluate(ctx, vars) // the rule has failed all the same
		computed, _ = value.(types.String)
	}
	return cmp.Or(strings.TrimSpace(string(computed)), r.Summary())
}

// Summary is the rule's message as far as that needs no object.
func (r *Rule) Summary() string {
	return cmp.Or(strings.TrimSpace(r.Message), "must satisfy "+strings.Join(strings.Fields(r.Condition.Text), " "))
}

func (e *Expression) evaluate(ctx context.Context, vars Variables) (ref.Val, error) {
	value, _, err := e.program.ContextEval(ctx, map[string]any(vars))
	return value, err
}

// explain quotes only the policy's own words, since CEL's errors can hold a value of the object.
func (r *Rule) explain(err error) string {
	key, isMissing := strings.CutPrefix(err.Error(), "no such key: ")
	switch {
	case errors.As(err, &interpreter.EvalCancelledError{}) || errors.Is(err, interpreter.InterruptError{}):
		return fmt.Sprintf("the rule passes its limit of time or of CEL cost (%d); make the object smaller, or ask %s to simplify the rule", celconfig.PerCallLimit, r.owner())
	case isMissing && strings.Contains(r.Condition.Text, key):
		return r.broken("reads " + finding.Quote(key) + ", which this object does not set")
	case strings.HasPrefix(err.Error(), "no such overload"):
		return r.broken("meets a value of another type than it expects")
	}
	return r.broken("fails on a value that it reads")
}

// broken is for the applier, who did not write the rule and cannot mend it.
func (r *Rule) broken(how string) string {
	return fmt.Sprintf("the rule is broken: it %s; ask %s to mend it", how, r.owner())
}

func (r *Rule) owner() string {
	return cmp.Or(strings.TrimSpace(r.Owner), "the owner of the cluster's Gantry policy")
}
