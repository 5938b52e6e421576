// Package pools tests Gantry's word on nodes that are still to come, and holds it against Karpenter's own scheduler.
package pools

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var env *harness.Env

func TestMain(m *testing.M) {
	ofKarpenter := filepath.Join(harness.ModuleDir(Root("test", "stack"), "sigs.k8s.io/karpenter"), "pkg", "apis", "crds", "karpenter.sh_*.yaml")
	ofGKE := sandbox.FreeFormCRD(schema.GroupVersionKind{Group: "cloud.google.com", Version: "v1", Kind: "ComputeClass"}, apiextensionsv1.ClusterScoped)
	var err error
	env, err = harness.StartEmpty(harness.WithCRDs(slices.Concat(harness.StandIns(), sandbox.KueueCRDs(), []*apiextensionsv1.CustomResourceDefinition{ofGKE}), ofKarpenter), "workloads", sandbox.WithoutControllers)
	env.Gantry.Options.Webhooks.SettleTime = time.Second
	os.Exit(env.Run(m, err))
}

// user has the service account that a controller would have made.
func user(t *testing.T) *harness.User {
	u := env.User(t)
	u.Creates(Object(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")).OK()
	return u
}
