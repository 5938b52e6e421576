// Package manager starts the programs of this module, which run other projects'
// own controllers and webhooks for Gantry's tests. It is a module of its own,
// because they need an older k8s.io than Gantry.
package manager

import (
	"context"
	"flag"
	"log"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Main runs what setup adds to a manager, which listens only on loopback.
func Main(kinds runtime.SchemeBuilder, setup func(context.Context, ctrl.Manager) error) {
	if err := run(kinds, setup); err != nil {
		log.Fatal(err)
	}
}

func run(kinds runtime.SchemeBuilder, setup func(context.Context, ctrl.Manager) error) error {
	port := flag.Int("port", 0, "loopback port of the webhooks")
	certDir := flag.String("cert-dir", "", "directory of tls.crt and tls.key")
	flag.Parse() // controller-runtime adds --kubeconfig
	ctrl.SetLogger(textlogger.NewLogger(textlogger.NewConfig()))

	scheme := runtime.NewScheme()
	kinds.Register(clientgoscheme.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:        scheme,
		Metrics:       metricsserver.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: *port, CertDir: *certDir}),
	})
	if err != nil {
		return err
	}
	ctx := ctrl.SetupSignalHandler()
	if err := setup(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
