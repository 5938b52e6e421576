package adapters

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/bobrapet"
	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Find returns the row of a kind in its version.
func Find(gvk schema.GroupVersionKind) (_ Kind, isJudged bool) {
	if i := slices.IndexFunc(All, func(k Kind) bool { return k.GroupVersionKind == gvk }); i >= 0 {
		return All[i], true
	}
	return Kind{}, false
}

// Of returns the row of an object, if that is judged.
func Of(object map[string]any) (_ Kind, isJudged bool) {
	kind, isJudged := Find((&unstructured.Unstructured{Object: object}).GroupVersionKind())
	return kind, isJudged && (kind.Templated == nil || kind.Templated.AsksForAccelerator(object))
}

// IsRun reports a kind that ends in pods, other than the Workflow.
func (k Kind) IsRun() bool { return k.ReadsNodes && k.ValidatePath != WorkflowPath }

// Schema returns the one that a manifest is held to: that of the given CRDs, or else Gantry's own. It is nil for a CRD that lacks the version.
func (k Kind) Schema(files *cluster.Files) *crd.Schema {
	found := files.Schema(k.GroupVersionKind, k.OlderFields...)
	if k.Templated != nil && (found == nil || found.IsStandIn) {
		return k.Templated.Schema()
	}
	return found
}

// freeForm are the fields that hold anything in the real CRDs too.
var freeForm = []string{
	"spec.with", "spec.mapping", "spec.configSchema", "spec.inputSchema", "spec.outputSchema", "spec.contextSchema",
	"spec.overrides[]",
}

// Uncovered returns the parts of an object that a cluster's CRD would check, and that a stand-in does not.
func (k Kind) Uncovered(schema *crd.Schema, object map[string]any) []string {
	if !schema.IsStandIn || k.GroupVersionKind == crd.WorkflowKind { // whose stand-in is whole
		return nil
	}
	return slices.DeleteFunc(schema.Uncovered(object), func(path string) bool {
		return slices.ContainsFunc(freeForm, func(free string) bool { return fieldpath.Within(path, free) })
	})
}

// InstancesOf returns the kind of a template's instances.
func InstancesOf(templateKind string) (_ Kind, isTemplate bool) {
	return Find(catalog.GroupVersionKind(catalog.InstanceKinds[templateKind]))
}

var byGroupVersionKind = sync.OnceValue(func() map[schema.GroupVersionKind]engine.KindInfo {
	kinds := map[schema.GroupVersionKind]engine.KindInfo{}
	for _, k := range All {
		kinds[k.GroupVersionKind] = k.KindInfo
	}
	return kinds
})

// NewEngine returns an engine that judges every kind on a cluster. The registry is nil where none may be called.
func NewEngine(on cluster.View, registry image.Registry, current func() *policy.Policy) *engine.Engine {
	return &engine.Engine{Kinds: byGroupVersionKind(), Cluster: on, Policy: current, Registry: registry}
}

// Rules returns the rules of every kind, in the order of the manual.
var Rules = sync.OnceValue(func() rule.Set {
	return slices.Concat(engine.Rules, workflow.Rules, bobrapet.Rules, parent.Rules, templated.Rules)
})

// Terms returns the rules and the kinds, as a policy speaks of them.
func Terms() policy.Terms {
	terms := policy.Terms{Rules: Rules()}
	for _, k := range All {
		terms.Kinds = append(terms.Kinds, policy.Kind{Name: k.Kind, Group: k.Group, Namespaced: k.Namespaced, Lacks: k.Lacks, HasOwnSpec: k.Templated != nil})
	}
	return terms
}
