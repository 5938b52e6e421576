package admission

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/parallel"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// What a GitOps account was spared is judged again once its sync has settled. Flux and
// Argo CD show no warnings, so a fault that is still there gets an Event and a metric.

const (
	// DefaultSettleTime is how long no GitOps account must have written for a sync to count as settled.
	DefaultSettleTime = 15 * time.Second
	// maxWaits bounds the wait, in units of that time, on a cluster where some sync is always running.
	maxWaits = 4
	// maxInterval is the longest time between two looks at a fault.
	maxInterval = 5 * time.Minute
	// repeatEvent is half of the time for which an API server keeps an Event.
	repeatEvent = 30 * time.Minute
	judgeTime   = 30 * time.Second
	maxFollowed = 10_000
)

// syncWatcher follows the objects that this replica has spared. A nil one does nothing.
type syncWatcher struct {
	live *cluster.Live
	// thorough makes dry-runs, and quick does not.
	thorough, quick *engine.Engine
	events          *eventRecorder
	log             logr.Logger
	quiet           time.Duration
	queue           workqueue.TypedDelayingInterface[objectKey]

	mutex     sync.Mutex
	lastWrite time.Time
	followed  map[objectKey]*sparedObject
}

// objectKey is an object without its UID, since a create has none that is sure to be stored.
type objectKey = corev1.ObjectReference

// syncWrite is one that a GitOps account has made.
type syncWrite struct {
	request string
	at      time.Time
}

// sparedObject is an object from when it is spared until it is sound or gone.
type sparedObject struct {
	last syncWrite
	// Only the worker uses the rest.
	faults     []engine.Ruling
	reportedAt time.Time
}

// newSyncWatcher takes the time after which a sync counts as settled.
func newSyncWatcher(live *cluster.Live, current func() *policy.Policy, recorder *eventRecorder, quiet time.Duration, log logr.Logger) *syncWatcher {
	for _, rule := range adapters.Rules() {
		if rule.Default == finding.DenyOrdered {
			telemetry.SettledFindings.WithLabelValues(string(rule.ID))
		}
	}
	images := registry.ForBulk()
	return &syncWatcher{
		thorough: adapters.NewEngine(live, images, current), quick: adapters.NewEngine(cluster.WithoutDryRuns{Live: live}, images, current),
		live: live, events: recorder, log: log, quiet: quiet,
		queue: workqueue.NewTypedDelayingQueue[objectKey](), followed: map[objectKey]*sparedObject{},
	}
}

