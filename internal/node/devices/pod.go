package devices

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// PodInfo is the annotation's form on a pod.
type PodInfo struct {
	Name string `json:"podname,omitempty"`
	// NodeName is the node that the allocation was made for.
	NodeName          string                   `json:"nodename,omitempty"`
	Requests          Amounts                  `json:"requests,omitempty"`
	InitContainers    map[string]ContainerInfo `json:"initcontainer,omitempty"`
	RunningContainers map[string]ContainerInfo `json:"runningcontainer,omitempty"`
}

// ContainerInfo is one container's requests and allocation.
type ContainerInfo struct {
	// Requests are the user's, and DevRequests what the scheduler made of them.
	Requests    Amounts `json:"requests,omitempty"`
	DevRequests Amounts `json:"devrequests,omitempty"`
	// AllocateFrom maps a requested name to the node's device.
	AllocateFrom map[string]string `json:"allocatefrom,omitempty"`
	Scorer       map[string]int32  `json:"scorer,omitempty"`

	// KubeRequests are those of the pod's spec, exact, with a limit standing for a missing one.
	KubeRequests corev1.ResourceList `json:"-"`
	// Sidecar marks an init container that runs beside the others.
	Sidecar bool `json:"-"`
}

// ReadPod returns a pod's annotation, with an entry for each of its containers
// and their requests folded in. Entries of other containers are kept.
func ReadPod(pod *corev1.Pod) (PodInfo, error) {
	info := PodInfo{InitContainers: map[string]ContainerInfo{}, RunningContainers: map[string]ContainerInfo{}}
	if err := decode(pod.Annotations, &info); err != nil {
		return PodInfo{}, err
	}
	info.Name = pod.Name
	fold := func(entries map[string]ContainerInfo, containers []corev1.Container) {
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
func (p PodInfo) GPUs() int64 {
	need := func(c ContainerInfo) int64 {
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

// Release invalidates a pod's stored allocation, so that the scheduler makes a
// new one from the user's requests. It does nothing to a pod without the annotation.
func Release(pod *corev1.Pod) error {
	info, err := ReadPod(pod)
	if _, annotated := pod.Annotations[Annotation]; err != nil || !annotated {
		return err
	}
	info.NodeName = ""
	for _, entries := range []map[string]ContainerInfo{info.InitContainers, info.RunningContainers} {
		for name, entry := range entries {
			entry.AllocateFrom, entry.DevRequests = nil, maps.Clone(entry.Requests)
			entries[name] = entry
		}
	}
	write(&pod.ObjectMeta, info)
	return nil
}
