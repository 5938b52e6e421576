package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
)

func TestTheGPUsOfAPod(t *testing.T) {
	for edit, want := range map[string]float64{
		"spec.containers[0].resources: {limits: {amd.com/gpu: 2}}":            2,
		"spec.containers[0].resources: {limits: {nvidia.com/mig-1g.10gb: 3}}": 3,
		"spec.containers[0].resources: {limits: {rdma/ib: 1, cpu: 4}}":        0,
		"spec.containers[1]: {resources: {limits: {nvidia.com/gpu: 1}}}":      9,
		"spec.initContainers: [{resources: {limits: {nvidia.com/gpu: 1}}}]":   8,
	} {
		Equal(t, edit, want, fake.Workload(t, edit).PodSets[0].GPUs())
	}
}

func TestAResourceIsTracedToItsLargestRequest(t *testing.T) {
	pods := fake.Workload(t, "spec.containers[0].resources.requests.cpu: 1", "spec.initContainers: [{resources: {requests: {cpu: 2}}}]").PodSets[0]
	Equal(t, "cpu", "pod.spec.initContainers[0].resources.requests[cpu]", pods.LocateRequest(corev1.ResourceCPU).String())
	Equal(t, "memory, which nothing asks for", "pod.spec", pods.LocateRequest(corev1.ResourceMemory).String())
}
