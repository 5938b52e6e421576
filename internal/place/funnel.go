package place

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Funnel shows how the constraints of a workload's main pods narrow the nodes down, one after the other.
type Funnel struct {
	// Pods is how many of those there are.
	Pods   int     `json:"pods"`
	Stages []Stage `json:"stages"`
	// Free is what the nodes that suit them have left now, of the resource that matters most.
	Free string `json:"free,omitempty"`
	// Preempts says that they have room now only once the scheduler has evicted pods of a lower priority.
	Preempts bool `json:"preempts,omitempty"`
}

// Stage is what is left after one constraint.
type Stage struct {
	Constraint string `json:"constraint"`
	Nodes      int    `json:"nodes"`
	// Room is how many of the pods those hold. It is nil while nothing limits that.
	Room  *int `json:"room,omitempty"`
	Binds bool `json:"binds,omitempty"`
}

// The stages that are not about the lasting facts of the nodes.
const (
	InUseNow  = "in use now"
	WithPools = "with pools"
)

// constraints each give a pod set back some of what it asks for.
var constraints = []struct {
	name    string
	restore func(set, whole *podSet)
}{
	{"selector", func(_, _ *podSet) {}},
	{"taints", func(set, whole *podSet) { set.tolerations, set.tolerates = whole.tolerations, whole.tolerates }},
	{"GPUs", func(set, whole *podSet) {
		set.resources = slices.DeleteFunc(slices.Clone(whole.resources), func(name corev1.ResourceName) bool { return !hardware.IsExtended(name) })
		set.claims = whole.claims
	}},
	{"CPU and memory", func(set, whole *podSet) { set.resources = whole.resources }},
	{"volumes", func(set, whole *podSet) { set.volumes = whole.volumes }},
	{"topology", func(set, whole *podSet) { *set = *whole }},
}

// FunnelOf takes what [Check] takes. It returns nil where the nodes are not known.
func FunnelOf(ctx context.Context, on Site, w *workload.Workload, turn workload.Turn, admitted []workload.AdmittedPodSet) *Funnel {
	c, err := newChecker(ctx, on, w, turn, admitted)
	if err != nil || turn.RunsElsewhere || len(admitted) == 0 || c.fleet.MadeUp || len(c.groups) == 0 {
		return nil
	}
	main := []*podSet{c.newPodSet(admitted[max(0, slices.IndexFunc(admitted, func(pods workload.AdmittedPodSet) bool { return pods.IsMain }))])}
	a := attempt{checker: c, group: distinct(c.groups)}
	whole := c.asQueued(main, turn.Choices[0], asKnown)[0]
	f := &Funnel{Pods: whole.Count(), Stages: []Stage{{Constraint: "all nodes", Nodes: max(len(c.fleet.Cluster), len(a.group))}}}

	set := whole.onlySelecting()
	for _, constraint := range constraints {
		constraint.restore(set, whole)
		f.Stages = append(f.Stages, a.stage(constraint.name, set))
	}
	if c.readWhatRuns(main) && c.occupants != nil {
		a.now, whole = true, c.asQueued(main, turn.Choices[0], asNow)[0]
		f.addWhatRuns(a, whole)
	}
	if c.Placement.IsAnywhere() && len(c.growth().Pools) > 0 {
		last := f.Stages[len(f.Stages)-1]
		grown := a.withPools(whole, a.capacities(whole, nil), now)
		f.Stages = append(f.Stages, Stage{Constraint: WithPools, Nodes: last.Nodes, Room: limited(ptr.Deref(last.Room, unlimited) + grown.inPools)})
	}
	return f
}

// distinct returns the nodes of some groups. The last group may repeat some of the one before.
func distinct(groups [][]*corev1.Node) []*corev1.Node {
	seen := sets.New[*corev1.Node]()
	return slices.DeleteFunc(slices.Concat(groups...), func(node *corev1.Node) bool {
		defer seen.Insert(node)
		return seen.Has(node)
	})
}

// onlySelecting returns pods that have this set's selectors, and ask for nothing else.
func (set *podSet) onlySelecting() *podSet {
	return &podSet{
		AdmittedPodSet: set.AdmittedPodSet, isSteered: set.isSteered, selector: set.selector, selectorInGroup: set.selectorInGroup,
		tolerations: toleratesAll, tolerates: map[corev1.Taint]bool{}, requests: set.requests, throughDRA: set.throughDRA,
	}
}

func (a attempt) stage(name string, set *podSet) Stage {
	capacities := a.capacities(set, nil)
	room, _ := set.roomIn(capacities)
	return Stage{Constraint: name, Nodes: len(capacitiesWhere(capacities, func(capacity nodeCapacity) bool { return capacity.room > 0 })), Room: limited(room)}
}

func limited(room int) *int {
	if room >= unlimited {
		return nil
	}
	return &room
}

func (f *Funnel) addWhatRuns(a attempt, set *podSet) {
	inUse := a.stage(InUseNow, set)
	f.Stages = append(f.Stages, inUse)

	patient := *set
	patient.Pod = set.Pod.DeepCopy()
	patient.Pod.Spec.PreemptionPolicy = new(corev1.PreemptNever)
	f.Preempts = ptr.Deref(inUse.Room, unlimited) >= f.Pods && ptr.Deref(a.stage("", &patient).Room, unlimited) < f.Pods

	scarce, free := set.resources[0], int64(0)
	for _, node := range a.group {
		if a.capacityOf(set, node, true, nodeState{}).room > 0 && !hardware.IsDown(node) {
			taken := hardware.Amounts{}
			a.addInUse(taken, &patient, node)
			have, _ := a.fleet.Allocatable(node, scarce)
			free = min(hardware.MaxAmount, free+max(0, have-taken[scarce]))
		}
	}
	f.Free = hardware.FormatAmount(scarce, free) + " " + string(scarce)
}

// MarkBinding marks the first stage that leaves as little room as any does. With isForEver it passes over what is in use now,
// and marks the pools if those add to the room. It returns the stage's name.
func (f *Funnel) MarkBinding(isForEver bool) string {
	stages := f.Stages[1:]
	room := func(stage Stage) int { return ptr.Deref(stage.Room, unlimited) }
	switch last := len(stages) - 1; {
	case isForEver && stages[last].Constraint == WithPools && room(stages[last]) > room(stages[last-1]):
		stages = stages[last:]
	case isForEver:
		stages = stages[:len(constraints)]
	}
	tightest := slices.MinFunc(stages, func(a, b Stage) int { return cmp.Compare(room(a), room(b)) })
	stages[slices.Index(stages, tightest)].Binds = true
	return tightest.Constraint
}
