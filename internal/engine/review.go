package engine

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
)

// review is one request on its way through the flow.
type review struct {
	workload.Request
	engine  *Engine
	kind    KindInfo
	adapter workload.Adapter
	cluster cluster.View

	// These are the policy, and the parts of it that hold for the request.
	policy          *policy.Policy
	namespaceLabels labels.Set
	customRules     []*custom.Rule
	exceptions      exceptions
	images          *image.Inquiry

	// isOfMetadata says that the request is an update which keeps the spec. Only a rule of the policy's own can mind one.
	isOfMetadata bool
	// isOldObject says that the object is the stored one, judged to find its old faults.
	isOldObject bool
	// isCutShort says that the time has run out, and that the requester allowed less than the webhook has.
	isCutShort bool

	// resolved is the object that the findings' ResolvedPath leads into.
	resolved map[string]any
	// admitted is what admission has made of the last workload.
	admitted admit.Result
	// plan is that of the first workload, if the request asks for one.
	plan *Plan
}

func (e *Engine) newReview(req workload.Request, adapter workload.Adapter) *review {
	p := e.Policy()
	req.Settings = workload.Settings{DependencyKinds: p.ExtraKinds, Controller: p.Controller(), IsByController: p.IsController(req.User)}
	if scaler, scales := adapter.(Scaler); scales && req.IsUpdate() && !req.AsksForPlan() && scaler.OnlyEases(req) {
		req.Object = maps.Clone(req.Object)
		req.Object["spec"] = req.Old["spec"]
	}
	r := &review{
		Request: req, engine: e, kind: e.Kinds[req.GroupVersionKind()], adapter: adapter, cluster: e.Cluster,
		policy: p, isOfMetadata: req.KeepsSpec() && !req.AsksForPlan(),
	}
	r.customRules = r.rulesThatCouldBreak()
	if suspender, suspends := adapter.(Suspender); suspends && suspender.IsByQueue(req) {
		r.customRules = onPods(r.customRules)
	}
	r.exceptions = exceptionsFor(req, p, time.Now())
	return r
}

// readNamespace finds the scopes of the policy that hold.
func (r *review) readNamespace(ctx context.Context) (err error) {
	if r.Namespace != "" && r.policy.HasScopes() {
		r.namespaceLabels, err = r.cluster.NamespaceLabels(ctx, r.Namespace)
	}
	r.images = &image.Inquiry{Policy: r.policy.Images(r.namespaceLabels), Registry: r.engine.Registry}
	return err
}

// isSkipped reports a request that passes without a look.
func (r *review) isSkipped() bool {
	skipper, maySkip := r.adapter.(Skipper)
	switch {
	case r.Object == nil && r.Terminating(), maySkip && skipper.Skips(r.Request):
		return true
	case r.isOfMetadata:
		return r.ReleasesDelete() || len(r.customRules) == 0
	}
	return false
}

// of returns a review of another object under the same policy.
func (r *review) of(req workload.Request) *review {
	other := *r
	other.Request = req
	other.kind = r.engine.Kinds[req.GroupVersionKind()]
	other.adapter = other.kind.Adapter
	return &other
}