// Admitted hears of each write by a GitOps account, said as "CREATE by flux". It never waits.
func (j *syncWatcher) Admitted(object corev1.ObjectReference, request string, isSpared bool) {
	if j == nil {
		return
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.lastWrite = time.Now()
	object.UID = ""
	if isSpared || j.followed[object] != nil {
		j.follow(object, syncWrite{request: request, at: j.lastWrite})
	}
}

// follow needs the mutex.
func (j *syncWatcher) follow(object objectKey, cause syncWrite) {
	if j.followed[object] == nil && len(j.followed) >= maxFollowed {
		j.log.Info("Too many objects have faults to follow another", "kind", object.Kind, "namespace", object.Namespace, "name", object.Name)
		return
	}
	if j.followed[object] == nil {
		j.followed[object] = &sparedObject{}
	}
	j.followed[object].last = cause
	j.queue.AddAfter(object, time.Until(cause.at.Add(j.quiet)))
}

// NeedLeaderElection is false, since only the replica that was asked knows what it has spared.
func (*syncWatcher) NeedLeaderElection() bool { return false }

// Start works until the context ends.
func (j *syncWatcher) Start(ctx context.Context) error {
	context.AfterFunc(ctx, j.queue.ShutDown)
	for {
		object, isOver := j.queue.Get()
		if isOver {
			break
		}
		if cause := parallel.Catch(func() { j.look(ctx, object) }); cause != nil {
			j.log.Error(nil, "Panic", "type", cause.Type, "stack", cause.Stack)
		}
		j.queue.Done(object)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, f := range j.followed {
		f.count(nil)
	}
	return nil
}

func (j *syncWatcher) look(ctx context.Context, object objectKey) {
	f, cause, wait := j.state(object)
	if f == nil {
		return
	}
	if wait > 0 {
		j.queue.AddAfter(object, wait)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, judgeTime)
	defer cancel()
	stored, faults, err := j.judge(ctx, object, cause, f.faults)
	if err == nil {
		j.report(f, stored, cause.request, faults)
	}
	if err != nil || len(faults) > 0 {
		// A fault that has lasted is likely to last, so the looks grow rarer.
		j.queue.AddAfter(object, min(max(time.Since(cause.at)/2, j.quiet), maxInterval))
		return
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if f.last == cause {
		delete(j.followed, object)
	}
}

// state also returns how long the sync still needs to settle.
func (j *syncWatcher) state(object objectKey) (_ *sparedObject, _ syncWrite, wait time.Duration) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	f := j.followed[object]
	if f == nil {
		return nil, syncWrite{}, 0
	}
	wait = min(time.Until(j.lastWrite.Add(j.quiet)), time.Until(f.last.at.Add(maxWaits*j.quiet)))
	return f, f.last, wait
}

// judge returns what would deny the stored object today. It has no faults if it is gone.
func (j *syncWatcher) judge(ctx context.Context, object objectKey, cause syncWrite, known []engine.Ruling) (corev1.ObjectReference, []engine.Ruling, error) {
	fields, err := j.live.Get(ctx, object.GroupVersionKind().GroupKind(), object.Namespace, object.Name)
	stored := unstructured.Unstructured{Object: fields}
	switch {
	case apierrors.IsNotFound(err), errors.Is(err, answer.ErrNoKind), stored.GetDeletionTimestamp() != nil:
		return object, nil, nil
	case err != nil:
		return object, nil, err
	}
	if err := j.followInstances(ctx, object, cause); err != nil {
		return object, nil, err
	}
	object.UID = stored.GetUID()
	// To see that a fault is still there seldom takes a dry-run.
	if len(known) > 0 {
		if again, err := faultsOf(ctx, j.quick, fields); err == nil && slices.Equal(again, known) {
			return object, known, nil
		}
	}
	faults, err := faultsOf(ctx, j.thorough, fields)
	return object, faults, err
}

func faultsOf(ctx context.Context, e *engine.Engine, stored map[string]any) ([]engine.Ruling, error) {
	verdict, err := e.Audit(ctx, stored)
	isDoubt := func(r engine.Ruling) bool { return r.Rule == finding.PreflightUnverified }
	return slices.DeleteFunc(verdict.Denials(), isDoubt), errors.Join(err, ctx.Err())
}

// followInstances is for a template, whose update is spared what it breaks in those.
func (j *syncWatcher) followInstances(ctx context.Context, template objectKey, cause syncWrite) error {
	instances, isTemplate := adapters.InstancesOf(template.Kind)
	if !isTemplate {
		return nil
	}
	names, err := j.live.InstanceNames(ctx, template.Kind, template.Name)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, name := range names {
		instance := objectKey{APIVersion: instances.GroupVersion().String(), Kind: instances.Kind, Namespace: name.Namespace, Name: name.Name}
		if j.followed[instance] == nil {
			j.follow(instance, syncWrite{request: cause.request + " of its template", at: cause.at})
		}
	}
	return err
}

func (j *syncWatcher) report(f *sparedObject, object corev1.ObjectReference, request string, faults []engine.Ruling) {
	if len(faults) > 0 && (!slices.Equal(faults, f.faults) || time.Since(f.reportedAt) > repeatEvent) {
		j.events.WouldDeny(&object, request+", and still so after its sync", faults)
		f.reportedAt = time.Now()
	}
	f.count(faults)
}

func (f *sparedObject) count(faults []engine.Ruling) {
	for _, fault := range faults {
		telemetry.SettledFindings.WithLabelValues(string(fault.Rule)).Inc()
	}
	for _, fault := range f.faults {
		telemetry.SettledFindings.WithLabelValues(string(fault.Rule)).Dec()
	}
	f.faults = faults
}
