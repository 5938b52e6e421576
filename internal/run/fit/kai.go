package fit

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	kaiScheduler  = "kai-scheduler"
	labelKAIQueue = "kai.scheduler/queue"
)

var kaiQueueKind = schema.GroupKind{Group: "scheduling.run.ai", Kind: "Queue"}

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

// checkKAIQueue reports a queue that KAI runs no such job from. The label of the TrainJob wins over a pod's.
func (c *checker) checkKAIQueue() {
	name := c.Run.Labels[labelKAIQueue]
	path := c.Run.LabelsPath.Key(labelKAIQueue)
	need := amounts{}
	for _, pod := range c.Pods {
		if pod.Admitted.Spec.SchedulerName != kaiScheduler {
			continue
		}
		if name == "" {
			name = pod.Admitted.Labels[labelKAIQueue]
			path = locate(pod.Pod, "metadata.labels["+labelKAIQueue+"]")
		}
		if !pod.Passes {
			need.addTimes(requestsOf(pod.Admitted), pod.Count())
		}
	}
	if name == "" || len(need) == 0 {
		return
	}
	refuse := func(format string, args ...any) { c.Add(finding.New(finding.FitQueue, path, format, args...)) }
	if apierrors.IsNotFound(c.read(kaiQueueKind, name, path, &kaiQueue{})) {
		refuse("there is no KAI queue %s, so the pods would stay Pending; %s",
			finding.Quote(name), c.nearest(kaiQueueKind, name, "create it, or name a queue that exists"))
		return
	}

	objects, _ := c.cluster.List(c.ctx, kaiQueueKind, "") // only what is listed is held against the run
	byName, children := map[string]kaiQueue{}, []string{}
	for _, queue := range run.DecodeAll[kaiQueue](objects) {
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
