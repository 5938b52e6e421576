// Package preflight tests pre-flight against Kubeflow Trainer's own CRDs and webhooks.
package preflight

import (
	"os"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/test/internal/stack"
)

var env *harness.Env

func TestMain(m *testing.M) {
	var err error
	env, err = stack.StartTrainerWebhooks()
	os.Exit(env.Run(m, err))
}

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
