package place

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/hardware"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// twoZones has 16 CPUs, 64Gi and 4 GPUs in each zone, of which the given CPUs and GPUs are free.
func twoZones(t *testing.T, scope string, cpus, gpus [2]int) *hardware.Topology {
	zone := func(i int) string {
		return fmt.Sprintf(`{name: node-%d, type: Node, resources: [{name: cpu, capacity: 16, allocatable: 16, available: %d},
  {name: memory, capacity: 64Gi, allocatable: 64Gi, available: 64Gi}, {name: nvidia.com/gpu, capacity: 4, allocatable: "4", available: %d}]}`, i, cpus[i], gpus[i])
	}
	return hardware.ReadTopology(Object(t, fmt.Sprintf(`{attributes: [{name: topologyManagerPolicy, value: single-numa-node}, {name: topologyManagerScope, value: %s}], zones: [%s, %s]}`,
		scope, zone(1), zone(0))))
}

func podOf(t *testing.T, spec string) *corev1.Pod {
	var parsed corev1.PodSpec
	NoError(t, yaml.UnmarshalStrict([]byte(spec), &parsed))
	for _, containers := range [][]corev1.Container{parsed.InitContainers, parsed.Containers} {
		for i := range containers {
			containers[i].Resources.Requests = containers[i].Resources.Limits
		}
	}
	return &corev1.Pod{Spec: parsed}
}

func limits(amounts string) string { return "{resources: {limits: {" + amounts + "}}}" }
func gpu(n int) string             { return limits(fmt.Sprint("nvidia.com/gpu: ", n)) }

func TestAlignment(t *testing.T) {
	const fits = ""
	idleCPUs, idleGPUs := [2]int{16, 16}, [2]int{4, 4}
	for name, c := range map[string]struct {
		pod        string
		cpus, gpus [2]int
		// What cannot be aligned: by the scheduler in container and pod scope, then by the kubelet.
		want [4]string
	}{
		"a Guaranteed pod that fills a zone": {
			pod: "containers: [" + limits("cpu: 8, memory: 32Gi, nvidia.com/gpu: 4") + "]", cpus: idleCPUs, gpus: idleGPUs, want: [4]string{},
		},
		"five GPUs": {pod: "containers: [" + gpu(5) + "]", cpus: idleCPUs, gpus: idleGPUs, want: [4]string{"container", "pod", "container", "pod"}},
		"two containers of three GPUs": {
			pod: "containers: [" + gpu(3) + ", " + gpu(3) + "]", cpus: idleCPUs, gpus: idleGPUs, want: [4]string{fits, "pod", fits, "pod"},
		},
		"24 Burstable CPUs": {pod: "containers: [" + limits("cpu: 24, nvidia.com/gpu: 1") + "]", cpus: idleCPUs, gpus: idleGPUs, want: [4]string{}},
		"24 Guaranteed CPUs": {
			pod: "containers: [" + limits("cpu: 24, memory: 1Gi") + "]", cpus: idleCPUs, gpus: idleGPUs,
			want: [4]string{"container", "pod", "container", "pod"},
		},
		"fractional CPUs": {
			pod: "containers: [" + limits("cpu: 16500m, memory: 1Gi") + "]", cpus: idleCPUs, gpus: idleGPUs,
			want: [4]string{"container", "pod", fits, fits},
		},
		"a large init container": {
			pod: "{initContainers: [" + gpu(5) + "], containers: [" + gpu(1) + "]}", cpus: idleCPUs, gpus: idleGPUs,
			want: [4]string{"init container", "pod", "init container", "pod"},
		},
		"a sidecar": {pod: "{initContainers: [{restartPolicy: Always, resources: {limits: {nvidia.com/gpu: 2}}}], containers: [" + gpu(3) + "]}",
			cpus: idleCPUs, gpus: idleGPUs, want: [4]string{fits, fits, fits, "pod"}},
		"the small container first": {
			pod: "containers: [" + gpu(2) + ", " + gpu(4) + "]", cpus: idleCPUs, gpus: [2]int{4, 2},
			want: [4]string{"container", "pod", "container", "pod"},
		},
		"an init container binds its zone": {
			pod: "{initContainers: [" + gpu(1) + "], containers: [" + gpu(2) + "]}", cpus: idleCPUs, gpus: [2]int{1, 4},
			want: [4]string{fits, fits, "container", fits},
		},
		"CPUs in one zone, GPUs in the other": {pod: "containers: [" + limits("cpu: 4, memory: 1Gi, nvidia.com/gpu: 1") + "]",
			cpus: [2]int{16, 2}, gpus: [2]int{0, 4}, want: [4]string{"container", "pod", "container", "pod"}},
		"a resource that no zone lists": {pod: "containers: [" + limits("example.com/nic: 9") + "]", cpus: idleCPUs, gpus: idleGPUs, want: [4]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			var got [4]string
			for i, demands := range []func(*corev1.Pod, *hardware.Topology) []demand{schedulerDemands, kubeletDemands} {
				for j, scope := range []string{hardware.ScopeContainer, hardware.ScopePod} {
					topology := twoZones(t, scope, c.cpus, c.gpus)
					if failed := placeInOrder(demands(podOf(t, c.pod), topology), topology.Available); failed != nil {
						got[2*i+j] = failed.what
					}
				}
			}
			Equal(t, "what does not fit", c.want, got)
		})
	}
}

func TestNeverMeansThatNoAssignmentExists(t *testing.T) {
	topology := twoZones(t, hardware.ScopeContainer, [2]int{16, 16}, [2]int{4, 4})
	for containers, never := range map[string]bool{
		gpu(1) + "," + gpu(1) + "," + gpu(3) + "," + gpu(3): false, // in order it fails
		gpu(3) + "," + gpu(3) + "," + gpu(2):                true,
	} {
		v := judge(podOf(t, "containers: ["+containers+"]"), "n", topology, true)
		Equal(t, containers, [2]bool{never, true}, [2]bool{v.never != nil, v.now != nil})
	}
}
