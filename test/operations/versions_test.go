package operations

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// queueCRD stands in for one of Kueue's, and serves one of two versions.
func queueCRD(t T, kind, scope, served string) map[string]any {
	plural := strings.ToLower(kind) + "s"
	crd := Object(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.kueue.x-k8s.io},
  spec: {group: kueue.x-k8s.io, scope: %s, names: {kind: %s, plural: %[1]s}}}`, plural, scope, kind))
	for i, version := range []string{"v1beta1", "v1beta2"} {
		Edit(t, crd, fmt.Sprintf("spec.versions[%d]: {name: %s, served: %t, storage: %[3]t, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}",
			i, version, version == served))
	}
	return crd
}

func TestAQueuedRunPassesWhileKueueChangesItsVersion(t *testing.T) {
	env.Launch(t, service(env), "--cert-source=self-signed").Ready(t)
	NoError(t, env.WaitEnforcing(t.Context()))
	u := env.User(t)
	serve := func(version string) {
		for kind, scope := range map[string]string{"LocalQueue": "Namespaced", "ClusterQueue": "Cluster"} {
			u.Applies(queueCRD(t, kind, scope, version)).OK()
		}
		harness.Eventually(t, "only "+version+" is served", func() bool {
			group, _ := u.Kubectl(nil, "get", "--raw", "/apis/kueue.x-k8s.io")
			resources, _ := u.Kubectl(nil, "get", "--raw", "/apis/kueue.x-k8s.io/"+version)
			return strings.Count(group, `"groupVersion"`) == 2 && strings.Contains(resources, "localqueues") && strings.Contains(resources, "clusterqueues")
		})
	}
	serve("v1beta1")
	defer u.MustKubectl(nil, "delete", "crd", "localqueues.kueue.x-k8s.io", "clusterqueues.kueue.x-k8s.io")
	u.MustKubectl(Object(t, "{apiVersion: kueue.x-k8s.io/v1beta1, kind: ClusterQueue, metadata: {name: all}, spec: {namespaceSelector: {}}}"), "create", "-f", "-")
	u.MustKubectl(Object(t, "{apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: all}}"), "create", "-f", "-")
	inQueue := func(name string) map[string]any {
		return Workflow(t, harness.On("aws"), "$job.workloadMetadata.labels[kueue.x-k8s.io/queue-name]: "+name)
	}
	u.Tries(inQueue("team")).Has()

	serve("v1beta2")
	u.Tries(inQueue("team")).Has()
	u.Tries(inQueue("teem")).Says(`no LocalQueue "teem"`, `did you mean "team"?`)
}

func TestDevicesAreReadInDRAsBetaVersions(t *testing.T) {
	NoError(t, harness.Make("bin/older/kube-apiserver"))
	e := ownCluster(t, "default")
	apiServer := e.Env.ControlPlane.GetAPIServer()
	NoError(t, apiServer.Stop())
	apiServer.Path = Root("bin", "older", "kube-apiserver")
	apiServer.Configure().Set("feature-gates", "DynamicResourceAllocation=true").Set("runtime-config", "resource.k8s.io/v1beta1=true")
	NoError(t, apiServer.Start())

	u := e.User(t)
	NoError(t, e.AddPool(context.Background(), sandbox.Pool{Name: "dra", Platform: "aws", Architecture: "h100", Nodes: 1}))
	slice := Object(t, `{apiVersion: resource.k8s.io/v1beta1, kind: ResourceSlice, metadata: {name: dra-0},
  spec: {driver: gpu.nvidia.com, nodeName: dra-0, pool: {name: dra-0, generation: 1, resourceSliceCount: 1}}}`)
	for i := range 8 {
		Edit(t, slice, fmt.Sprintf("spec.devices[%d]: {name: gpu-%[1]d, basic: {attributes: {type: {string: gpu}, productName: {string: NVIDIA H100 80GB HBM3}}}}", i))
	}
	class := Object(t, `{apiVersion: resource.k8s.io/v1beta1, kind: DeviceClass, metadata: {name: gpu.nvidia.com},
  spec: {selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].type == 'gpu'"}}]}}`)
	for _, object := range []map[string]any{slice, class} {
		u.MustKubectl(object, "create", "-f", "-")
	}
	claiming := func(gpus int) map[string]any {
		return Workflow(t, harness.On("dra"), "$pod.resourceClaims: [{name: gpus, resourceClaimTemplateName: gpus}]", fmt.Sprintf(`spec.dependencies[1]: {
  apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaimTemplate, metadata: {name: gpus},
  spec: {spec: {devices: {requests: [{name: gpu, deviceClassName: gpu.nvidia.com, count: %d}]}}}}`, gpus))
	}
	e.LaunchCommand(t, exec.Command(env.Binary(t)), service(e), "--cert-source=self-signed").Ready(t)
	NoError(t, e.WaitEnforcing(t.Context()))
	u.Tries(claiming(8)).Has()
	u.Tries(claiming(9)).Has("fit.gpus spec.dependencies[1].spec.spec.devices.requests[0]").Says("the target nodes have 8;")

	listed := u.MustKubectl(nil, "get", "nodes,resourceslices", "--output=yaml")
	for _, nodesFile := range []string{u.NodesFile(), listed} {
		stdout, _, _ := u.Gantry(claiming(9), "check", "--nodes-file", Write(t, nodesFile), "-")
		Contains(t, stdout, "the target nodes have 8;")
	}
}
