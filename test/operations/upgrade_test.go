package operations

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func ownCluster(t *testing.T, overlay string) *harness.Env {
	e, err := harness.Start(harness.StandIns(), overlay)
	t.Cleanup(func() { NoError(t, e.Close()) })
	NoError(t, err)
	return e
}

func install(t *testing.T, e *harness.Env, folder string) {
	objects, err := sandbox.Build(filesys.MakeFsOnDisk(), folder)
	NoError(t, err)
	NoError(t, e.InstallObjects(t.Context(), objects, servicePort(t, e)))
}

func TestAnUpgradeFromTheLastReleaseFailsNoRequest(t *testing.T) {
	work := t.TempDir()
	NoError(t, exec.CommandContext(t.Context(), Root("hack", "release.sh"), work).Run())
	released, binary := filepath.Join(work, "release"), filepath.Join(work, "webhook")
	goCommand(t, released, nil, "build", "-o", binary, "./cmd/webhook")

	e := ownCluster(t, "default")
	operator(t, e).MustKubectl(nil, "delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "gantry")
	install(t, e, filepath.Join(released, "config", "default"))
	service, current := startProxy(t, e), env.Binary(t)
	launch := func(binary string) *harness.Process {
		return e.LaunchCommand(t, exec.Command(binary), harness.Address(t), "--cert-source=self-signed", "--shutdown-delay=3s", "--leader-elect", "--audit")
	}
	replicas := []*harness.Process{launch(binary), launch(binary)}
	service.refresh(replicas[0].Ready(t), replicas[1].Ready(t))
	NoError(t, e.WaitEnforcing(t.Context()))

	sent, stop := keepApplying(t, e)
	defer stop()
	install(t, e, Root("config", "default"))
	var latest *harness.Process
	for _, old := range replicas {
		latest = launch(current).Ready(t)
		service.refresh(latest)
		before := sent.Load()
		NoError(t, old.Terminate())
		Equal(t, "requests went on meanwhile", true, sent.Load() > before)
	}
	harness.Eventually(t, "strangers are refused", func() bool { return refusesStrangers(t, latest.Webhook) })
	t.Logf("%d rounds of requests", sent.Load())
}

func TestAnOverlaysNamespaceMovesTheGuardAndTheFlowSchema(t *testing.T) {
	work := t.TempDir()
	NoError(t, os.CopyFS(filepath.Join(work, "config"), os.DirFS(Root("config"))))
	NoError(t, os.WriteFile(filepath.Join(work, "kustomization.yaml"), []byte("{namespace: moved, resources: [config/trainer]}"), 0o600))
	e := ownCluster(t, "trainer")
	install(t, e, work)
	u := e.User(t)
	u.Reads(Object(t, "{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: gantry}}")).Is("spec.rules[0].subjects[0].serviceAccount.namespace",
		"moved")
	Contains(t, u.MustKubectl(nil, "get", "validatingwebhookconfiguration", "gantry", "--output=yaml"), "kubernetes.io/metadata.name: moved")

	var err error
	e.Gantry.Config, err = e.GantryConfig(t.Context(), "moved")
	NoError(t, err)
	asGantry, err := client.New(e.Gantry.Config, client.Options{})
	NoError(t, err)
	configMap := Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: c-}}")
	harness.Eventually(t, "a real write is refused", func() bool {
		return strings.Contains(fmt.Sprint(asGantry.Create(t.Context(), u.Own(configMap))), "may only dry-run")
	})
	u.As("system:serviceaccount:other:gantry").Creates(configMap).OK()

	e.LaunchCommand(t, exec.Command(env.Binary(t)), service(e), "--cert-source=self-signed", "--namespace=moved").Ready(t)
	NoError(t, e.WaitEnforcing(t.Context()))
	u.Tries(Workflow(t, harness.On("aws"))).Has()
}
