// Command trainer serves Kubeflow Trainer's own admission webhooks for Gantry's
// tests. It is a module of its own, because Trainer needs an older k8s.io than Gantry.
package main

import (
	"errors"
	"flag"
	"log"

	"github.com/go-logr/logr"
	configapi "github.com/kubeflow/trainer/v2/pkg/apis/config/v1alpha1"
	trainer "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/runtime/core"
	"github.com/kubeflow/trainer/v2/pkg/webhooks"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	port := flag.Int("port", 0, "loopback port of the webhooks")
	certDir := flag.String("cert-dir", "", "directory of tls.crt and tls.key")
	flag.Parse() // controller-runtime adds --kubeconfig
	ctrl.SetLogger(logr.Discard())

	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), trainer.AddToScheme(scheme)); err != nil {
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
	runtimes, err := core.New(ctx, mgr.GetClient(), mgr.GetFieldIndexer(), &configapi.Configuration{})
	if err != nil {
		return err
	}
	if _, err := webhooks.Setup(mgr, runtimes); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
