package preflight

import (
	"slices"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// Trainer 2.1 is told by its CRD, which has no runtimePatches.
func TestAKueueThatCannotResumeTheTrainJob(t *testing.T) {
	crds := slices.Concat(harness.StandIns(), sandbox.KueueCRDs())
	for _, crd := range crds {
		if crd.Spec.Names.Kind == "TrainJob" {
			spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
			delete(spec.Properties, "runtimePatches")
			spec.XPreserveUnknownFields = nil
			crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"] = spec
		}
	}
	older, err := harness.Start(crds, "trainer")
	t.Cleanup(func() { NoError(t, older.Close()) })
	NoError(t, err)
	NoError(t, older.StartGantry())

	const kueue = "{apiVersion: kueue.x-k8s.io/v1beta2, "
	u, ofKueue := older.User(t), older.User(t)
	ofKueue.Namespace = "kueue-system"
	for _, text := range []string{
		"{apiVersion: v1, kind: Namespace, metadata: {name: kueue-system}}",
		kueue + "kind: ResourceFlavor, metadata: {name: gpu}}",
		kueue + `kind: ClusterQueue, metadata: {name: shared}, spec: {namespaceSelector: {},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]}}`,
		kueue + "kind: LocalQueue, metadata: {name: main}, spec: {clusterQueue: shared}}",
	} {
		u.Creates(Object(t, text)).OK()
	}
	u.Creates(Runtime(t)).OK()
	manager := Object(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: kueue-controller-manager},
  spec: {selector: {matchLabels: {app: kueue}}, template: {metadata: {labels: {app: kueue}}, spec: {containers: [{name: manager}]}}}}`)
	run := TrainJob(t, "metadata.labels[kueue.x-k8s.io/queue-name]: main")

	ofKueue.Applies(Edit(t, manager, "spec.template.spec.containers[0].image: registry.k8s.io/kueue/kueue:v0.16.2")).OK()
	u.Tries(run).Has()
	ofKueue.Applies(Edit(t, manager, "spec.template.spec.containers[0].image: registry.k8s.io/kueue/kueue:v0.18.0")).OK()
	u.Tries(run).Says("Kueue 0.18.0", "runtimePatches", "[fit.queue]")
}
