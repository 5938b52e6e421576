package adapters_test

import (
	"slices"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/gantry-admission/gantry/config"
	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// overlays has the components of each install.
var overlays = map[string][]adapters.Component{
	"default": {""}, "trainer": {"", adapters.WithTrainer}, "workloads": {"", adapters.WithTrainer, adapters.WithWorkloads},
}

// installed returns the objects of one kind that an overlay has.
func installed[T any](t *testing.T, overlay, kind string) (typed []T) {
	objects, err := sandbox.Overlay(overlay)
	NoError(t, err)
	for _, object := range objects {
		if object.GetKind() == kind {
			var one T
			NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &one))
			typed = append(typed, one)
		}
	}
	return typed
}

// routes returns "path resource.group" for all that a webhook configuration of an overlay sends.
func routes(t *testing.T, overlay, kind string) sets.Set[string] {
	found := sets.New[string]()
	for _, hook := range installed[admissionregistrationv1.ValidatingWebhookConfiguration](t, overlay, kind)[0].Webhooks { // a mutating one has these fields too
		for _, r := range hook.Rules {
			for _, resource := range r.Resources {
				found.Insert(*hook.ClientConfig.Service.Path + " " + schema.GroupResource{Group: r.APIGroups[0], Resource: resource}.String())
			}
		}
	}
	return found
}

func TestTheInstallSendsEachKindToItsPath(t *testing.T) {
	for overlay, components := range overlays {
		validated, mutated := sets.New("/validate-policy configmaps"), sets.New[string]()
		for _, k := range adapters.All {
			resource, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
			if slices.Contains(components, k.Component) {
				validated.Insert(k.ValidatePath + " " + resource.GroupResource().String())
			}
			if k.MutatePath != "" {
				mutated.Insert(k.MutatePath + " " + resource.GroupResource().String())
			}
		}
		Equal(t, "validated by "+overlay, validated, routes(t, overlay, "ValidatingWebhookConfiguration"))
		Equal(t, "mutated by "+overlay, mutated, routes(t, overlay, "MutatingWebhookConfiguration"))
	}
}

func TestEachEntryAgreesWithItsCRDItsChecksAndTheRules(t *testing.T) {
	for _, k := range adapters.All {
		resource, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
		if k.Templated == nil {
			standIn, err := config.CRD(k.Group, resource.Resource)
			NoError(t, err)
			Equal(t, k.Kind+" is namespaced", standIn.Spec.Scope == "Namespaced", k.Namespaced)
		}
		Equal(t, k.Kind+" has a schema", true, k.Schema(&cluster.Files{}) != nil)
		_, mutates := k.Adapter.(engine.Mutator)
		Equal(t, k.Kind+" has a mutator", k.MutatePath != "", mutates)
		Equal(t, "a rule speaks for any field of a "+k.Kind, true, adapters.Rules().Find(k.SchemaRules[crd.OtherFields]).ID != "")
	}
}

func TestGantrysAccountMayWatchEachKindThatItsInstallJudges(t *testing.T) {
	for overlay, components := range overlays {
		var granted []rbacv1.PolicyRule
		for _, role := range installed[rbacv1.ClusterRole](t, overlay, "ClusterRole") {
			granted = append(granted, role.Rules...)
		}
		for _, k := range adapters.All {
			resource, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
			needed := rbacv1.PolicyRule{APIGroups: []string{k.Group}, Resources: []string{resource.Resource}, Verbs: []string{"get", "list", "watch"}}
			mayWatch, _ := rbacvalidation.Covers(granted, []rbacv1.PolicyRule{needed})
			if k.Component == adapters.WithTrainer && k.Kind != "TrainJob" {
				continue // every install reads runtimes
			}
			Equal(t, overlay+" may watch a "+k.Kind, slices.Contains(components, k.Component), mayWatch)
		}
	}
}
