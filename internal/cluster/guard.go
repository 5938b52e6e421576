package cluster

import (
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Whoever may create pods in every namespace owns the cluster, so the server uses that right
// only where it has seen the policy gantry-dry-run-only hold for its own account. The policy
// shows that by refusing one dry-run too, of a PodTemplate with a reserved name.

const (
	// GuardName is that of the policy and of its binding.
	GuardName  = "gantry-dry-run-only"
	guardProbe = "gantry-guard-probe"
	// guardedFor is how long the guard is believed to hold in a namespace.
	guardedFor = 5 * time.Second
)

// ErrUnguarded means that the guard has not refused the probe.
var ErrUnguarded = errors.New("the ValidatingAdmissionPolicy " + GuardName + " does not bind Gantry's account, so it sends no Pod; install the policy and its binding for that account")

// confirmGuard gives the probe the pod's labels, so that a policy which requires those does not refuse it first.
func (l *Live) confirmGuard(ctx context.Context, pod *unstructured.Unstructured) error {
	if _, seen := l.guarded.Get(pod.GetNamespace()); seen {
		return nil
	}
	err := l.ProbeGuard(ctx, pod.GetNamespace(), fieldpath.At[any](pod.Object, "metadata", "labels"))
	switch {
	case err == nil:
		l.guarded.Add(pod.GetNamespace(), true, guardedFor)
		return nil
	case answer.Classify(err) == answer.Unverified:
		return err
	}
	return ErrUnguarded
}

// ProbeGuard returns nil if the guard refuses the caller's probe, and any other refusal as it is.
func (l *Live) ProbeGuard(ctx context.Context, namespace string, labels any) error {
	_, err := l.sendDryRun(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "PodTemplate",
		"metadata": map[string]any{"namespace": namespace, "name": guardProbe, "labels": labels},
		"template": map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"name": "probe", "image": "registry.k8s.io/pause:3.10"}}}},
	}})
	switch {
	case err == nil:
		return ErrUnguarded
	case strings.Contains(err.Error(), "is forbidden: ValidatingAdmissionPolicy '") && strings.Contains(err.Error(), GuardName+"' with binding"):
		return nil
	}
	return err
}
