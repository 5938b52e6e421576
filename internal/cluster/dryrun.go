package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

// sharedFor is how long an accepted object is taken to be accepted again. A
// GitOps tool sends each object twice, and a burst of Workflows repeats its pods.
// Refusals are never shared, so a fix takes effect at once.
const sharedFor = 3 * time.Second

// DryRunManager is the field manager of Gantry's dry-runs, so that its webhooks can leave them alone. Anyone may use it: a dry-run stores nothing.
const DryRunManager = "gantry-preflight"

var errClusterScoped = errors.New("its kind is not namespaced, and Gantry asks only within the run's namespace")

// maxShared and maxSharedBytes bound the dry-runs that are kept for sharing.
const (
	maxShared      = 512
	maxSharedBytes = 16 << 10
)

// accepted is the API server's answer to a dry-run that it has not refused.
type accepted struct {
	// object is the JSON of what would have been stored.
	object   []byte
	warnings []string
}

// sharedDryRun keeps the answer only if it is small, or if the caller has no use for the object.
func (l *Live) sharedDryRun(ctx context.Context, object *unstructured.Unstructured, wantsObject bool) (answered accepted, err error) {
	key := untyped.Digest([]any{object.Object, wantsObject}) // the namespace is part of it
	if kept, ok := l.shared.Get(key); ok {
		telemetry.DryRuns.WithLabelValues("shared").Inc()
		return kept.(accepted), nil
	}
	answered.object, err = l.sendDryRun(context.WithValue(ctx, warningsKey{}, &answered.warnings), object)
	if !wantsObject {
		answered.object = nil
	}
	if err == nil && len(answered.object) <= maxSharedBytes {
		l.shared.Add(key, answered, sharedFor)
	}
	return answered, err
}

// DryRun sends a create that stores nothing.
func (l *Live) DryRun(ctx context.Context, object *unstructured.Unstructured) (warnings []string, _ error) {
	answered, err := l.sharedDryRun(ctx, object, false)
	return slices.Clip(answered.warnings), err
}

// Admit is a dry-run that returns the object. The server sends a Pod only under its guard.
func (l *Live) Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if object.GetKind() == "Pod" && l.cache != nil {
		if err := l.confirmGuard(ctx, object); err != nil {
			return nil, err
		}
	}
	answered, err := l.sharedDryRun(ctx, object, true)
	if err != nil {
		return nil, err
	}
	admitted := &unstructured.Unstructured{}
	admitted.Object, err = untyped.Decode(answered.object)
	if err != nil {
		return nil, err
	}
	delete(admitted.Object, "status")
	for _, field := range []string{"managedFields", "uid", "creationTimestamp", "generation"} {
		unstructured.RemoveNestedField(admitted.Object, "metadata", field)
	}
	return admitted, nil
}

// Try sends the dry-run of a create under a field manager of the caller's, so that Gantry's own webhooks judge it.
func (l *Live) Try(ctx context.Context, object *unstructured.Unstructured, manager string) (warnings []string, _ error) {
	err := l.client.Create(context.WithValue(ctx, warningsKey{}, &warnings), object, client.DryRunAll, client.FieldOwner(manager))
	return warnings, err
}

// sendDryRun returns the JSON of the object as it would have been stored.
func (l *Live) sendDryRun(ctx context.Context, object *unstructured.Unstructured) (admitted []byte, _ error) {
	ctx, end := telemetry.StartSpan(ctx, "dry-run "+object.GetKind())
	defer end()
	find := l.endpointOf
	if object.GetKind() == "JobSet" {
		find = l.optionalEndpoint
	}
	err := l.callAt(ctx, object.GroupVersionKind(), find, func(at endpoint) (err error) {
		if !at.namespaced {
			return errClusterScoped
		}
		admitted, err = l.post(ctx, at, object)
		return err
	})
	return admitted, err
}

func (l *Live) post(ctx context.Context, at endpoint, object *unstructured.Unstructured) ([]byte, error) {
	body, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	// The answer is about as large as what is sent.
	if err := budgetOf(ctx).CoverDryRun(ctx, untyped.DecodedSize(body)); err != nil {
		return nil, err
	}
	if err := l.dryRuns.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer l.dryRuns.Release(1)

	telemetry.DryRuns.WithLabelValues("called").Inc()
	result := l.api.Post().AbsPath(at.path(object.GetNamespace())).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).
		Param("dryRun", metav1.DryRunAll).Param("fieldManager", DryRunManager).Param("fieldValidation", metav1.FieldValidationWarn).Do(ctx)
	admitted, _ := result.Raw()
	return admitted, result.Error() // which has the status that the API server sent
}

type warningsKey struct{}

// warningCollector hands a call's warnings to its caller, and drops those that nobody asked for.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, ok := ctx.Value(warningsKey{}).(*[]string); ok && text != "" {
		*warnings = append(*warnings, text)
	}
}

// WithoutDryRuns is a cluster on which pre-flight sends nothing.
type WithoutDryRuns struct{ *Live }

// DryRun declines.
func (WithoutDryRuns) DryRun(context.Context, *unstructured.Unstructured) ([]string, error) {
	return nil, answer.ErrNotChecked
}

// Admit declines.
func (WithoutDryRuns) Admit(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return nil, answer.ErrNotChecked
}
