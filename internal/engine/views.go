package engine

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Views yields each way in which an object can run, as the policy's own rules see it. An error means that there may be others.
type Views = iter.Seq2[custom.View, error]

// OneView returns the views of a kind that resolves the same way on every cluster.
func OneView(view custom.View, err error) Views {
	return func(yield func(custom.View, error) bool) { yield(view, err) }
}

func (r *review) views(ctx context.Context) Views {
	if viewer, hasOwn := r.adapter.(Viewer); hasOwn {
		return viewer.Views(ctx, r.cluster, r.Request)
	}
	return OneView(r.viewOfWorkload(ctx))
}

// viewOfWorkload sees the object as a create of it would be expanded, whoever asks and whatever its status.
func (r *review) viewOfWorkload(ctx context.Context) (custom.View, error) {
	created := maps.Clone(r.Object)
	delete(created, "status")
	expansion, err := r.adapter.Expand(ctx, r.cluster, workload.Request{Object: created, Namespace: r.Namespace, Settings: r.Settings})
	view := custom.View{Object: r.Object, WorkloadKind: r.Kind(), Images: image.Names(expansion.AllImages())}
	workloads := expansion.AllWorkloads()
	if err != nil || len(workloads) == 0 {
		return view, err
	}
	AddWorkload(&view, workloads[0])

	// With no target, the facts are those of the GPU nodes that the main pods' nodeSelector allows.
	var target fleet.Target
	for _, pods := range workloads[0].PodSets {
		if pods.IsMain {
			target.NodeSelector = pods.Spec.NodeSelector
		}
	}
	nodes, err := r.cluster.Fleet(ctx, target, "", false)
	AddFacts(&view, nodes)
	if err != nil {
		view.FactsGap = finding.Gap{Cause: finding.Unanswered, Why: err.Error()}
	}
	return view, nil
}

// AddFacts gives a view the facts of some nodes, or says why they are unknown. The nodes may be nil.
func AddFacts(view *custom.View, nodes *hardware.Fleet) {
	if nodes.KnowsHardware() {
		view.Facts = []fleet.Facts{nodes.Facts}
	} else {
		view.FactsGap = nodes.Gap()
	}
}

// AddWorkload gives a view the images, the pods and the size of a workload.
func AddWorkload(view *custom.View, w *workload.Workload) {
	for _, pods := range w.PodSets {
		view.Images = append(view.Images, image.Names(image.Find(pods.Template, nil, ""))...)
	}
	view.Images = slices.Compact(slices.Sorted(slices.Values(view.Images)))

	pods, err := firstPods(w)
	nodes, gpus := sizeOf(w)
	view.RunGap = w.Gap
	switch {
	case err != nil:
		view.RunGap = finding.Gap{Cause: finding.Unanswered, Why: "its pods cannot be predicted: " + err.Error()}
	case w.Gap.Cause == finding.NoGap:
		view.Pods, view.Nodes, view.GPUs = pods, &nodes, &gpus
	case w.Nodes > 0: // what the manifest itself sets holds, whatever the rest is
		view.Nodes = &nodes
		if gpus > 0 {
			view.GPUs = &gpus
		}
	}
}

// firstPods returns one pod of each set.
func firstPods(w *workload.Workload) ([]*corev1.Pod, error) {
	pods := []*corev1.Pod{}
	for step, object := range workload.Predict(w.Children) {
		if step.PodSet == nil {
			continue
		}
		pod := &corev1.Pod{}
		if err := untyped.Convert(object.Object, pod); err != nil {
			return nil, err
		}
		pods = append(pods, pod)
	}
	return pods, nil
}

// sizeOf counts more nodes than the manifest asks for where its pods come about in another way.
func sizeOf(w *workload.Workload) (nodes, gpus int64) {
	// A product of counts can pass an integer's range.
	var largestSet, podsWithGPUs, allGPUs float64
	for _, pods := range w.PodSets {
		count := float64(pods.Count())
		largestSet = max(largestSet, count)
		if each := pods.GPUs(); each > 0 {
			podsWithGPUs += count
			allGPUs += count * each
		}
	}
	return max(w.Nodes, clamp(largestSet), clamp(podsWithGPUs)), clamp(allGPUs)
}

func clamp(count float64) int64 { return int64(min(count, math.MaxInt64/2)) }
