// Package admission carries reviews to the engine and answers back. No rule lives here.
package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	"github.com/gantry-admission/gantry/internal/server/refusals"
)

// Options are those of the public package webhooks, which describes them.
type Options struct {
	PolicyFile string
	Observe    bool
	Timeout    time.Duration
	SettleTime time.Duration
	Namespace  string
}

// Shared is what the background controllers share with the webhooks.
type Shared struct {
	Cluster *cluster.Live
	Policy  func() *policy.Policy
}

// Setup adds the webhooks to a manager.
func Setup(ctx context.Context, mgr manager.Manager, opts Options) (Shared, error) {
	log := mgr.GetLogger().WithName("admission")
	core, err := corev1client.NewForConfig(mgr.GetConfig())
	if err != nil {
		return Shared{}, fmt.Errorf("connecting to the cluster: %w", err)
	}
	told := witnesses{events: newEventRecorder(core)}
	var backup policyfile.Backup
	var errs []error
	if opts.Namespace != "" {
		backup = policyBackup{configMaps: core.ConfigMaps(opts.Namespace), file: opts.PolicyFile}
		told.ledger = &refusals.Ledger{ConfigMaps: core.ConfigMaps(opts.Namespace), Log: log}
		errs = append(errs, mgr.Add(told.ledger))
	}
	policyFile, err := policyfile.Watch(ctx, opts.PolicyFile, adapters.Terms(), backup, log.WithName("policy"))
	if err != nil {
		return Shared{}, fmt.Errorf("reading the policy: %w", err)
	}
	live, err := cluster.NewWatched(mgr.GetConfig())
	if err != nil {
		return Shared{}, err
	}
	e := adapters.NewEngine(live, registry.ForAdmission(), policyFile.Current)
	e.WarnsOfUnchecked = true
	e.Observes = func(p *policy.Policy, namespace string) bool { return opts.Observe || !p.Enforces(namespace) }
	told.syncs = newSyncWatcher(live, policyFile.Current, told.events, cmp.Or(opts.SettleTime, DefaultSettleTime), log.WithName("settle"))

	for path, handler := range handlers(e, told, cmp.Or(opts.Timeout, DefaultTimeout), log) {
		register(mgr, path, handler)
	}
	register(mgr, PolicyPath, &ctrladmission.Webhook{Handler: ctrladmission.HandlerFunc(reviewPolicy)})
	warm := &warmer{live: live}
	errs = append(errs, mgr.Add(policyFile), mgr.Add(live), mgr.Add(told.events), mgr.Add(told.syncs), mgr.Add(warm), mgr.AddReadyzCheck("caches", warm.check))
	return Shared{Cluster: live, Policy: policyFile.Current}, errors.Join(errs...)
}

// register answers below the path too, since a server that checks no secret may stand in for one that has written some.
func register(mgr manager.Manager, path string, handler http.Handler) {
	mgr.GetWebhookServer().Register(path, handler)
	mgr.GetWebhookServer().Register(path+"/", handler)
}

// warmer fills the caches before the first request.
type warmer struct {
	live *cluster.Live
	why  atomic.Pointer[error]
}

func (w *warmer) Start(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := w.live.Warm(ctx)
		w.why.Store(&err)
		return err == nil, nil
	}) // it fails only when the server stops
	return nil
}

func (*warmer) NeedLeaderElection() bool { return false }

func (w *warmer) check(r *http.Request) error {
	why := w.why.Load()
	switch {
	case why == nil:
		return errors.New("the caches have not started")
	case *why != nil:
		return *why
	}
	return w.live.CheckNodeWatch(r.Context())
}
