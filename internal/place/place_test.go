package place_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/place"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
)

// onCluster judges a workload that may go anywhere, and has the given flavors to choose from.
func onCluster(t *testing.T, nodes fitCase, w *workload.Workload, flavors ...workload.Flavor) []string {
	var turn workload.Turn
	for _, flavor := range flavors {
		choice := workload.Unqueued(w).Choices[0]
		for i := range choice {
			choice[i].Flavor = flavor
		}
		turn.Choices = append(turn.Choices, choice)
	}
	result, err := place.Check(t.Context(), place.Site{Hardware: nodes.cluster(t)}, w, turn, fake.Admitted(turn))
	NoError(t, err)
	return Outcomes(result.Findings)
}

func TestAWorkloadThatMayGoAnywhere(t *testing.T) {
	const (
		limits  = "spec.containers[0].resources.limits"
		tainted = "spec.taints: [{key: dedicated, effect: NoSchedule}]"
		apart   = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]"
		mounts  = "spec.volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
		claim   = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [%s]}}"
		class   = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: csi.example.com}"
		driver  = "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: csi.example.com}, spec: {attachRequired: %t}}"
		noGPUs  = "status.allocatable[nvidia.com/gpu]: 0"
		atClaim = "fit.placement pod.spec.volumes[0].persistentVolumeClaim.claimName"
		atGPUs  = " pod." + limits + "[nvidia.com/gpu]"
	)
	gpus := func(count int) string {
		return fmt.Sprintf("spec.containers[0].resources: {limits: {nvidia.com/gpu: %d}}", count)
	}
	for name, c := range map[string]struct {
		nodes  fitCase
		pod    []string
		flavor workload.Flavor
		want   []string
	}{
		"all of the GPUs": {},
		"one more":        {pod: []string{gpus(9)}, want: []string{"never: fit.gpus pod." + limits + "[nvidia.com/gpu]"}},
		"one more, with an autoscaler": {
			nodes: fitCase{firstNode: []string{"metadata.labels[karpenter.sh/nodepool]: gpus"}}, pod: []string{gpus(9)},
			want: []string{"unknown: fit.gpus pod." + limits + "[nvidia.com/gpu]"},
		},
		"one GPU is in use": {
			nodes: fitCase{running: []string{"containers: [{resources: {requests: {nvidia.com/gpu: 1}}}]"}}, pod: []string{gpus(8)},
			want: []string{"not now: fit.busy pod." + limits + "[nvidia.com/gpu]"},
		},
		"a label that no node has": {pod: []string{"spec.nodeSelector.pool: new"}, want: []string{"never: fit.placement pod.spec.nodeSelector[pool]"}},
		"a taint":                  {nodes: fitCase{bothNodes: []string{tainted}}, want: []string{"never: fit.placement pod.spec.tolerations"}},
		"that the flavor tolerates": {
			nodes: fitCase{bothNodes: []string{tainted}}, flavor: workload.Flavor{Name: "own", Tolerations: []corev1.Toleration{{Key: "dedicated"}}},
		},
		"pods that avoid each other, in two zones": {nodes: fitCase{bothNodes: []string{"metadata.labels.zone: b"}, firstNode: []string{"metadata.labels.zone: a"}}, pod: []string{apart}},
		"and in one": {
			nodes: fitCase{bothNodes: []string{"metadata.labels.zone: b"}}, pod: []string{apart},
			want: []string{"never: fit.placement pod.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]"},
		},
		"a spread that a node without GPUs holds back": {
			nodes: fitCase{bothNodes: []string{"metadata.labels.zone: b"}, firstNode: []string{"metadata.labels.zone: a", noGPUs}},
			pod:   []string{gpus(1), "metadata.labels.app: run", "spec.topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: run}}}]"},
			want:  []string{"unknown: fit.placement pod.spec.topologySpreadConstraints[0]"},
		},
		"a claim for many nodes": {nodes: fitCase{given: []string{fmt.Sprintf(claim, "ReadWriteMany")}}, pod: []string{mounts}},
		"a claim for one node, of a driver that is not known": {
			nodes: fitCase{given: []string{fmt.Sprintf(claim, "ReadWriteOnce")}}, pod: []string{mounts}, want: []string{"unknown: " + atClaim},
		},
		"of one that attaches": {
			nodes: fitCase{given: []string{fmt.Sprintf(claim, "ReadWriteOnce"), class, fmt.Sprintf(driver, true)}}, pod: []string{mounts}, want: []string{"never: " + atClaim},
		},
		"of one that does not": {nodes: fitCase{given: []string{fmt.Sprintf(claim, "ReadWriteOnce"), class, fmt.Sprintf(driver, false)}}, pod: []string{mounts}},
		"a claim for one pod": {
			nodes: fitCase{given: []string{fmt.Sprintf(claim, "ReadWriteOncePod"), class, fmt.Sprintf(driver, false)}}, pod: []string{mounts}, want: []string{"never: " + atClaim},
		},
		"a device plugin that restarts": {
			nodes: fitCase{firstNode: []string{noGPUs, "status.capacity[nvidia.com/gpu]: 8"}}, pod: []string{gpus(8)}, want: []string{"not now: fit.busy" + atGPUs},
		},
		"or has not started": {
			nodes: fitCase{firstNode: []string{noGPUs, "metadata.labels[nvidia.com/gpu.count]: '8'"}}, pod: []string{gpus(8)}, want: []string{"not now: fit.busy" + atGPUs},
		},
		"a taint until a node is ready": {
			nodes: fitCase{firstNode: []string{"spec.taints: [{key: readiness.k8s.io/gpu-driver, effect: NoSchedule}]"}}, want: []string{"not now: fit.busy job"},
		},
		"HAMi's resources": {pod: []string{gpus(1), limits + "[nvidia.com/gpumem]: 3000", "spec.schedulerName: hami-scheduler"}},
		"more cards than HAMi has": {
			nodes: fitCase{bothNodes: []string{"status.allocatable[nvidia.com/gpu]: 80", "metadata.labels[nvidia.com/gpu.count]: '8'"}},
			pod:   []string{gpus(16), "spec.schedulerName: hami-scheduler"}, want: []string{"unknown: fit.gpus" + atGPUs},
		},
		"two slices of a GPU's time": {
			nodes: fitCase{bothNodes: []string{"metadata.labels[nvidia.com/gpu.sharing-strategy]: time-slicing"}}, pod: []string{gpus(2)}, want: []string{"unknown: fit.gpus" + atGPUs},
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "findings", c.want, onCluster(t, c.nodes, fake.Workload(t, c.pod...), c.flavor))
		})
	}
}

