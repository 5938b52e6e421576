package webhooks_test

import (
	"crypto/tls"
	"log"

	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/gantry-admission/gantry/certs"
	"github.com/gantry-admission/gantry/webhooks"
)

// This serves Gantry's webhooks from a manager of your own.
func ExampleSetup() {
	certificate, err := certs.NewProvider(certs.Options{Source: certs.SelfSigned})
	if err != nil {
		log.Fatal(err)
	}
	server := webhook.NewServer(webhook.Options{TLSOpts: []func(*tls.Config){certificate.ConfigureTLS}})
	mgr, err := manager.New(config.GetConfigOrDie(), manager.Options{WebhookServer: server})
	if err != nil {
		log.Fatal(err)
	}
	if err := certificate.SetupWithManager(mgr); err != nil {
		log.Fatal(err)
	}
	if err := webhooks.Setup(mgr, webhooks.Options{}); err != nil {
		log.Fatal(err)
	}
	log.Println(mgr.Start(signals.SetupSignalHandler()))
}
