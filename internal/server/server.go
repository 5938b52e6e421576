// Package server puts the webhook server together. The webhook command, the
// sandbox and the tests all run this one.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/gantry-admission/gantry/certs"
	"github.com/gantry-admission/gantry/internal/server/admission"
	"github.com/gantry-admission/gantry/internal/server/callers"
	"github.com/gantry-admission/gantry/internal/server/controllers"
)

// Options are the flags of the webhook command.
type Options struct {
	Webhooks admission.Options
	Certs    certs.Options

	// SecretPaths is implied by a certificate source other than files.
	SecretPaths bool

	WebhookAddress, HealthAddress, MetricsAddress string
	// ShutdownDelay is how long to go on serving after the context ends.
	ShutdownDelay time.Duration

	Audit, CatalogStatus, LeaderElect bool
	// AuditInterval is how often the audit looks again at what has not changed.
	AuditInterval time.Duration
}

// Run serves until the context ends, and then for the shutdown delay.
func Run(ctx context.Context, restConfig *rest.Config, opts Options, log logr.Logger) error {
	if err := checkAddress(opts.WebhookAddress); err != nil {
		return err
	}
	certificate, err := certs.NewProvider(opts.Certs)
	if err != nil {
		return err
	}
	listener := newListener(opts.WebhookAddress)
	certificate.ConfigureTLS(listener.tls)
	server := &drainingServer{Server: listener}
	traces, err := newTracing(ctx)
	if err != nil {
		return err
	}
	if traces != nil {
		defer traces.flush(log)
		restConfig = traces.traceCalls(restConfig)
		server.Server = tracedServer{Server: listener, tracing: traces}
	}
	mgr, err := manager.New(restConfig, manager.Options{
		Logger:                 log,
		BaseContext:            func() context.Context { return logr.NewContext(context.Background(), log) },
		WebhookServer:          server,
		HealthProbeBindAddress: opts.HealthAddress,
		Metrics:                metricsserver.Options{BindAddress: opts.MetricsAddress},
		Controller:             config.Controller{SkipNameValidation: ptr.To(true)},
	})
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	if err := certificate.SetupWithManager(mgr); err != nil {
		return err
	}
	listener.gate, err = setupGate(ctx, mgr, opts)
	if err != nil {
		return err
	}
	opts.Webhooks.Namespace = opts.Certs.Namespace
	shared, err := admission.Setup(ctx, mgr, opts.Webhooks)
	if err != nil {
		return err
	}
	err = errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhook", server.ready),
		setupControllers(mgr, shared, opts),
	)
	if err != nil {
		return err
	}
	return mgr.Start(server.outlive(ctx, opts.ShutdownDelay, log))
}

// setupGate returns nil for a server that has been started by hand, and answers at the documented paths.
func setupGate(ctx context.Context, mgr manager.Manager, opts Options) (*callers.Gate, error) {
	fillsBundles := cmp.Or(opts.Certs.Source, certs.Files) != certs.Files
	switch {
	case opts.SecretPaths || fillsBundles:
		return callers.Setup(ctx, mgr, callers.Options{Namespace: opts.Certs.Namespace, FillsBundles: fillsBundles})
	case opts.Certs.ClientCAFile != "":
		mgr.GetLogger().Info("Any client with a certificate from the client CAs may call the webhooks")
	default:
		mgr.GetLogger().Info("Anyone who reaches the port may call the webhooks, and learn of any namespace; pass " + callers.Flag + " or --client-ca-file")
	}
	return nil, nil
}

func setupControllers(mgr manager.Manager, shared admission.Shared, opts Options) error {
	if !opts.Audit && !opts.CatalogStatus {
		return nil
	}
	setup := func(mgr manager.Manager) (err error) {
		if opts.CatalogStatus {
			err = controllers.SetupCatalogStatus(mgr, shared.Cluster, shared.Policy)
		}
		if opts.Audit {
			err = errors.Join(err, controllers.SetupAudit(mgr, shared.Cluster, shared.Policy, opts.AuditInterval))
		}
		return err
	}
	if !opts.LeaderElect {
		return setup(mgr)
	}
	return whileLeading(mgr, opts.Certs.Namespace, setup)
}

func checkAddress(address string) error {
	_, digits, splitErr := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if splitErr != nil || portErr != nil || port == 0 {
		return fmt.Errorf("the webhook address %q must be [HOST]:PORT, such as :9443", address)
	}
	return nil
}
