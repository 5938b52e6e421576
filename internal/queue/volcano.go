package queue

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Volcano refuses a PodGroup whose queue is missing or closed, and never starts one that is larger than its queue.

const (
	volcanoScheduler = "volcano"
	// AnnotationVolcanoQueue names the queue of a workload or of a pod.
	AnnotationVolcanoQueue = "scheduling.volcano.sh/queue-name"
	// maxQueueDepth bounds the parents that are read, which could form a loop.
	maxQueueDepth = 8
)

var volcanoQueueKind = schema.GroupKind{Group: "scheduling.volcano.sh", Kind: "Queue"}

type volcanoQueue struct {
	Spec struct {
		Parent     string              `json:"parent"`
		Capability corev1.ResourceList `json:"capability"`
	} `json:"spec"`
	Status struct {
		State string `json:"state"`
	} `json:"status"`
}

func (c *checker) checkVolcanoQueue() {
	podSets, named := c.podsOf(volcanoScheduler), c.VolcanoQueue
	for _, pods := range podSets {
		if named.Path == nil {
			named = workload.NamedQueue{Name: pods.Pod.Annotations[AnnotationVolcanoQueue], Path: pods.Locate.Path("metadata.annotations[" + AnnotationVolcanoQueue + "]")}
		}
	}
	if named.Path == nil {
		return
	}
	refuse := func(format string, args ...any) { c.Add(finding.New(finding.FitQueue, named.Path, format, args...)) }
	needs, name := certainRequests(podSets), cmp.Or(named.Name, "default") // which Volcano makes by itself
	for range maxQueueDepth {
		var queue volcanoQueue
		err := c.read(volcanoQueueKind, name, named.Path, &queue)
		switch {
		case apierrors.IsNotFound(err) && name == named.Name:
			refuse("there is no Volcano queue %s, so the pods never start; %s", finding.Quote(name), c.hintAtName(volcanoQueueKind, name, "create it, or name a queue that exists"))
			return
		case err != nil:
			return
		case strings.HasPrefix(queue.Status.State, "Clos"):
			refuse("the Volcano queue %s is %s, and takes no new run; have it opened, or use another queue", finding.Quote(name), finding.Quote(queue.Status.State))
			return
		}
		capability := hardware.AmountsOf(queue.Spec.Capability)
		for _, resource := range capability.Names() {
			// Volcano reads a capability of 0 for CPU or memory as none.
			if most := capability[resource]; needs[resource] > most && (most > 0 || hardware.IsExtended(resource)) {
				refuse("the run needs %s %s, and the Volcano queue %s has a capability of %s; ask for less, or use another queue",
					hardware.FormatAmount(resource, needs[resource]), resource, finding.Quote(name), hardware.FormatAmount(resource, most))
				return
			}
		}
		name = queue.Spec.Parent
		if name == "" || name == "root" {
			return
		}
	}
}
