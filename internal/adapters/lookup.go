package adapters

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/bobrapet"
	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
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
var Rules = sync.OnceValue(func() rule.Set { return slices.Concat(engine.Rules, workflow.Rules, bobrapet.Rules, parent.Rules) })

// Terms returns the rules and the kinds, as a policy speaks of them.
func Terms() policy.Terms {
	terms := policy.Terms{Rules: Rules()}
	for _, k := range All {
		terms.Kinds = append(terms.Kinds, policy.Kind{Name: k.Kind, Namespaced: k.Namespaced, Lacks: k.Lacks})
	}
	return terms
}
