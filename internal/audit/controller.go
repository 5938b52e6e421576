package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/metrics"
	"github.com/gantry-admission/gantry/internal/watch"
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
	changed := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	var errs []error
	for _, kind := range cluster.JudgedKinds {
		sources := []source.Source{
			watch.WhenServed(mgr, kind, &handler.EnqueueRequestForObject{}, changed),
			watch.OnPolicyChange(mgr, a.engine.Policy, kind),
		}
		if kind == cluster.WorkflowKind {
			sources = append(sources, watch.OnChange(mgr, kind, nodesInterval, a.live.NodesVersion))
		}
		if i := slices.Index(cluster.InstanceKinds, kind); i >= 0 {
			sources = append(sources, watch.WhenServed(mgr, cluster.TemplateKinds[i], instancesOf(watch.NewInstances(mgr, kind)), changed))
		}
		b := builder.ControllerManagedBy(mgr).Named(strings.ToLower(kind.Kind) + "-audit")
		for _, s := range sources {
			b.WatchesRawSource(watch.Once(mgr, hasReports, s.Start))
		}
		errs = append(errs, b.Complete(&reconciler{
			auditor: a, cache: mgr.GetCache(), kind: kind, interval: cmp.Or(interval, defaultInterval), counted: map[client.ObjectKey][]engine.Ruling{},
		}))
	}
	return errors.Join(errs...)
}

func instancesOf(instances *watch.Instances) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, template client.Object) (requests []reconcile.Request) {
		users, _ := instances.Of(ctx, template.GetName()) // the interval makes up for a failure
		for i := range users {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&users[i])})
		}
		return requests
	})
}

type reconciler struct {
	auditor  *Auditor
	cache    client.Reader
	kind     schema.GroupVersionKind
	interval time.Duration
	// counted is what each object adds to the gauge. Only the one worker uses it.
	counted map[client.ObjectKey][]engine.Ruling
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	subject := cluster.NewObject(r.kind)
	err := r.cache.Get(ctx, req.NamespacedName, subject)
	if apierrors.IsNotFound(err) {
		r.count(req.NamespacedName, nil)
		subject.SetNamespace(req.Namespace)
		subject.SetName(req.Name)
		return watch.RetryConflict(writeReport(ctx, r.auditor.live.Client(), subject, nil))
	} else if err != nil {
		return reconcile.Result{}, err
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
