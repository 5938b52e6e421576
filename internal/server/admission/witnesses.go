package admission

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/server/refusals"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// witnesses hear of each write. The zero value tells nobody.
type witnesses struct {
	events *eventRecorder
	syncs  *syncWatcher
	ledger *refusals.Ledger
}

// tell leaves an Event of a refusal, or of what the requester will not see. What a sync was spared waits until that has settled.
func (w witnesses) tell(review review, req workload.Request, verdict engine.Verdict, isGitOps bool) {
	// Flux sends a dry-run first, and nothing more if that is denied.
	if !review.DryRun || isGitOps && verdict.Denied() {
		w.count(review, verdict)
	}
	if review.DryRun {
		return
	}
	object := referenceTo(review, req)
	request := string(review.Operation) + " by " + review.UserInfo.Username
	switch spared := verdict.Spared(); {
	case verdict.Denied():
		w.events.Denied(object, request, verdict.Denials())
	case isGitOps:
		w.events.WouldDeny(object, request, verdict.Refusals())
		w.syncs.Admitted(*object, request, len(spared) > 0)
	default:
		w.events.WouldDeny(object, request, append(verdict.Refusals(), spared...))
	}
}

// count takes an apply once for each rule that refuses it.
func (w witnesses) count(review review, verdict engine.Verdict) {
	for _, action := range []finding.Action{finding.Deny, finding.WouldDeny} {
		for _, rule := range rulesOf(verdict.With(action)) {
			telemetry.Refusals.WithLabelValues(telemetry.NamespaceLabel(review.Namespace, rule), rule, string(action)).Inc()
			w.ledger.Add(refusals.Key{Namespace: review.Namespace, Rule: finding.Rule(rule), Action: action, User: review.UserInfo.Username})
		}
	}
}

// referenceTo has the prefix of a name that is still to be generated.
func referenceTo(review review, req workload.Request) *corev1.ObjectReference {
	object := unstructured.Unstructured{Object: req.Object}
	if req.Object == nil {
		object.Object = req.Old
	}
	return &corev1.ObjectReference{
		APIVersion: schema.GroupVersion{Group: review.Kind.Group, Version: review.Kind.Version}.String(), Kind: review.Kind.Kind,
		Namespace: review.Namespace, Name: finding.Printable(cmp.Or(review.Name, object.GetName(), object.GetGenerateName())), UID: object.GetUID(),
	}
}
