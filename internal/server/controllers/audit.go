package controllers

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The audit judges objects that are stored already. It finds what came in before Gantry,
// during an outage or ahead of its template, and what the cluster has since moved away from.

const (
	defaultAuditInterval = 30 * time.Minute
	// nodesInterval gathers the node changes of a scale-up into one pass.
	nodesInterval = 10 * time.Second
)

// SetupAudit adds a leader-elected controller for each kind. They wait for the
// report CRDs, and each has one worker, which leaves the CPU to admission.
func SetupAudit(mgr manager.Manager, live *cluster.Live, current func() *policy.Policy, interval time.Duration) error {
	e := adapters.NewEngine(cluster.WithoutDryRuns{Live: live}, registry.ForBulk(), current)
	hasReports := func() bool { return isServed(mgr, reportKind) && isServed(mgr, clusterReportKind) }
	var errs []error
	for _, kind := range adapters.All {
		store := live.Watch(kind.GroupVersionKind)
		if kind.Component != "" {
			store.AwaitPermission()
		}
		if kind.Templated != nil {
			store.KeepOnlyRuns(kind.Templated.AsksForAccelerator)
		}
		sources := []source.Source{
			specChanges(store, &handler.EnqueueRequestForObject{}),
			onPolicyChange(store, current),
		}
		if kind.ReadsNodes {
			sources = append(sources, onChange(store, nodesInterval, live.NodesVersion))
		}
		if kind.Template != "" {
			sources = append(sources, specChanges(live.Watch(catalog.GroupVersionKind(kind.Template)), instancesOf(store)))
		}
		b := builder.ControllerManagedBy(mgr).Named(strings.ToLower(kind.Kind) + "-audit")
		for _, s := range sources {
			b.WatchesRawSource(onceReady(mgr, hasReports, s.Start))
		}
		errs = append(errs, b.Complete(&auditReconciler{
			live: live, engine: e, store: store, kind: kind.GroupVersionKind, interval: cmp.Or(interval, defaultAuditInterval),
			counted: map[client.ObjectKey][]engine.Ruling{},
		}))
	}
	return errors.Join(errs...)
}

func instancesOf(instances *cluster.Store) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, template client.Object) []reconcile.Request {
		return requestsFor(instances.Using(template.GetName()))
	})
}

type auditReconciler struct {
	live     *cluster.Live
	engine   *engine.Engine
	store    *cluster.Store
	kind     schema.GroupVersionKind
	interval time.Duration
	// counted is what each object adds to the gauge. Only the one worker uses it.
	counted map[client.ObjectKey][]engine.Ruling
}

func (r *auditReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	subject, err := r.live.Load(ctx, r.store.Find(req.NamespacedName))
	if err != nil {
		return reconcile.Result{}, err
	}
	if subject == nil {
		r.count(req.NamespacedName, nil)
		gone := cluster.NewObject(r.kind)
		gone.SetNamespace(req.Namespace)
		gone.SetName(req.Name)
		return retryConflict(writeReport(ctx, r.live.Client(), gone, nil))
	}
	verdict, err := r.engine.Audit(ctx, subject.Object)
	if err != nil {
		return reconcile.Result{}, err
	}
	r.count(req.NamespacedName, verdict.Rulings)
	if err := writeReport(ctx, r.live.Client(), subject, verdict.Rulings); err != nil {
		return retryConflict(err)
	}
	return reconcile.Result{RequeueAfter: wait.Jitter(r.interval, 0.2)}, nil
}

func (r *auditReconciler) count(key client.ObjectKey, rulings []engine.Ruling) {
	addToGauges(key.Namespace, rulings, 1)
	addToGauges(key.Namespace, r.counted[key], -1)
	r.counted[key] = rulings
	if len(rulings) == 0 {
		delete(r.counted, key)
	}
}

func addToGauges(namespace string, rulings []engine.Ruling, amount float64) {
	refusing := sets.New[string]()
	for _, ruling := range rulings {
		telemetry.AuditFindings.WithLabelValues(string(ruling.Rule), string(ruling.Action)).Add(amount)
		if ruling.Action == finding.Deny {
			refusing.Insert(string(ruling.Rule))
		}
	}
	for rule := range refusing {
		telemetry.AuditRefusals.WithLabelValues(telemetry.NamespaceLabel(namespace, rule), rule).Add(amount)
	}
}