func TestAWorkloadIsNotDeniedWhileOneOfItsFlavorsWouldDo(t *testing.T) {
	nodes := fitCase{bothNodes: []string{"spec.taints: [{key: spot, effect: NoSchedule}]"}}
	plain := workload.Flavor{Name: "plain"}
	spot := workload.Flavor{Name: "spot", Tolerations: []corev1.Toleration{{Key: "spot"}}}
	Equal(t, "with none that does", []string{"never: fit.placement pod.spec.tolerations"}, onCluster(t, nodes, fake.Workload(t), plain))
	Equal(t, "with the second", []string{"unknown: fit.placement pod.spec.tolerations"}, onCluster(t, nodes, fake.Workload(t), plain, spot))
	Equal(t, "with the first", []string(nil), onCluster(t, nodes, fake.Workload(t), spot, plain))
}

func TestPodSetsMustFitBesideEachOther(t *testing.T) {
	for endsFirst, want := range map[bool]int{true: 0, false: 1} {
		w, side := fake.Workload(t), fake.Workload(t).PodSets[0]
		side.Name, side.Parallelism, side.RunsToCompletionFirst = "side", 1, endsFirst
		w.PodSets = append(w.PodSets, side)
		Equal(t, "the number of findings", want, len(onCluster(t, fitCase{}, w, workload.Flavor{})))
	}
}
