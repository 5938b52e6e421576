package kinds_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/config"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/object/manifest"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
)

// routes returns "path resource.group" for all that a webhook configuration of the install sends.
func routes(t *testing.T, file string) sets.Set[string] {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration // a mutating one has these fields too
	NoError(t, yaml.Unmarshal([]byte(File(t, Root("config", "webhook", file))), &configuration))
	found := sets.New[string]()
	for _, hook := range configuration.Webhooks {
		for _, r := range hook.Rules {
			for _, resource := range r.Resources {
				found.Insert(*hook.ClientConfig.Service.Path + " " + resource + "." + r.APIGroups[0])
			}
		}
	}
	return found
}

func TestTheInstallSendsEachKindToItsPath(t *testing.T) {
	validated, mutated := sets.New[string](), sets.New[string]()
	for _, k := range kinds.All {
		resource, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
		validated.Insert(k.ValidatePath + " " + resource.GroupResource().String())
		if k.MutatePath != "" {
			mutated.Insert(k.MutatePath + " " + resource.GroupResource().String())
		}
	}
	Equal(t, "validating.yaml", validated, routes(t, "validating.yaml"))
	Equal(t, "mutating.yaml", mutated, routes(t, "mutating.yaml"))
}

func TestEachEntryAgreesWithItsCRDItsChecksAndTheRules(t *testing.T) {
	e := offline.Engine(t, offline.OnAWS(t), "")
	for _, k := range kinds.All {
		resource, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
		standIn, err := config.CRD(k.Group, resource.Resource)
		NoError(t, err)
		Equal(t, k.Kind+" is namespaced", standIn.Spec.Scope == "Namespaced", k.Namespaced)
		Equal(t, k.Kind+" has a mutator", k.MutatePath != "", e.Kinds[k.Kind].Mutator != nil)
		Equal(t, "a rule speaks for any field of a "+k.Kind, true, kinds.Rules().Speaker(e.Kinds[k.Kind].Family, "any") != "")
	}
}

func TestGantrysAccountMayWatchEachKind(t *testing.T) {
	documents, err := manifest.ReadFile(Root("config", "rbac", "cluster.yaml"), nil)
	NoError(t, err)
	var role rbacv1.ClusterRole
	NoError(t, yaml.Unmarshal([]byte(YAML(t, documents[0].Value)), &role))
	for _, k := range kinds.All {
		resource, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
		needed := rbacv1.PolicyRule{APIGroups: []string{k.Group}, Resources: []string{resource.Resource}, Verbs: []string{"list", "watch"}}
		_, missing := rbacvalidation.Covers(role.Rules, []rbacv1.PolicyRule{needed})
		Equal(t, "missing rights", []rbacv1.PolicyRule{}, missing)
	}
}
