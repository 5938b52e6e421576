package hardware

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// The annotations by which a pod asks KAI for a share of a GPU: a fraction, or MiB of its memory.
const (
	KAIGPUFraction = "gpu-fraction"
	KAIGPUMemory   = "gpu-memory"
)

// Amounts are in thousandths, so that fractional CPUs are exact.
type Amounts map[corev1.ResourceName]int64

// MaxAmount is a petabyte. Larger ones are cut to it, so that a few can be added up.
const MaxAmount = 1e18

// Thousandths returns a quantity as an amount.
func Thousandths(quantity resource.Quantity) int64 {
	if quantity.AsApproximateFloat64()*1000 >= MaxAmount {
		return MaxAmount
	}
	return max(0, quantity.MilliValue())
}

// AmountsOf returns a list of quantities as amounts.
func AmountsOf(list corev1.ResourceList) Amounts {
	all := make(Amounts, len(list))
	for name, quantity := range list {
		all[name] = Thousandths(quantity)
	}
	return all
}

// AddTimes adds some amounts as often as there are pods.
func (a Amounts) AddTimes(b Amounts, pods int) {
	for name, amount := range b {
		if pods > 0 && amount > (MaxAmount-a[name])/int64(pods) {
			a[name] = MaxAmount
		} else {
			a[name] += amount * int64(pods)
		}
	}
}

// Add adds some amounts once.
func (a Amounts) Add(b Amounts) { a.AddTimes(b, 1) }

// Names returns the resources in order.
func (a Amounts) Names() []corev1.ResourceName { return slices.Sorted(maps.Keys(a)) }

// FormatAmount spells bytes in powers of two, also under a quota's name such as requests.memory.
func FormatAmount(name corev1.ResourceName, thousandths int64) string {
	unqualified := name[strings.LastIndex(string(name), "/")+1:]
	for _, bytes := range []string{"memory", "storage", corev1.ResourceHugePagesPrefix} {
		if strings.Contains(string(unqualified), bytes) {
			return resource.NewQuantity(thousandths/1000, resource.BinarySI).String()
		}
	}
	return strconv.FormatFloat(float64(thousandths)/1000, 'f', -1, 64)
}

// RequestsOf is Kubernetes' own sum over a pod's containers, sidecars and overhead, and the one pod that it is.
// A pod that is being resized holds the larger of what it asks for and what its status says that it has.
func RequestsOf(pod *corev1.Pod) Amounts {
	requests := AmountsOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{UseStatusResources: true}))
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	requests[corev1.ResourcePods] = 1000
	return requests
}

// IsExtended reports whether a resource is one that a device plugin or an operator advertises.
func IsExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// IsSidecar reports an init container that keeps running.
func IsSidecar(c corev1.Container) bool {
	return ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}
