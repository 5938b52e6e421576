// Package kinds is the one table of the kinds that Gantry judges. The webhook
// paths, `gantry check`, the audit and the caches all take their lists from it.
package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/kinds/instance"
	"github.com/gantry-admission/gantry/internal/kinds/template"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Kind is one entry of the table.
type Kind struct {
	schema.GroupVersionKind
	Namespaced bool
	// ValidatePath and MutatePath are those of its webhooks. Most kinds have no mutator.
	ValidatePath, MutatePath string
	// Template is the kind of its templates, for a kind of instances.
	Template string
	// ReadsNodes says that its findings can change when nodes do.
	ReadsNodes bool

	judgedOn func(Cluster) engine.Kind
}

// Cluster is all that any kind asks of a cluster. A call may answer answer.ErrNotChecked.
type Cluster interface {
	engine.Namespaces
	workflow.Cluster
	template.Cluster
	instance.Cluster
}

var (
	templates = schema.GroupVersion{Group: "catalog.bubustack.io", Version: "v1alpha1"}
	instances = schema.GroupVersion{Group: "bubustack.io", Version: "v1alpha1"}
)

// All are the judged kinds, in the order of an audit.
var All = []Kind{
	{
		GroupVersionKind: nvcre.WorkflowKind, Namespaced: true, ReadsNodes: true,
		ValidatePath: "/validate-workflow", MutatePath: "/mutate-workflow",
		judgedOn: func(c Cluster) engine.Kind { return workflow.Kind(c) },
	},
	{
		GroupVersionKind: templates.WithKind(catalog.KindEngramTemplate),
		ValidatePath:     "/validate-catalog",
		judgedOn:         func(c Cluster) engine.Kind { return template.Kind(c) },
	},
	{
		GroupVersionKind: templates.WithKind(catalog.KindImpulseTemplate),
		ValidatePath:     "/validate-catalog",
		judgedOn:         func(c Cluster) engine.Kind { return template.Kind(c) },
	},
	{
		GroupVersionKind: instances.WithKind(catalog.KindEngram), Namespaced: true, Template: catalog.KindEngramTemplate,
		ValidatePath: "/validate-catalog",
		judgedOn:     func(c Cluster) engine.Kind { return instance.Kind(c) },
	},
	{
		GroupVersionKind: instances.WithKind(catalog.KindImpulse), Namespaced: true, Template: catalog.KindImpulseTemplate,
		ValidatePath: "/validate-catalog",
		judgedOn:     func(c Cluster) engine.Kind { return instance.Kind(c) },
	},
}

// Find returns the entry of a kind in its version.
func Find(gvk schema.GroupVersionKind) (_ Kind, isJudged bool) {
	return first(func(k Kind) bool { return k.GroupVersionKind == gvk })
}

// InstancesOf returns the kind of a template's instances.
func InstancesOf(templateKind string) (_ Kind, isTemplate bool) {
	return first(func(k Kind) bool { return k.Template != "" && k.Template == templateKind })
}

func first(matches func(Kind) bool) (Kind, bool) {
	i := slices.IndexFunc(All, matches)
	if i < 0 {
		return Kind{}, false
	}
	return All[i], true
}

// NewEngine returns an engine that judges every kind on a cluster.
func NewEngine(cluster Cluster, current func() *policy.Policy) *engine.Engine {
	e := &engine.Engine{Kinds: make(map[string]engine.Kind, len(All)), Namespaces: cluster, Policy: current}
	for _, k := range All {
		e.Kinds[k.Kind] = k.judgedOn(cluster)
	}
	return e
}
