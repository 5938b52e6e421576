// Package preflight tests pre-flight against Kubeflow Trainer's own CRDs and webhooks.
package preflight

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var env *harness.Env

func TestMain(m *testing.M) {
	ctx, stop := context.WithCancel(context.Background())
	source := harness.ModuleDir(Root("test", "stack"), "github.com/kubeflow/trainer/v2")
	crds := harness.WithCRDs(harness.StandIns(), filepath.Join(source, "manifests/base/crds/trainer.*.yaml"))

	var trainer *exec.Cmd
	hooks := envtest.WebhookInstallOptions{Paths: []string{filepath.Join(source, "manifests/base/webhook/manifests.yaml")}, LocalServingHost: "127.0.0.1"}
	code := harness.Main(m, &env, crds, func(e *harness.Env) error {
		binary := filepath.Join(e.Dir, "trainer")
		build := exec.CommandContext(ctx, "go", "build", "-C", Root("test", "stack"), "-o", binary, "./trainer")
		build.Stderr = os.Stderr
		if err := errors.Join(build.Run(), hooks.Install(e.Config)); err != nil {
			return err
		}
		port := strconv.Itoa(hooks.LocalServingPort)
		trainer = exec.CommandContext(ctx, binary, "--webhooks-only", "--kubeconfig", e.Kubeconfig, "--port", port, "--cert-dir", hooks.LocalServingCertDir)
		trainer.Stderr = &e.Log
		return errors.Join(trainer.Start(), wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
			return err == nil && connection.Close() == nil, nil
		}))
	})
	stop()
	if trainer != nil {
		_ = trainer.Wait() // it was killed
	}
	_ = hooks.Cleanup()
	os.Exit(code)
}

// pending is the warning of every Workflow that brings its own runtime.
const pending = "preflight.runtime-pending $trainJob.runtimeRef.name (advisory)"

func workflow(t T, edits ...string) map[string]any {
	return Edit(t, Workflow(t, harness.On("aws")), edits...)
}

// user is a harness.User whose namespace must end up with nothing that pre-flight made.
func user(t *testing.T, labels ...string) *harness.User {
	u := env.User(t, labels...)
	t.Cleanup(func() {
		const kinds = "configmaps,pvc,podtemplates,resourceclaimtemplates,computedomains,trainingruntimes,trainjobs,jobs.nvcre.nvidia.com"
		Equal(t, "objects made by pre-flight", "", u.MustKubectl(nil, "get", kinds, "--selector", "nvcre.nvidia.com/workflow", "-o", "name"))
		Equal(t, "pod templates", "", u.MustKubectl(nil, "get", "podtemplates", "-o", "name"))
	})
	return u
}
