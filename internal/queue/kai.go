package queue

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	kaiScheduler  = "kai-scheduler"
	labelKAIQueue = "kai.scheduler/queue"
)

type kaiQueue struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		ParentQueue string `json:"parentQueue"`
		Resources   struct {
			GPU struct {
				// Limit is -1 for none.
				Limit float64 `json:"limit"`
			} `json:"gpu"`
		} `json:"resources"`
	} `json:"spec"`
}

// checkKAIQueue reports a queue that KAI runs no such job from. The label of the workload wins over a pod's.
func (c *checker) checkKAIQueue() {
	name := c.Labels[labelKAIQueue]
	path := c.LabelsPath.Key(labelKAIQueue)
	need := hardware.Amounts{}
	for _, pod := range c.admitted {
		if pod.Pod.Spec.SchedulerName != kaiScheduler {
			continue
		}
		if name == "" {
			name = pod.Pod.Labels[labelKAIQueue]
			path = pod.Locate.Path("metadata.labels[" + labelKAIQueue + "]")
		}
		if !pod.RunsToCompletionFirst {
			need.AddTimes(hardware.RequestsOf(pod.Pod), pod.Count())
		}
	}
	if name == "" || len(need) == 0 {
		return
	}
	refuse := func(format string, args ...any) { c.Add(finding.New(finding.FitQueue, path, format, args...)) }
	if apierrors.IsNotFound(c.read(workload.KAIQueueKind, name, path, &kaiQueue{})) {
		refuse("there is no KAI queue %s, so the pods would stay Pending; %s",
			finding.Quote(name), c.hintAtName(workload.KAIQueueKind, name, "create it, or name a queue that exists"))
		return
	}

	objects, _ := c.cluster.List(c.ctx, workload.KAIQueueKind, "") // only what is listed is held against the run
	byName, children := map[string]kaiQueue{}, []string{}
	for _, queue := range untyped.ConvertAll[kaiQueue](objects) {
		byName[queue.Metadata.Name] = queue
		if queue.Spec.ParentQueue == name {
			children = append(children, queue.Metadata.Name)
		}
	}
	if len(children) > 0 {
		refuse("the KAI queue %s is a parent, and only a queue without children runs jobs; use one of %s", finding.Quote(name), finding.List(children))
		return
	}
	gpus := float64(need[hardware.ResourceGPU]) / 1000
	for range byName { // parents could form a loop
		if limit := byName[name].Spec.Resources.GPU.Limit; 0 < limit && limit < gpus {
			refuse("the run needs %v GPUs, and the KAI queue %s has a limit of %v; ask for fewer, or use another queue", gpus, finding.Quote(name), limit)
			return
		}
		name = byName[name].Spec.ParentQueue
	}
}
