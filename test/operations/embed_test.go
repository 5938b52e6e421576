package operations

import (
	"crypto/tls"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/gantry-admission/gantry/certs"
	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/webhooks"
)

func TestAnotherProgramsManagerCanServeTheWebhooks(t *testing.T) {
	certificate, err := certs.NewProvider(certs.Options{Source: certs.SelfSigned})
	NoError(t, err)
	// Its own cache has no node at all.
	noNodes := map[client.Object]cache.ByObject{&corev1.Node{}: {Label: labels.SelectorFromSet(labels.Set{"no": "node"})}}
	health := harness.Address(t)
	mgr, err := manager.New(env.Gantry.Config, manager.Options{
		Cache:                  cache.Options{ByObject: noNodes},
		WebhookServer:          webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: servicePort(t, env), TLSOpts: []func(*tls.Config){certificate.ConfigureTLS}}),
		HealthProbeBindAddress: health,
		Metrics:                metricsserver.Options{BindAddress: "0"},
	})
	NoError(t, err)
	NoError(t, errors.Join(certificate.SetupWithManager(mgr), webhooks.Setup(mgr, webhooks.Options{})))

	ended := make(chan error)
	go func() { ended <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { NoError(t, <-ended) })
	NoError(t, sandbox.WaitReady(t.Context(), health))
	NoError(t, env.WaitEnforcing(t.Context()))

	env.User(t).Tries(Workflow(t, harness.On("aws"))).Has().Is("metadata.annotations[nvcrectl.nvidia.com/detected-platform]", "aws")
}
