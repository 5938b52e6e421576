// Package webhooks serves Gantry's admission webhooks from a controller-runtime
// manager. It only carries requests to the engine and answers back; no rule lives here.
package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
)

// Options configures the webhooks.
type Options struct {
	// PolicyFile is reloaded when it changes. Without one the defaults hold.
	PolicyFile string
	// Observe turns every denial into a warning, and resolves no new Workflow in place.
	Observe bool
}

// Setup registers /mutate-workflow, /validate-workflow and /validate-catalog
// with the manager's webhook server, and a readiness check that passes once the
// node cache is in sync.
func Setup(mgr manager.Manager, opts Options) error {
	log := mgr.GetLogger().WithName("admission")
	policyFile, err := policy.Open(opts.PolicyFile, opts.Observe, log.WithName("policy"))
	if err != nil {
		return fmt.Errorf("reading the policy: %w", err)
	}
	live, err := cluster.NewLive(mgr.GetConfig(), mgr.GetCache())
	if err != nil {
		return err
	}
	for path, handler := range handlers(&engine.Engine{Cluster: live, Policy: policyFile.Current}, log) {
		mgr.GetWebhookServer().Register(path, handler)
	}
	warm := &warmer{live: live}
	return errors.Join(mgr.Add(policyFile), mgr.Add(warm), mgr.AddReadyzCheck("caches", warm.check))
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

func (w *warmer) check(*http.Request) error {
	if why := w.why.Load(); why != nil {
		return *why
	}
	return errors.New("the caches have not started")
}
