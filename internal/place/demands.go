package place

// The NUMA scheduler and the kubelet both want one zone to hold a pod or each
// of its containers, but they count differently. The first decides whether the
// pod stays Pending, and the second whether it is rejected once it is placed.

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// demand is what must come from one zone.
type demand struct {
	what  string // "pod", "container", "init container" or "sidecar container"
	needs hardware.Amounts
	// held says that the demand keeps what it gets, unlike a plain init container.
	held bool
	// binds says that later containers must reuse its CPUs and devices, and so its zone.
	binds bool
}

// schedulerDemands follows the NodeResourceTopologyMatch plugin. pod has its requests defaulted.
func schedulerDemands(pod *corev1.Pod, t *hardware.Topology) []demand {
	guaranteed := isGuaranteed(pod)
	counted := func(requests corev1.ResourceList) hardware.Amounts {
		needs := hardware.Amounts{}
		for name, amount := range requests {
			switch {
			case amount.IsZero(), !t.Lists(name) && isHostLevel(name):
			case isCore(name) && !guaranteed:
				needs[name] = 0 // the zone only has to list it
			default:
				needs[name] = amount.MilliValue()
			}
		}
		return needs
	}
	var demands []demand
	for _, c := range pod.Spec.InitContainers {
		demands = append(demands, demand{what: initKind(c), needs: counted(c.Resources.Requests)})
	}
	for _, c := range pod.Spec.Containers {
		demands = append(demands, demand{what: hardware.ScopeContainer, needs: counted(c.Resources.Requests), held: true})
	}
	if t.Scope == hardware.ScopePod {
		whole := wholePod(demands)
		whole.needs.Add(counted(pod.Spec.Overhead))
		return []demand{whole}
	}
	return demands
}

// kubeletDemands follows the topology manager. A resource that no zone lists has no manager to align it.
func kubeletDemands(pod *corev1.Pod, t *hardware.Topology) []demand {
	exclusive := isGuaranteed(pod) && pod.Spec.Resources == nil
	counted := func(c corev1.Container) hardware.Amounts {
		needs := hardware.Amounts{}
		for name, amount := range c.Resources.Requests {
			shared := isCore(name) && !exclusive || name == corev1.ResourceCPU && amount.MilliValue()%1000 != 0
			if !shared && !amount.IsZero() && t.Lists(name) {
				needs[name] = amount.MilliValue()
			}
		}
		return needs
	}
	var demands []demand
	for _, c := range pod.Spec.InitContainers {
		demands = append(demands, demand{what: initKind(c), needs: counted(c), held: hardware.IsSidecar(c), binds: !hardware.IsSidecar(c)})
	}
	for _, c := range pod.Spec.Containers {
		demands = append(demands, demand{what: hardware.ScopeContainer, needs: counted(c), held: true})
	}
	if t.Scope == hardware.ScopePod {
		return []demand{wholePod(demands)}
	}
	return demands
}

// wholePod is the most that the demands need at any one time.
func wholePod(demands []demand) demand {
	running, peak := hardware.Amounts{}, hardware.Amounts{}
	for _, d := range demands {
		for name, amount := range d.needs {
			peak[name] = max(peak[name], running[name]+amount)
		}
		if d.held {
			running.Add(d.needs)
		}
	}
	return demand{what: hardware.ScopePod, needs: peak, held: true}
}

func initKind(c corev1.Container) string {
	if hardware.IsSidecar(c) {
		return "sidecar container"
	}
	return "init container"
}

func isGuaranteed(pod *corev1.Pod) bool {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if limit := c.Resources.Limits[name]; limit.IsZero() || !limit.Equal(c.Resources.Requests[name]) {
				return false
			}
		}
	}
	return true
}

func isCore(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func isHostLevel(name corev1.ResourceName) bool {
	return hardware.IsExtended(name) || name == corev1.ResourceEphemeralStorage || name == corev1.ResourceStorage
}
