package workload

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Size is a number in the manifest that decides how many pods there are.
type Size struct {
	Path *field.Path
	// Name is the number's own key, such as "replicas".
	Name  string
	Value int
	// Least is the smallest number with which the workload is of use. For a gang it is the Value.
	Least int
	// LeastInKueue is the smallest part that Kueue admits by itself.
	LeastInKueue int
	// Companion, if set, is another key that must not stay above this one, and CompanionValue is what it is now.
	Companion      string
	CompanionValue int
	// PodSets grow with it: by one group each if CountsGroups is set, and otherwise by one pod in each group.
	PodSets      []*PodSet
	CountsGroups bool
	// Smallest is the lowest value that may be offered, where a lower one makes no fewer pods.
	Smallest int
	// Partition is set where the workload's controller sorts its nodes by this number. It returns the groups for a value, and any fault in those.
	Partition func(value int) ([][]*corev1.Node, []finding.Finding)
}

// Gang returns the size of some pods that are of use only together.
func Gang(path *field.Path, name string, value int, podSets ...*PodSet) Size {
	return Size{Path: path, Name: name, Value: value, Least: value, LeastInKueue: value, PodSets: podSets}
}

// Setting says what to write for another value.
func (s Size) Setting(value int) string {
	if s.CompanionValue > value {
		return fmt.Sprintf("%s and %s: %d", s.Companion, s.Name, value)
	}
	return fmt.Sprintf("%s: %d", s.Name, value)
}

// SizePath is the place of the number that the user would change to resize the workload.
func (w *Workload) SizePath() *field.Path {
	if len(w.Sizes) == 0 {
		return w.Path
	}
	return w.Sizes[0].Path
}

// Resized returns the workload as it would be with another value for each size. Its pod sets are copies, in the same order.
func (w *Workload) Resized(valueOf func(Size) int) *Workload {
	resized := *w
	resized.PodSets, resized.Sizes = nil, slices.Clone(w.Sizes)
	copies := map[*PodSet]*PodSet{}
	for _, pods := range w.PodSets {
		copies[pods] = new(*pods)
		resized.PodSets = append(resized.PodSets, copies[pods])
	}
	for i, size := range w.Sizes {
		changed := &resized.Sizes[i]
		changed.Value, changed.PodSets = valueOf(size), nil
		for _, pods := range size.PodSets {
			copies[pods].grow(changed.Value-size.Value, size.CountsGroups)
			changed.PodSets = append(changed.PodSets, copies[pods])
		}
		if size.Partition != nil {
			resized.Placement.Groups, _ = size.Partition(changed.Value)
		}
	}
	resized.Children = withPodSets(w.Children, copies)
	return &resized
}

// SizeFaults returns what its controller makes of its sizes.
func (w *Workload) SizeFaults() (found []finding.Finding) {
	for _, size := range w.Sizes {
		if size.Partition != nil {
			_, faults := size.Partition(size.Value)
			found = append(found, faults...)
		}
	}
	return found
}

func (p *PodSet) grow(by int, countsGroups bool) {
	if countsGroups {
		p.Replicas = max(0, p.Replicas+by)
		return
	}
	if p.Colocation.GroupSize == p.Parallelism {
		p.Colocation.GroupSize += by
	}
	p.Parallelism = max(0, p.Parallelism+by)
}

// withPodSets returns some steps for the copies of their pod sets. There is one parent of pods for each group of those.
func withPodSets(steps []Step, copies map[*PodSet]*PodSet) []Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		steps[i].PodSet, steps[i].Children = copies[step.PodSet], withPodSets(step.Children, copies)
		if len(step.Children) == 1 && step.Children[0].PodSet != nil {
			steps[i].Copies = copies[step.Children[0].PodSet].Replicas
		}
	}
	return steps
}
