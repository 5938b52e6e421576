package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// An alternative is offered only once it has been tried, at the workload's full size.

// maxAlternatives bounds those of one sort that are tried.
const maxAlternatives = 8

func asWritten(size workload.Size) int { return size.Value }

func (s sizing) otherQueues(ctx context.Context) (offers []string) {
	names := queue.OtherQueues(ctx, s.cluster, s.workload)
	for _, name := range names[:min(len(names), maxAlternatives)] {
		other := s
		other.workload = new(*s.workload)
		other.workload.Queue.Name = name
		if other.at(ctx, asWritten).startsNow() {
			offers = append(offers, "the queue "+finding.Quote(name))
		}
	}
	return offers
}

// otherGPUs tries each key of the main pods' nodeSelector with the values that nodes of other GPUs have.
func (s sizing) otherGPUs(ctx context.Context, nodes *hardware.Fleet) (offers []string) {
	main := slices.IndexFunc(s.workload.PodSets, func(pods *workload.PodSet) bool { return pods.IsMain })
	if main < 0 || !s.workload.Placement.IsAnywhere() {
		return nil
	}
	selector, tried := s.workload.PodSets[main].Spec.NodeSelector, 0
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		products := productsBy(key, nodes)
		for _, value := range slices.Sorted(maps.Keys(products)) {
			if value == selector[key] || products[value] == products[selector[key]] || tried == maxAlternatives {
				continue
			}
			tried++
			if s.selecting(key, selector[key], value).at(ctx, asWritten).startsNow() {
				offers = append(offers, fmt.Sprintf("%s GPUs, by the nodeSelector %s: %s", finding.Printable(products[value]), key, finding.Printable(value)))
			}
		}
	}
	return offers
}

// productsBy returns a kind of GPU for each value that nodes with GPUs have of a label.
func productsBy(key string, nodes *hardware.Fleet) map[string]string {
	products := map[string]string{}
	for _, node := range nodes.Nodes {
		if value := node.Labels[key]; value != "" && products[value] == "" && nodes.GPUsOf(node) > 0 {
			products[value] = cmp.Or(node.Labels[fleet.LabelGPUProduct], value)
		}
	}
	return products
}

// selecting returns the sizing of a workload whose pods select another value of a label, where they select one now.
func (s sizing) selecting(key, from, to string) sizing {
	s.workload, s.admitted.PodSets = s.workload.Resized(asWritten), slices.Clone(s.admitted.PodSets)
	for i, pods := range s.workload.PodSets {
		if pods.Spec.NodeSelector[key] == from {
			pods.Spec.NodeSelector = labels.Merge(pods.Spec.NodeSelector, labels.Set{key: to})
			s.admitted.PodSets[i].Pod = s.admitted.PodSets[i].Pod.DeepCopy()
			s.admitted.PodSets[i].Pod.Spec.NodeSelector = labels.Merge(s.admitted.PodSets[i].Pod.Spec.NodeSelector, labels.Set{key: to})
		}
	}
	return s
}
