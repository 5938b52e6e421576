package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// KindInfo is what the engine knows of one kind of object.
type KindInfo struct {
	schema.GroupVersionKind
	// Adapter may also implement the interfaces below.
	Adapter workload.Adapter
	// ReadsNodes says that its findings can change when nodes do.
	ReadsNodes bool
	// MayBeChild says that controllers create objects of this kind for others, which are judged in their place.
	MayBeChild bool
	// SchemaRules has the rules for what its CRD refuses.
	SchemaRules crd.Rules
	// Immutable are the fields of its spec that no update may change, where its stand-in CRD does not say so.
	Immutable []string
	// GainsFields says that its API grows so often that an unknown field, unless it looks like a slip, only warns.
	GainsFields bool
	// Child, if set, is the kind that the Workflow controller makes of it. OwnRules are those that do not judge the child too.
	Child    schema.GroupVersionKind
	OwnRules rule.Set
	// RuntimeOf are the kinds whose objects name one of this kind, and take their pods from it.
	RuntimeOf []schema.GroupVersionKind
}

// Skipper is an adapter of a kind of which some requests pass unjudged.
type Skipper interface {
	Skips(workload.Request) bool
}

// Viewer is an adapter that has its own views for the policy's own rules.
// Those of any other are made from its workloads.
type Viewer interface {
	Views(context.Context, cluster.View, workload.Request) Views
}

// Suspender is an adapter of a kind that can be suspended and resumed.
type Suspender interface {
	// IsByQueue reports an update by a queue's controller. Of the policy's own rules, only those on the pods judge it.
	IsByQueue(workload.Request) bool
	// OldCluster returns the cluster on which the old faults of an update are found.
	OldCluster(cluster.View, workload.Request) cluster.View
}

// Scaler is an adapter of a kind that is scaled, restarted and rolled back while it runs.
type Scaler interface {
	// OnlyEases reports an update whose spec asks for nothing more than the old one. It is judged as one of metadata.
	OnlyEases(workload.Request) bool
	// RunsNothingNew reports a restart or a rollback. All faults of its pods are old ones.
	RunsNothingNew(context.Context, cluster.View, workload.Request) bool
}

// ChildMaker is an adapter that knows what the controller will make of an object.
type ChildMaker interface {
	// MakeChild returns nil where nothing will be made.
	MakeChild(context.Context, cluster.View, workload.Request) map[string]any
}

// Listener is an adapter that hears of each change of a spec that has passed, and is no dry-run.
type Listener interface {
	Admitted(cluster.View, workload.Request)
}

// Mutator is an adapter that rewrites an object before it is validated.
type Mutator interface {
	// LeavesAlone reports a request that it would not change. It is asked before anything else.
	LeavesAlone(workload.Request) bool
	// Mutate returns the object to store, and changes none of the request's.
	Mutate(context.Context, Mutation) (map[string]any, []finding.Finding, error)
}

// Mutation is a request to a mutator. What it stores depends on the policy, and on whether the request will be refused.
type Mutation struct {
	workload.Request
	Cluster cluster.View
	Policy  *policy.Policy
	Denies  func(finding.Finding) bool
	// IsObserved says that Gantry only observes here, and must rewrite no new object.
	IsObserved bool
	// Memo is nil unless the manifest may come again.
	Memo *Memo
}
