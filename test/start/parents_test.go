package start

// The controllers of WorkloadRuns and Certifications cannot run here, so these hold Gantry's word to their documented failures.

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// verdict is Gantry's word on a WorkloadRun or a Certification, which the scene's edits change.
type verdict struct {
	scene
	// want are the findings, and says parts of their messages.
	want, says []string
	// onlyLive says that `gantry check` cannot tell it from files.
	onlyLive bool
	// offline, if set, is what `gantry check` finds, which does not see what admission adds.
	offline []string
}

func denied(places ...string) []string { return places }

func warned(places ...string) (advisory []string) {
	for _, place := range places {
		advisory = append(advisory, place+" (advisory)")
	}
	return advisory
}

func changed(edits ...string) scene { return scene{edits: edits} }

const (
	onPremises = "spec.providerID: ~"
	onGCP      = "spec.providerID: gce://project/us-central1-a/node"
	hasEFA     = `status.allocatable[vpc.amazonaws.com/efa]: "32"`
	taken      = "{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Workflow, metadata: {name: %s}, spec: {orchestration: {target: {nodeNames: [absent]}}, jobTemplate: {spec: {workload: {trainJob: {runtimeRef: {name: absent}, trainer: {numNodes: 1}}}}}, overrides: [{when: {platform: {equals: aws}}}]}}"
	inGang     = "spec.gangScheduler: {schedulerName: packing-scheduler, queue: research}"
)

var baseline = []string{"pod-security.kubernetes.io/enforce", "baseline"}

func product(name string, gpus int) []string {
	return []string{label("nvidia.com/gpu.product", "NVIDIA-"+name), allocatable("nvidia.com/gpu", fmt.Sprint(gpus))}
}

func manyLabels(count int) string {
	labels := make([]string, count)
	for i := range labels {
		labels[i] = fmt.Sprintf("label-%d: a", i)
	}
	return "{" + strings.Join(labels, ", ") + "}"
}

func longImage(length int) string {
	const name = "nvcr.io/nvidia/pytorch:25.06@sha256:"
	return fmt.Sprintf("%s.%s", strings.Repeat("a", length-len(name)-64-1), name+strings.Repeat("0", 64))
}

// runVerdicts puts each on two H100 nodes on premises, to which the controller adds nothing, unless the scene has its own.
func runVerdicts(t *testing.T, sound func(T, ...string) map[string]any, verdicts map[string]verdict) {
	t.Parallel()
	for name, v := range verdicts {
		runParallel(t, name, func(t *testing.T) {
			if v.nodes == nil {
				v.nodes = each(2, onPremises)
			}
			st := v.surroundings(t)
			st.manifest = st.object(YAML(t, sound(t)), with([]string{"metadata.namespace: OWN", "spec.target.nodeSelector[example.com/pool]: OWN"}, v.edits...)...)
			t.Log(st.expect(v.want...).Says(v.says...))
			switch {
			case v.offline != nil:
				st.checkAgrees(v.offline)
			case !v.onlyLive:
				st.checkAgrees(v.want)
			}
		})
	}
}

// The controller's account has no rights in the other tests, which Gantry takes for an install under another.
func TestAControllerThatMayNotWorkInTheNamespace(t *testing.T) {
	st := scene{nodes: each(2, onPremises)}.surroundings(t)
	grant := func(kind, rules string) {
		st.add(st.object(fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: OWN}, rules: %s}", kind, rules)))
		st.add(st.object(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %sBinding, metadata: {name: OWN}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: OWN},
  subjects: [{kind: ServiceAccount, namespace: nvcre, name: nvcre-manager}]}`, kind)))
	}
	expectOfBoth := func(want []string, says ...string) {
		for _, sound := range []map[string]any{WorkloadRun(t), Certification(t)} {
			st.manifest = st.object(YAML(t, sound), "spec.target.nodeSelector[example.com/pool]: OWN")
			st.expect(want...).Says(says...)
		}
	}
	grant("ClusterRole", `[{apiGroups: [""], resources: [nodes], verbs: [list]}]`)
	st.awaitRight(harness.Controller, "list", "nodes")
	expectOfBoth(warned("preflight.admission metadata.namespace"), "may not create trainjobs")
	grant("Role",
		`[{apiGroups: ["", trainer.kubeflow.org], resources: [configmaps, pods/log, trainjobs, trainingruntimes], verbs: [get, create, update, delete]}]`)
	st.awaitRight(harness.Controller, "create", "trainjobs")
	expectOfBoth(nil)
}
