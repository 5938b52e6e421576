package run

import (
	"errors"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy/custom"
)

// AddTo gives a view of a policy's own rules the images, the pods and the size of the run.
func (r *Run) AddTo(view *custom.View) {
	uses := image.Find(r.Spec, nil, "")
	for _, pod := range r.Pods {
		uses = append(uses, image.Find(pod.Template, nil, "")...)
	}
	view.Images = image.Names(uses)

	pods, err := r.firstPods()
	nodes, gpus := r.size()
	if err == nil && r.Runtime.Object != nil {
		view.Pods, view.Nodes, view.GPUs = pods, &nodes, &gpus
		return
	}
	view.RunGap = r.gap(err)
	// The trainer's own settings hold on any runtime.
	if err == nil && r.settings().NumNodes != nil {
		view.Nodes = &nodes
	}
	if view.Nodes != nil && gpus > 0 {
		view.GPUs = &gpus
	}
}

func (r *Run) firstPods() ([]*corev1.Pod, error) {
	if r.Unreadable != nil {
		return nil, r.Unreadable
	}
	jobSet, pods := r.JobSet(), make([]*corev1.Pod, len(r.Pods))
	for i, pod := range r.Pods {
		pods[i] = &corev1.Pod{}
		if err := Decode(r.FirstPod(r.FirstJob(jobSet, pod)).Object, pods[i]); err != nil {
			return nil, err
		}
	}
	return pods, nil
}

func (r *Run) gap(unreadable error) custom.Gap {
	switch why := answer.Unanswered(r.Runtime.Err); {
	case unreadable != nil:
		return custom.Gap{Cause: custom.Unanswered, Why: "its pods cannot be predicted: " + unreadable.Error()}
	case why != "":
		return custom.Gap{Cause: custom.Unanswered, Why: r.Runtime.name() + " could not be read: " + why}
	case errors.Is(r.Runtime.Err, answer.ErrNotChecked):
		return custom.Gap{Cause: custom.NotAsked, Why: "it needs " + r.Runtime.name()}
	}
	return custom.Gap{Cause: custom.NotYet, Why: r.Runtime.name() + " does not exist"}
}

// size counts more nodes than numNodes where a runtime gets its pods in another way.
func (r *Run) size() (nodes, gpus int64) {
	var withGPUs, all float64 // a product of counts can pass an integer's range
	for _, pod := range r.Pods {
		count := float64(pod.Count())
		if each := pod.GPUs(); each > 0 {
			withGPUs, all = withGPUs+count, all+count*each
		}
		if pod.Trains && r.launcherIsNode() && ptr.Deref(r.settings().NumNodes, 0) > 1 {
			count++
		}
		nodes = max(nodes, clamp(count))
	}
	return max(nodes, clamp(withGPUs)), clamp(all)
}

func clamp(count float64) int64 { return int64(min(count, math.MaxInt64/2)) }

// GPUs returns how many one pod asks for, of any vendor, as extended resources. A shared one counts as whole.
func (p *Pod) GPUs() (gpus float64) {
	pod := &corev1.Pod{Spec: p.Spec}
	amounts := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	for name, limit := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if limit.Cmp(amounts[name]) > 0 {
			amounts[name] = limit
		}
	}
	for name, amount := range amounts {
		_, kind, _ := strings.Cut(string(name), "/")
		if kind == "gpu" || kind == "gpu.shared" || strings.HasPrefix(kind, "mig-") {
			gpus += max(0, amount.AsApproximateFloat64())
		}
	}
	return gpus
}
