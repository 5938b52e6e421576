package hardware

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func annotated(text string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: "n", Annotations: map[string]string{DeviceAnnotation: text}}
}

func TestGPUsAreCardsOrElseTheFlatTotal(t *testing.T) {
	Equal(t, "counts", []int64{2, 8, 0}, []int64{
		DeviceAmounts{ResourceGPU: 8, "resource/group/gpu/a/cards": 1, "resource/group/gpugrp0/0/gpu/b/cards": 1, "resource/group/gpu/b/memory": 99}.GPUs(),
		DeviceAmounts{ResourceGPU: 8, "other/resource/group/gpu/a/cards": 1}.GPUs(),
		DeviceAmounts{}.GPUs(),
	})
}

func TestAdvertiseKeepsWhatIsUsedOfDevicesThatRemain(t *testing.T) {
	node := &corev1.Node{ObjectMeta: annotated(`{"Capacity":{"resource/group/gpugrp0/X/gpu/A/cards":1,"resource/group/gpu/GONE/cards":1,"nic":2},
  "used":{"resource/group/gpugrp0/X/gpu/A/cards":1,"resource/group/gpu/GONE/cards":1,"nic":1}}`)}
	NoError(t, AdvertiseDevices(node, []GPU{{UUID: "A", Serial: "1", MemoryBytes: 5}, {UUID: "B", Serial: "2", MemoryBytes: 6}}))
	const gpus = `"nvidia.com/gpu":2,"resource/group/gpugrp0/X/gpu/A/cards":1,"resource/group/gpugrp0/X/gpu/A/memory":5,` +
		`"resource/group/gpugrp1/0/gpugrp0/1/gpu/B/cards":1,"resource/group/gpugrp1/0/gpugrp0/1/gpu/B/memory":6`
	Equal(t, "the annotation", `{"name":"n","capacity":{"nic":2,`+gpus+`},"allocatable":{`+gpus+`},"used":{"nic":1,"resource/group/gpugrp0/X/gpu/A/cards":1}}`, node.Annotations[DeviceAnnotation])
}

func TestUnreadableAnnotations(t *testing.T) {
	for text, want := range map[string]string{
		``: "unexpected end", `null`: "is null", `{"used":null}`: `"used" is null`, `{"runningcontainer":{"a":null}}`: `"a" is null`,
		`{"used":{"a":-1}}`: "is negative", `[]`: "cannot unmarshal",
	} {
		Contains(t, fmt.Sprint(AdvertiseDevices(&corev1.Node{ObjectMeta: annotated(text)}, nil)), want, "fix or remove it")
		Contains(t, fmt.Sprint(ReleaseDevices(&corev1.Pod{ObjectMeta: annotated(text)})), want)
	}
}

func TestPod(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: annotated(`{"podname":"old","nodename":"n1","runningcontainer":{"main":{"requests":{"nvidia.com/gpu":2},"devrequests":{"x":1},"allocatefrom":{"x":"y"}},"orphan":{"allocatefrom":{"x":"z"}}}}`)}
	NoError(t, yaml.Unmarshal([]byte(`{containers: [{name: main, resources: {requests: {cpu: 100m}, limits: {nvidia.com/gpu: 1}}}],
  initContainers: [{name: side, restartPolicy: Always, resources: {limits: {nvidia.com/gpu: 1}}}, {name: init, resources: {limits: {nvidia.com/gpu: 2}}}]}`), &pod.Spec))
	info, err := ReadPodDevices(pod)
	NoError(t, err)
	requests := info.RunningContainers["main"].KubeRequests
	Equal(t, "GPUs and CPUs", "3 100m", fmt.Sprint(info.GPUs(), " ", requests.Cpu()))
	NoError(t, ReleaseDevices(pod))
	Equal(t, "released",
		`{"podname":"n","initcontainer":{"init":{},"side":{}},"runningcontainer":{"main":{"requests":{"nvidia.com/gpu":2},"devrequests":{"nvidia.com/gpu":2}},"orphan":{}}}`,
		pod.Annotations[DeviceAnnotation])
}
