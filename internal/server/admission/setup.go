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
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
)

// Options are those of the public package webhooks, which describes them.
type Options struct {
	PolicyFile string
	Observe    bool
	Timeout    time.Duration
	SettleTime time.Duration
}

// Setup adds the webhooks to a manager. It returns their view of the cluster, for the background controllers to share.
func Setup(mgr manager.Manager, opts Options) (*cluster.Live, error) {
	log := mgr.GetLogger().WithName("admission")
	policyFile, err := policyfile.Watch(opts.PolicyFile, adapters.Terms(), opts.Observe, log.WithName("policy"))
	if err != nil {
		return nil, fmt.Errorf("reading the policy: %w", err)
	}
	live, err := cluster.NewWatched(mgr.GetConfig())
	if err != nil {
		return nil, err
	}
	e := adapters.NewEngine(live, registry.ForAdmission(), policyFile.Current)
	e.WarnsOfUnchecked = true
	recorder, err := newEventRecorder(mgr.GetConfig())
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	syncs := newSyncWatcher(live, policyFile.Current, recorder, cmp.Or(opts.SettleTime, DefaultSettleTime), log.WithName("settle"))
	for path, handler := range handlers(e, witnesses{events: recorder, syncs: syncs}, cmp.Or(opts.Timeout, DefaultTimeout), log) {
		mgr.GetWebhookServer().Register(path, handler)
		mgr.GetWebhookServer().Register(path+"/", handler) // a server that checks no secret may stand in for one that has written some
	}
	warm := &warmer{live: live}
	return live, errors.Join(mgr.Add(policyFile), mgr.Add(live), mgr.Add(recorder), mgr.Add(syncs), mgr.Add(warm), mgr.AddReadyzCheck("caches", warm.check))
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
