// Package engine is where Gantry decides. The webhooks, the commands and the
// audit all call it, and so get the same findings.
package engine

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/types"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

type object = map[string]any

// KindWorkflow is the kind that is resolved. The others are pkg/catalog's.
const KindWorkflow = "Workflow"

// Cluster is what the engine needs to know. A method may answer
// preflight.ErrNotChecked. fresh asks for the latest state, past any cache.
type Cluster interface {
	preflight.API

	WorkflowSchema(ctx context.Context) (*crd.Schema, error)
	Fleet(ctx context.Context, target fleet.Target, topologyKey string, fresh bool) (*fit.Fleet, error)
	NUMA(ctx context.Context) fit.NUMA
	NamespaceLabels(ctx context.Context, name string) (labels.Set, error)

	// Template returns nil if there is none.
	Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error)
	TemplateNames(ctx context.Context, kind string) []string
	// ExpectChange says that a template is about to be updated or deleted.
	ExpectChange(kind, name string)
	// ExpectInstance says that a create or an update of an instance has been admitted.
	ExpectInstance(instance, old map[string]any)
	// InstanceNames returns those of a template's instances that are not being deleted.
	InstanceNames(ctx context.Context, templateKind, name string) ([]types.NamespacedName, error)
	// Instances visits the same ones.
	Instances(ctx context.Context, templateKind, name string, visit func(*catalog.Instance)) error
}

// Engine judges objects for one cluster. It is safe for concurrent use.
type Engine struct {
	Cluster Cluster
	// Policy returns the policy in force. A request is judged by one throughout.
	Policy func() *policy.Policy
}

// Request is a create (Old is nil), a delete (Object is nil) or an update. The
// engine changes neither object.
type Request struct {
	Object, Old  map[string]any
	Namespace    string
	User         authenticationv1.UserInfo
	FieldManager string
	DryRun       bool
	// Hurried says that the requester allowed less time than the webhook has.
	Hurried bool
	// Oversized says that Object has more than MaxValues values, and holds only its outline.
	Oversized bool
}

// Validate judges the object that would be stored. An error means that it could not decide.
func (e *Engine) Validate(ctx context.Context, req Request) (Verdict, error) {
	deletesAgain := req.Object == nil && req.terminating()
	keepsSpec := req.Object != nil && req.Old != nil && req.sameSpec()
	if deletesAgain || keepsSpec {
		return Verdict{}, nil
	}
	r, err := e.begin(ctx, req)
	if err != nil {
		return Verdict{}, err
	}
	if verdict, past := r.checkSize(); past {
		return verdict, nil
	}
	switch req.kind() {
	case KindWorkflow:
		return r.decide(ctx, r.judgeWorkflow)
	case catalog.KindEngramTemplate, catalog.KindImpulseTemplate:
		return r.decide(ctx, r.judgeTemplate)
	case catalog.KindEngram, catalog.KindImpulse:
		verdict, err := r.decide(ctx, r.judgeInstance)
		if err == nil && !verdict.Denied() && !req.DryRun && req.Object != nil {
			e.Cluster.ExpectInstance(req.Object, req.Old)
		}
		return verdict, err
	}
	return Verdict{}, nil
}

// review is one request on its way through the engine.
type review struct {
	Request
	cluster   Cluster
	policy    *policy.Policy
	namespace labels.Set

	firstRuntime *runtimeRead
}

func (e *Engine) begin(ctx context.Context, req Request) (r *review, err error) {
	r = &review{Request: req, cluster: e.Cluster, policy: e.Policy()}
	if req.Namespace != "" && r.policy.HasScopes() {
		r.namespace, err = e.Cluster.NamespaceLabels(ctx, req.Namespace)
	}
	return r, err
}

func (req Request) kind() string {
	if req.Object == nil {
		return fieldpath.At[string](req.Old, "kind")
	}
	return fieldpath.At[string](req.Object, "kind")
}

// terminating goes by the stored object, since a create can claim anything.
func (req Request) terminating() bool {
	return fieldpath.At[any](req.Old, "metadata", "deletionTimestamp") != nil
}

func (req Request) sameSpec() bool { return reflect.DeepEqual(req.Object["spec"], req.Old["spec"]) }

func annotationsOf(workflow object) map[string]string {
	return (&unstructured.Unstructured{Object: workflow}).GetAnnotations()
}
