// Package kinds is the one table of the kinds that Gantry judges. The webhook
// paths, `gantry check`, the audit and the caches all take their lists from it.
package kinds

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/kinds/certification"
	"github.com/gantry-admission/gantry/internal/kinds/instance"
	"github.com/gantry-admission/gantry/internal/kinds/template"
	"github.com/gantry-admission/gantry/internal/kinds/trainjob"
	"github.com/gantry-admission/gantry/internal/kinds/workloadrun"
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
	// OptIn says that only an install with config/trainer sends it to Gantry, and lets the audit watch it.
	OptIn bool
	// OlderFields may hold anything where the kind's stand-in CRD judges it, since other releases of its API differ there.
	OlderFields []string

	judgedOn func(Cluster) engine.Kind
}

// Cluster is all that any kind asks of a cluster. A call may answer answer.ErrNotChecked.
type Cluster interface {
	engine.Namespaces
	workflow.Cluster
	template.Cluster
	instance.Cluster
	trainjob.RuntimeCluster
	workloadrun.Cluster
	certification.Cluster
}

var (
	templates = schema.GroupVersion{Group: "catalog.bubustack.io", Version: "v1alpha1"}
	instances = schema.GroupVersion{Group: "bubustack.io", Version: "v1alpha1"}
	training  = trainer.JobKind.GroupVersion()
)

// RunPath is the webhook path of what people apply to start a run, other than a Workflow.
const RunPath = "/validate-run"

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
	{
		GroupVersionKind: nvcre.WorkloadRunKind, Namespaced: true, ReadsNodes: true,
		ValidatePath: RunPath,
		judgedOn:     func(c Cluster) engine.Kind { return workloadrun.Kind(c) },
	},
	{
		GroupVersionKind: nvcre.CertificationKind, Namespaced: true, ReadsNodes: true,
		ValidatePath: RunPath,
		judgedOn:     func(c Cluster) engine.Kind { return certification.Kind(c) },
	},
	{
		GroupVersionKind: trainer.JobKind, Namespaced: true, ReadsNodes: true,
		ValidatePath: RunPath, OptIn: true, OlderFields: trainjob.OlderFields,
		judgedOn: func(c Cluster) engine.Kind { return trainjob.Kind(c) },
	},
	{
		GroupVersionKind: training.WithKind(trainer.KindRuntime), Namespaced: true,
		ValidatePath: RunPath, OptIn: true, OlderFields: trainjob.OlderRuntimeFields,
		judgedOn: func(c Cluster) engine.Kind { return trainjob.RuntimeKind(c) },
	},
	{
		GroupVersionKind: training.WithKind(trainer.KindClusterRuntime),
		ValidatePath:     RunPath, OptIn: true, OlderFields: trainjob.OlderRuntimeFields,
		judgedOn: func(c Cluster) engine.Kind { return trainjob.RuntimeKind(c) },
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

func (k Kind) on(cluster Cluster) engine.Kind {
	judged := k.judgedOn(cluster)
	if k.ReadsNodes {
		judged.OnNodesAlone = func(ctx context.Context, review *engine.Review) error {
			return k.judgedOn(nodesAlone{Cluster: cluster}).Validate(ctx, review)
		}
	}
	return judged
}

// Engine is [NewEngine] for this kind alone.
func (k Kind) Engine(cluster Cluster, registry image.Registry, current func() *policy.Policy) *engine.Engine {
	return &engine.Engine{Kinds: map[string]engine.Kind{k.Kind: k.on(cluster)}, Namespaces: cluster, Policy: current, Registry: registry}
}

// NewEngine returns an engine that judges every kind on a cluster. The registry is nil where none may be called.
func NewEngine(cluster Cluster, registry image.Registry, current func() *policy.Policy) *engine.Engine {
	e := &engine.Engine{Kinds: make(map[string]engine.Kind, len(All)), Namespaces: cluster, Policy: current, Registry: registry}
	for _, k := range All {
		e.Kinds[k.Kind] = k.on(cluster)
	}
	return e
}
