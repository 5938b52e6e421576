package engine

import (
	"context"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// variables returns those that an expression has in a ValidatingAdmissionPolicy too, except for the object.
// The gap says why the Namespace could not be read.
func (r *review) variables(ctx context.Context, rules []*custom.Rule) (custom.Variables, finding.Gap) {
	req := r.Request
	if r.isOldObject {
		req.Old, req.User = nil, authenticationv1.UserInfo{} // so that no rule about this update is an old fault
	}
	vars := custom.Variables{custom.VarRequest: requestValue(req), custom.VarOldObject: nil, custom.VarNamespace: nil}
	if req.Old != nil {
		vars[custom.VarOldObject] = req.Old
	}
	if req.Namespace == "" || !slices.ContainsFunc(rules, func(rule *custom.Rule) bool { return rule.Reads(custom.VarNamespace) }) {
		return vars, finding.Gap{}
	}
	namespace, err := r.cluster.Namespace(ctx, req.Namespace)
	vars[custom.VarNamespace] = custom.Unknown
	if namespace != nil {
		vars[custom.VarNamespace], err = runtime.DefaultUnstructuredConverter.ToUnstructured(admissioncel.CreateNamespaceObject(namespace))
	}
	if err != nil {
		return vars, finding.Gap{Cause: finding.Unanswered, Why: err.Error()}
	}
	return vars, finding.Gap{}
}

// requestValue has no requester for the audit, or for a command that names none.
func requestValue(req workload.Request) map[string]any {
	gvk := (&unstructured.Unstructured{Object: req.Object}).GroupVersionKind()
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	kind := map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}
	resource := map[string]any{"group": gvk.Group, "version": gvk.Version, "resource": plural.Resource}
	operation, options := "CREATE", "CreateOptions"
	if req.Old != nil {
		operation, options = "UPDATE", "UpdateOptions"
	}
	value := map[string]any{
		"kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
		"name": req.Name(), "namespace": req.Namespace, "operation": operation,
		"dryRun": false, "userInfo": custom.Unknown, "options": custom.Unknown,
	}
	if req.User.Username != "" {
		value["dryRun"], value["userInfo"] = req.DryRun, userValue(req.User)
		value["options"] = map[string]any{"apiVersion": "meta.k8s.io/v1", "kind": options, "fieldManager": req.FieldManager}
	}
	return value
}

func userValue(user authenticationv1.UserInfo) map[string]any {
	extra := map[string]any{}
	for key, values := range user.Extra {
		extra[key] = []string(values)
	}
	return map[string]any{"username": user.Username, "uid": user.UID, "groups": append([]string{}, user.Groups...), "extra": extra}
}
