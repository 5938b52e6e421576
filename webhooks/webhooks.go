// Package webhooks serves Gantry's admission webhooks from a controller-runtime manager.
package webhooks

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gantry-admission/gantry/internal/server/admission"
)

// Options configures the webhooks.
type Options struct {
	// PolicyFile is reloaded when it changes. Without one the defaults hold.
	PolicyFile string
	// Observe turns every denial into a warning that says so, and resolves no new Workflow in place.
	Observe bool
	// Timeout is the timeoutSeconds of the webhook configurations, and ten seconds if
	// zero. A request that allows less is refused if its checks do not end in time.
	Timeout time.Duration
	// SettleTime is how long no GitOps account must have written before what a sync
	// was spared is judged again. It is fifteen seconds if zero.
	SettleTime time.Duration
	// Namespace, if set, is that of an install, whose ConfigMaps keep the last good policy and the counts of refusals.
	Namespace string
}

// Setup registers /mutate-workflow, /validate-workflow, /validate-catalog, /validate-run,
// /validate-workload and /validate-policy with the manager's webhook server, and a readiness check that passes once the
// node cache is in sync. The webhooks run watches of their own, so the manager
// needs no scheme or cache options for them, and its cache is left alone.
//
// It does not check who calls, and its answers tell of any namespace. Have the
// manager's server ask for the API server's client certificate.
func Setup(mgr manager.Manager, opts Options) error {
	_, err := admission.Setup(context.Background(), mgr, admission.Options(opts))
	return err
}
