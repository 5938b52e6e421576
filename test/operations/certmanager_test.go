package operations

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	"github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// runCertManager runs cert-manager's own controllers and CA injector until the test ends.
func runCertManager(t *testing.T, e *harness.Env) {
	ctx := t.Context()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	factory, err := controller.NewContextFactory(ctx, controller.ContextOptions{Kubeconfig: e.Kubeconfig})
	NoError(t, err)
	for _, name := range []string{
		issuers.ControllerName, trigger.ControllerName, keymanager.ControllerName, requestmanager.ControllerName, issuing.ControllerName,
		readiness.ControllerName, approver.ControllerName, selfsigned.CRControllerName, ca.CRControllerName,
	} {
		c, err := controller.Known()[name](factory)
		NoError(t, err)
		running.Go(func() { _ = c.Run(1, ctx) }) // a controller that fails shows as a certificate that never comes
	}
	shared, err := factory.Build()
	NoError(t, err)
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())

	scheme := cluster.Scheme()
	NoError(t, cmapi.AddToScheme(scheme))
	mgr, err := manager.New(rest.AddUserAgent(rest.CopyConfig(e.Config), "cainjector"), manager.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	NoError(t, errors.Join(err, cainjector.RegisterAllInjectors(ctx, mgr, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor:        map[string]bool{cainjector.MutatingWebhookConfigurationName: true, cainjector.ValidatingWebhookConfigurationName: true},
	})))
	running.Go(func() { _ = mgr.Start(ctx) })
}

// This test has a control plane of its own, with the other overlay's permissions.
func TestCertManagerIssuesAndRenewsTheCertificate(t *testing.T) {
	crds := filepath.Join(harness.ModuleDir(Root(), "github.com/cert-manager/cert-manager"), "deploy", "crds", "*.yaml")
	e, err := harness.Start(harness.WithCRDs(harness.StandIns(), crds), "certmanager")
	t.Cleanup(func() { NoError(t, e.Close()) })
	NoError(t, err)
	runCertManager(t, e)

	waiting := e.Launch(t, service(e), "--cert-source=cert-manager", "--issuer=gone")
	harness.Eventually(t, "the reason is logged", func() bool {
		return strings.Contains(waiting.Log.String(), "gantry-serving is not Ready: DoesNotExist")
	})
	Equal(t, "it is ready", false, isReady(waiting))
	NoError(t, waiting.Terminate())

	p := e.Launch(t, service(e), "--cert-source=cert-manager").Ready(t)
	NoError(t, e.WaitEnforcing(context.Background()))
	first, u := served(p.Webhook), operator(t, e)
	Equal(t, "the issuer", "gantry-ca", first.Issuer.CommonName)

	u.Deletes(Object(t, servingSecret)).OK()
	harness.Eventually(t, "a renewed certificate is served", func() bool {
		u.Tries(Template(t)).Has()
		return !served(p.Webhook).Equal(first)
	})
	u.Tries(Template(t)).Has()
}
