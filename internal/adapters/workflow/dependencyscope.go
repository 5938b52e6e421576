package workflow

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The controller creates dependencies with its own account, which reaches
// further than the Workflow's author may.

// controllerKinds are those that the controller's role lets it create.
var controllerKinds = []schema.GroupKind{
	{Kind: "ConfigMap"},
	{Kind: "PersistentVolumeClaim"},
	{Group: trainer.Group, Kind: trainer.KindRuntime},
	{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"},
	{Group: "resource.nvidia.com", Kind: "ComputeDomain"},
}

// checkScope reports a dependency of a kind that is not allowed, or outside the Workflow's namespace.
func checkScope(dependency map[string]any, path *field.Path, req workload.Request) []finding.Finding {
	var found []finding.Finding
	written := unstructured.Unstructured{Object: dependency}
	gvk := written.GroupVersionKind()
	allowed := slices.Concat(controllerKinds, req.Settings.DependencyKinds)
	if gvk.Kind != "" && gvk.Version != "" && !slices.Contains(allowed, gvk.GroupKind()) {
		var names []string
		for _, kind := range allowed {
			names = append(names, kind.String())
		}
		kind := gvk.GroupKind().String()
		found = append(found, finding.New(finding.PreflightScope, path.Child("kind"), "the controller may not create a %s; %s", finding.Quote(kind),
			finding.Hint(kind, names, "create it outside the Workflow, or grant it and add it to the policy's preflight.kinds")))
	}
	if own := written.GetNamespace(); own != "" && own != req.Namespace {
		found = append(found, finding.New(finding.PreflightScope, path.Child("metadata", "namespace"),
			"%s is not the Workflow's namespace %s, where its dependencies must be; remove it", finding.Quote(own), finding.Quote(req.Namespace)))
	}
	return found
}
