// Package workloads tests the webhooks for Jobs, Deployments and the operators' kinds, with their real CRDs and no controller.
package workloads

import (
	"os"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
	"github.com/gantry-admission/gantry/test/internal/stack"
)

var env *harness.Env

func TestMain(m *testing.M) {
	var err error
	crds := stack.OperatorCRDs()
	if harness.IsKubernetes130() {
		dropVolumeClaimRules(crds)
	}
	env, err = harness.Start(crds, "workloads")
	os.Exit(env.Run(m, err))
}

// dropVolumeClaimRules takes the CEL out of JobSet's CRD that Kubernetes 1.30 cannot compile.
func dropVolumeClaimRules(crds []*apiextensionsv1.CustomResourceDefinition) {
	for _, crd := range crds {
		if crd.Spec.Names.Kind == "JobSet" {
			crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["volumeClaimPolicies"].Items.Schema.XValidations = nil
		}
	}
}

const (
	gpus    = "$workers.spec.containers[0].resources.limits[nvidia.com/gpu]"
	tooMany = gpus + ": 16"
	// noGPUs is a policy that every test's workload breaks.
	noGPUs = "custom: [{id: custom.no-gpus, expression: 'run.gpus == 0', message: no GPUs}]\n"
)

// onAWS returns a workload whose workers keep to the sandbox's 4 nodes of 8 H100s.
func onAWS(t T, kind string, workers int, edits ...string) map[string]any {
	return ShapeOf(kind).Workload(t, workers, append([]string{"$workers.spec.nodeSelector[" + sandbox.LabelPool + "]: aws"}, edits...)...)
}

// user has the service account that a controller would have made.
func user(t *testing.T) *harness.User {
	u := env.User(t)
	u.Creates(Object(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")).OK()
	return u
}
