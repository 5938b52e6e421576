package admit

import (
	"context"
	"slices"

	"github.com/google/cel-go/cel"
	celtypes "github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// A ValidatingAdmissionPolicy that goes by who asks is evaluated again, for the account that will really create the object.

// admitsCreator is false where that cannot be told, as for a policy with parameters or one that asks the authorizer.
func admitsCreator(ctx context.Context, api cluster.API, fields map[string]any, creators []types.NamespacedName, sent *unstructured.Unstructured) bool {
	var policy admissionv1.ValidatingAdmissionPolicy
	var namespace corev1.Namespace
	namespaceFields, err := api.Get(ctx, workload.NamespaceKind, "", sent.GetNamespace())
	if err != nil || untyped.Convert(namespaceFields, &namespace) != nil || untyped.Convert(fields, &policy) != nil {
		return false
	}
	compiled, err := compilePolicy(policy.Spec)
	return err == nil && slices.ContainsFunc(creators, func(creator types.NamespacedName) bool {
		return compiled.admits(ctx, createBy(creator, sent), &namespace)
	})
}

type compiledPolicy struct {
	conditions, validations admissioncel.ConditionEvaluator
}

// expression is one of a policy, with the name that it has if it is a variable.
type expression struct{ name, text string }

func (e expression) GetName() string        { return e.name }
func (e expression) GetExpression() string  { return e.text }
func (expression) ReturnTypes() []*cel.Type { return []*cel.Type{cel.AnyType} }

func compilePolicy(spec admissionv1.ValidatingAdmissionPolicySpec) (compiledPolicy, error) {
	compiler, err := admissioncel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		return compiledPolicy{}, err
	}
	var declared admissioncel.OptionalVariableDeclarations
	for _, variable := range spec.Variables {
		compiler.CompileAndStoreVariable(expression{name: variable.Name, text: variable.Expression}, declared, environment.StoredExpressions)
	}
	var conditions, validations []admissioncel.ExpressionAccessor
	for _, condition := range spec.MatchConditions {
		conditions = append(conditions, expression{text: condition.Expression})
	}
	for _, validation := range spec.Validations {
		validations = append(validations, expression{text: validation.Expression})
	}
	return compiledPolicy{
		conditions:  compiler.CompileCondition(conditions, declared, environment.StoredExpressions),
		validations: compiler.CompileCondition(validations, declared, environment.StoredExpressions),
	}, nil
}

func createBy(creator types.NamespacedName, sent *unstructured.Unstructured) *admission.VersionedAttributes {
	kind := sent.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	requester := &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(creator.Namespace, creator.Name),
		Groups: append(serviceaccount.MakeGroupNames(creator.Namespace), user.AllAuthenticated),
	}
	attributes := admission.NewAttributesRecord(sent, nil, kind, sent.GetNamespace(), sent.GetName(), resource, "", admission.Create, &metav1.CreateOptions{}, false, requester)
	return &admission.VersionedAttributes{Attributes: attributes, VersionedKind: kind, VersionedObject: admission.NewLazyObject(sent)}
}

func (p compiledPolicy) admits(ctx context.Context, create *admission.VersionedAttributes, namespace *corev1.Namespace) bool {
	request := admissioncel.CreateAdmissionRequest(create, metav1.GroupVersionResource(create.GetResource()), metav1.GroupVersionKind(create.VersionedKind))
	evaluate := func(evaluator admissioncel.ConditionEvaluator) ([]admissioncel.EvaluationResult, error) {
		results, _, err := evaluator.ForInput(ctx, create, request, admissioncel.OptionalVariableBindings{}, namespace, celconfig.RuntimeCELCostBudget)
		return results, err
	}
	conditions, _ := evaluate(p.conditions) // one that fails exempts nobody
	if slices.ContainsFunc(conditions, func(r admissioncel.EvaluationResult) bool { return r.EvalResult == celtypes.False }) {
		return true
	}
	validations, err := evaluate(p.validations)
	return err == nil && !slices.ContainsFunc(validations, func(r admissioncel.EvaluationResult) bool { return r.EvalResult != celtypes.True })
}
