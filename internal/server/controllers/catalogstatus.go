package controllers

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const maxErrors = 20

// SetupCatalogStatus adds a leader-elected controller for each kind of template. Each starts
// when its CRD is there, and reports its duration and errors in
// controller-runtime's metrics.
func SetupCatalogStatus(mgr manager.Manager, live *cluster.Live, current func() *policy.Policy) error {
	var errs []error
	for _, instances := range adapters.All {
		if instances.Template == "" {
			continue
		}
		r := &statusReconciler{
			live:      live,
			engine:    adapters.NewEngine(live, nil, current),
			templates: live.Watch(catalog.GroupVersionKind(instances.Template)),
			instances: live.Watch(instances.GroupVersionKind),
		}
		errs = append(errs, builder.ControllerManagedBy(mgr).
			Named(strings.ToLower(instances.Template)+"-status").
			WatchesRawSource(specChanges(r.templates, &handler.EnqueueRequestForObject{})).
			// bobrapet's controller does not wake for a status, so to put its verdict right starts no loop.
			WatchesRawSource(statusChanges(r.templates, &handler.EnqueueRequestForObject{})).
			WatchesRawSource(specChanges(r.instances, handler.EnqueueRequestsFromMapFunc(templateOf))).
			WatchesRawSource(onPolicyChange(r.templates, current)).
			Complete(r))
	}
	return errors.Join(errs...)
}

func templateOf(_ context.Context, instance client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: instance.(*cluster.Stored).Template}}}
}

// templateStatus is the status of both kinds of template.
type templateStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	UsageCount         int32              `json:"usageCount"`
	ValidationStatus   string             `json:"validationStatus,omitempty"`
	ValidationErrors   []string           `json:"validationErrors,omitempty"`
}

type statusReconciler struct {
	live                 *cluster.Live
	engine               *engine.Engine
	templates, instances *cluster.Store
}

func (r *statusReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	template, err := r.live.Load(ctx, r.templates.Find(req.NamespacedName))
	if template == nil || err != nil {
		return reconcile.Result{}, err
	}
	verdict, err := r.engine.Audit(ctx, template.Object)
	if err != nil {
		return reconcile.Result{}, err
	}
	users := r.instances.Using(req.Name)
	var before templateStatus
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fieldpath.At[map[string]any](template.Object, "status"), &before) // one that cannot be read is replaced
	after := nextStatus(before, template.GetGeneration(), verdict.With(finding.Deny), len(users))
	if reflect.DeepEqual(before, after) {
		return reconcile.Result{}, nil
	}
	template.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&after)
	if err != nil {
		return reconcile.Result{}, err
	}
	return retryConflict(r.live.Client().Status().Update(ctx, template))
}

// nextStatus counts the instances of an invalid template too, unlike bobrapet.
func nextStatus(before templateStatus, generation int64, denials []finding.Finding, users int) templateStatus {
	status := templateStatus{
		ObservedGeneration: generation,
		Conditions:         append([]metav1.Condition(nil), before.Conditions...),
		UsageCount:         int32(users),
		ValidationStatus:   "valid",
	}
	ready := metav1.Condition{
		Type: "Ready", Status: metav1.ConditionTrue, Reason: "ValidationPassed", Message: "The template passes every rule that denies",
		ObservedGeneration: generation,
	}
	for _, f := range denials[:min(len(denials), maxErrors)] {
		status.ValidationErrors = append(status.ValidationErrors, f.String())
	}
	if len(denials) > 0 {
		status.ValidationStatus = "invalid"
		ready.Status = metav1.ConditionFalse
		ready.Reason = "ValidationFailed"
		ready.Message = status.ValidationErrors[0]
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}
