package place

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// No autoscaler brings a resource whose name is misspelt.

// usualGPUs are the names that people mean.
var usualGPUs = []string{string(hardware.ResourceGPU), "amd.com/gpu"}

// checkSlips reports a request for a resource that nothing offers, and that looks like one of the usual GPUs.
func (c *checker) checkSlips(podSets []*podSet) (found []finding.Finding) {
	for _, set := range podSets {
		for _, name := range set.resources {
			if meant := meantGPU(string(name)); meant != "" && !c.isOffered(set, name) {
				found = append(found, finding.New(finding.FitResources, set.LocateRequest(name),
					"nothing in the cluster offers %s; did you mean %s?", finding.Quote(string(name)), finding.Quote(meant)))
			}
		}
	}
	return found
}

// meantGPU returns "" for a name that may well be another plugin's, such as nvidia.com/vgpu.
func meantGPU(name string) string {
	vendor, device, _ := strings.Cut(strings.ToLower(name), "/")
	if slices.Contains(usualGPUs, name) || !slices.Contains([]string{"gpu", "gpus", "gup", "gpuu"}, device) {
		return ""
	}
	for _, usual := range usualGPUs {
		domain, _, _ := strings.Cut(usual, "/")
		company, _, _ := strings.Cut(domain, ".")
		if vendor == domain || vendor == company || vendor == company+".io" || len(company) > len("amd") && finding.Nearest(vendor, []string{domain}) != "" {
			return usual
		}
	}
	return ""
}

func (c *checker) isOffered(set *podSet, name corev1.ResourceName) bool {
	isOfPool := func(pool *pools.Pool) bool {
		return slices.ContainsFunc(pool.Machines, func(machine pools.Machine) bool { return machine.Allocatable[name] > 0 })
	}
	return set.throughDRA[name] != nil || slices.Contains(set.doubtful, name) || slices.ContainsFunc(c.growth().Pools, isOfPool) ||
		slices.ContainsFunc(c.samples(), func(node *corev1.Node) bool { return c.mayHave(node, name) })
}
