package certification

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var trainingResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// checkModel reports a model for which no job of the allowed size has the right number of GPUs.
func checkModel(s *subject, c *category) []finding.Finding {
	model := c.known.Model
	if model == nil {
		return nil
	}
	given, _ := c.gpusPerNode()
	gpus := s.GPUsPerNode(given)
	divisor := cmp.Or(model.Divisors[s.Facts().Architecture], model.Divisor)
	if !s.KnowsHardware() {
		gpus, divisor = int64(ptr.Deref(given, mostGPUsByDefault())), 1
	}
	needs := fmt.Sprintf("%s needs at least %d GPUs in a job", finding.Quote(c.name), model.MinimumGPUs)
	if divisor > 1 {
		needs += fmt.Sprintf(", in a multiple of %d", divisor)
	}

	options, path := c.from("nodesPerJob", c.Options.NodesPerJob != nil)
	most, fix := int64(ptr.Deref(options.NodesPerJob, 0)), "raise it"
	if eligible, _ := s.eligibleFor(c); len(eligible) > 0 && (most == 0 || int64(len(eligible)) <= most) {
		most = int64(len(eligible))
		path = c.path
		fix = "target more nodes, or use a smaller model"
	}
	// The fewest nodes that hold the minimum, and then the next number whose GPUs divide.
	least := (model.MinimumGPUs + gpus - 1) / max(1, gpus)
	for least*gpus%divisor != 0 {
		least++
	}
	if 0 < most && most < least {
		return []finding.Finding{parent.Catalog(path, "%s, which takes %s of %d, and a job can have %d; %s", needs, finding.Plural(int(least), "node"), gpus, most, fix)}
	}
	if scale, path := c.testScale(); scale == nvcre.IntraNode && least > 1 {
		return []finding.Finding{parent.Catalog(path, "is intra-node, which gives each job the %d GPUs of one node, and %s; use another testScale for it",
			gpus, needs)}
	}
	return nil
}

func mostGPUsByDefault() int32 {
	return int32(slices.MaxFunc(upstream.Known().Hardware, func(a, b upstream.Hardware) int { return cmp.Compare(a.GPUs, b.GPUs) }).GPUs)
}

// withDefaults returns what a training category's workers get, each amount by itself.
func withDefaults(given nvcre.CPUAndMemory, defaults corev1.ResourceList) corev1.ResourceList {
	amounts := maps.Clone(defaults)
	maps.Copy(amounts, given.ByName())
	return amounts
}

// checkTrainingLimits reports a request that only a default puts above its limit.
func checkTrainingLimits(s *subject, c *category) (found []finding.Finding) {
	defaults := upstream.Known().Certification.Training
	if c.known.Model == nil || defaults.Fixed.Where.Selects(s.Facts()) {
		return nil
	}
	given, path := c.resources()
	requests := withDefaults(given.Requests, defaults.Requests)
	limits := withDefaults(given.Limits, defaults.Limits)
	for _, name := range trainingResources {
		request, limit := requests[name], limits[name]
		_, hasRequest := given.Requests.ByName()[name]
		_, hasLimit := given.Limits.ByName()[name]
		switch {
		case request.Cmp(limit) <= 0 || limit.Sign() < 0 || hasRequest == hasLimit:
		case hasRequest:
			found = append(found, parent.Catalog(path.Child("requests", string(name)),
				"is %s, and the default limit is %s, so Kubernetes refuses the pods; set the limit too", &request, &limit))
		default:
			found = append(found, parent.Catalog(path.Child("limits", string(name)),
				"is %s, and the default request is %s, so Kubernetes refuses the pods; set the request too", &limit, &request))
		}
	}
	return found
}

// checkTrainingRequests reports nodes that are too small for a training category's workers.
func checkTrainingRequests(s *subject, c *category) (found []finding.Finding) {
	if c.known.Model == nil {
		return nil
	}
	defaults := upstream.Known().Certification.Training
	given, path := c.resources()
	requests := withDefaults(given.Requests, defaults.Requests)
	fix := "set a lower request and limit here, or target larger nodes"
	if defaults.Fixed.Where.Selects(s.Facts()) {
		requests = defaults.Fixed.Requests
		fix = "target larger nodes, since resources is ignored on " + s.Hardware()
	}
	eligible, _ := s.eligibleFor(c)
	for _, name := range trainingResources {
		request := requests[name]
		tooSmall := slices.DeleteFunc(slices.Clone(eligible), func(node *corev1.Node) bool {
			has, listed := node.Status.Allocatable[name]
			return !listed || has.Cmp(request) >= 0
		})
		if len(tooSmall) > 0 {
			has := tooSmall[0].Status.Allocatable[name]
			found = append(found, parent.Catalog(path.Child("requests", string(name)), "the workers of %s ask for %s %s, which is too much for %s (%s has %s); %s",
				finding.Quote(c.name), &request, name, finding.List(hardware.NodeNames(tooSmall)), finding.Quote(tooSmall[0].Name), &has, fix))
		}
	}
	return found
}
