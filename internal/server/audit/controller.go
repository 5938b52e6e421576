package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/metrics"
	"github.com/gantry-admission/gantry/internal/server/watch"
)

const (
	defaultInterval = 30 * time.Minute
	// nodesInterval gathers the node changes of a scale-up into one pass.
	nodesInterval = 10 * time.Second
)

// Setup adds a leader-elected controller for each kind. They wait for the
// report CRDs, and each has one worker, which leaves the CPU to admission.
func Setup(mgr manager.Manager, a *Auditor, interval time.Duration) error {
	hasReports := func() bool { return watch.Served(mgr, reportKind) && watch.Served(mgr, clusterReportKind) }
	var errs []error
	for _, kind := range cluster.JudgedKinds {
		store := a.live.Watch(kind)
		sources := []source.Source{
			watch.Changes(store, &handler.EnqueueRequestForObject{}),
			watch.OnPolicyChange(store, a.engine.Policy),
		}
		if kind == nvcre.WorkflowKind {
			sources = append(sources, watch.OnChange(store, nodesInterval, a.live.NodesVersion))
		}
		if i := slices.Index(cluster.InstanceKinds, kind); i >= 0 {
			sources = append(sources, watch.Changes(a.live.Watch(cluster.TemplateKinds[i]), instancesOf(store)))
		}
		b := builder.ControllerManagedBy(mgr).Named(strings.ToLower(kind.Kind) + "-audit")
		for _, s := range sources {
			b.WatchesRawSource(watch.Once(mgr, hasReports, s.Start))
		}
		errs = append(errs, b.Complete(&reconciler{
			auditor: a, store: store, kind: kind, interval: cmp.Or(interval, defaultInterval), counted: map[client.ObjectKey][]engine.Ruling{},
		}))
	}
	return errors.Join(errs...)
}

func instancesOf(instances *cluster.Store) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, template client.Object) []reconcile.Request {
		return watch.Requests(instances.Using(template.GetName()))
	})
}

type reconciler struct {
	auditor  *Auditor
	store    *cluster.Store
	kind     schema.GroupVersionKind
	interval time.Duration
	// counted is what each object adds to the gauge. Only the one worker uses it.
	counted map[client.ObjectKey][]engine.Ruling
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	subject, err := r.auditor.live.Load(ctx, r.store.Find(req.NamespacedName))
	if err != nil {
		return reconcile.Result{}, err
	}
	if subject == nil {
		r.count(req.NamespacedName, nil)
		gone := cluster.NewObject(r.kind)
		gone.SetNamespace(req.Namespace)
		gone.SetName(req.Name)
		return watch.RetryConflict(writeReport(ctx, r.auditor.live.Client(), gone, nil))
	}
	rulings, err := r.auditor.Judge(ctx, subject)
	if err != nil {
		return reconcile.Result{}, err
	}
	r.count(req.NamespacedName, rulings)
	if err := writeReport(ctx, r.auditor.live.Client(), subject, rulings); err != nil {
		return watch.RetryConflict(err)
	}
	return reconcile.Result{RequeueAfter: wait.Jitter(r.interval, 0.2)}, nil
}

func (r *reconciler) count(key client.ObjectKey, rulings []engine.Ruling) {
	for _, ruling := range rulings {
		metrics.AuditFindings.WithLabelValues(string(ruling.Rule), string(ruling.Action)).Inc()
	}
	for _, ruling := range r.counted[key] {
		metrics.AuditFindings.WithLabelValues(string(ruling.Rule), string(ruling.Action)).Dec()
	}
	if r.counted[key] = rulings; len(rulings) == 0 {
		delete(r.counted, key)
	}
}
