package hardware

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// PodDevices is the annotation's form on a pod.
type PodDevices struct {
	Name string `json:"podname,omitempty"`
	// NodeName is the node that the allocation was made for.
	NodeName          string                      `json:"nodename,omitempty"`
	Requests          DeviceAmounts               `json:"requests,omitempty"`
	InitContainers    map[string]ContainerDevices `json:"initcontainer,omitempty"`
	RunningContainers map[string]ContainerDevices `json:"runningcontainer,omitempty"`
}

// ContainerDevices is one container's requests and allocation.
type ContainerDevices struct {
	// Requests are the user's, and DevRequests what the scheduler made of them.
	Requests    DeviceAmounts `json:"requests,omitempty"`
	DevRequests DeviceAmounts `json:"devrequests,omitempty"`
	// AllocateFrom maps a requested name to the node's device.
	AllocateFrom map[string]string `json:"allocatefrom,omitempty"`
	Scorer       map[string]int32  `json:"scorer,omitempty"`

	// KubeRequests are those of the pod's spec, exact, with a limit standing for a missing one.
	KubeRequests corev1.ResourceList `json:"-"`
	// Sidecar marks an init container that runs beside the others.
	Sidecar bool `json:"-"`
}

// ReadPodDevices returns a pod's annotation, with an entry for each of its containers
// and their requests folded in. Entries of other containers are kept.
func ReadPodDevices(pod *corev1.Pod) (PodDevices, error) {
	info := PodDevices{InitContainers: map[string]ContainerDevices{}, RunningContainers: map[string]ContainerDevices{}}
	if err := decodeAnnotation(pod.Annotations, &info); err != nil {
		return PodDevices{}, err
	}
	info.Name = pod.Name
	fold := func(entries map[string]ContainerDevices, containers []corev1.Container) {
		for _, c := range containers {
			entry := entries[c.Name]
			entry.KubeRequests = corev1.ResourceList{}
			entry.Sidecar = ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
			maps.Copy(entry.KubeRequests, c.Resources.Limits)
			maps.Copy(entry.KubeRequests, c.Resources.Requests)
			entries[c.Name] = entry
		}
	}
	fold(info.InitContainers, pod.Spec.InitContainers)
	fold(info.RunningContainers, pod.Spec.Containers)
	return info, nil
}

// GPUs returns how many the pod needs at once.
func (p PodDevices) GPUs() int64 {
	need := func(c ContainerDevices) int64 {
		asked := c.KubeRequests[ResourceGPU]
		return max(c.Requests[ResourceGPU], asked.Value())
	}
	var running, largestInit int64
	for _, c := range p.RunningContainers {
		running += need(c)
	}
	for _, c := range p.InitContainers {
		if c.Sidecar {
			running += need(c)
		} else {
			largestInit = max(largestInit, need(c))
		}
	}
	return max(running, largestInit)
}

// ReleaseDevices invalidates a pod's stored allocation, so that the scheduler makes a
// new one from the user's requests. It does nothing to a pod without the annotation.
func ReleaseDevices(pod *corev1.Pod) error {
	info, err := ReadPodDevices(pod)
	if _, annotated := pod.Annotations[DeviceAnnotation]; err != nil || !annotated {
		return err
	}
	info.NodeName = ""
	for _, entries := range []map[string]ContainerDevices{info.InitContainers, info.RunningContainers} {
		for name, entry := range entries {
			entry.AllocateFrom, entry.DevRequests = nil, maps.Clone(entry.Requests)
			entries[name] = entry
		}
	}
	writeAnnotation(&pod.ObjectMeta, info)
	return nil
}
