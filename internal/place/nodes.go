package place

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The scheduler may find any of the ways to place a workload, so one is refused only if there is none.

// maxPlacingSteps bounds the work of trying pods on nodes, at about a second.
const maxPlacingSteps = 20_000_000

// attempt is a try at placing one copy of the workload on its group of nodes.
type attempt struct {
	*checker
	group []*corev1.Node
	// others are further nodes, for the pods that may leave the group.
	others []*corev1.Node
	// now counts what is in use, and the nodes that are down or tainted for a while.
	now bool
}

// fitError is a pod set for which there is too little room.
type fitError struct {
	*podSet
	count      int
	capacities []nodeCapacity
	// beside are the workload's other pods, where there is room without them.
	beside []*podSet
	// unproven says that another order of placing might have worked.
	unproven bool
}

// checkNodes reports what can never be placed, or else what cannot be placed now.
func (c *checker) checkNodes(choices [][]workload.QueuedPodSet, numa hardware.NUMA) {
	var podSets []*podSet
	steps := 0
	for _, queued := range choices[0] {
		set := c.newPodSet(queued.AdmittedPodSet)
		if set.Count() > 0 && (set.isSteered || set.IsMain || c.fleet.Cluster != nil) {
			podSets = append(podSets, set)
			steps += set.weight() * max(len(c.fleet.Cluster), len(c.fleet.Majority)) * len(choices)
		}
	}
	if steps > maxPlacingSteps {
		c.Add(finding.New(finding.RequestLimit, c.Path, "its pods have too many selectors, ports or resources to try them on every node; use fewer"))
		return
	}
	c.checkGates()

	faults := c.lastingFaults(podSets, choices)
	if len(faults) == 0 {
		faults = slices.Concat(c.checkAlignment(podSets, numa), c.checkSharedVolumes(podSets))
	}
	if len(faults) > 0 && c.Placement.IsAnywhere() && c.mayGainNodes() {
		faults = unlessNodesCome(faults)
	}
	if len(faults) == 0 && !c.IsStored {
		faults = c.presentFaults(asQueued(podSets, choices[0], false))
	}
	c.Add(faults...)
	for _, set := range podSets {
		if set.claims != nil && set.claims.err != nil {
			c.Add(finding.CouldNotCheck(set.claims.path, answer.Trouble(set.claims.err), "the DRA claims of "+set.Noun+" "+set.Name))
		}
	}
}

// lastingFaults are those of the first choice, which is the one that an idle queue makes.
func (c *checker) lastingFaults(podSets []*podSet, choices [][]workload.QueuedPodSet) []finding.Finding {
	faults := c.placeOnEveryGroup(asQueued(podSets, choices[0], false), false)
	hasFlavors := slices.ContainsFunc(choices[0], func(pods workload.QueuedPodSet) bool { return pods.Flavor.Name != "" })
	if len(faults) == 0 || !hasFlavors {
		return faults
	}
	// Kueue may pick another flavor, and a later release may keep the pods' own tolerations.
	mayStart := slices.ContainsFunc(choices, func(choice []workload.QueuedPodSet) bool {
		return len(c.placeOnEveryGroup(asQueued(podSets, choice, true), false)) == 0
	})
	for i, f := range faults {
		faults[i] = f.UnknownIf(mayStart)
	}
	return faults
}

func (c *checker) presentFaults(podSets []*podSet) []finding.Finding {
	var err error
	c.occupants, err = c.cluster.Occupants(c.ctx)
	if err != nil {
		c.Add(workload.Unchecked("what is in use on the nodes now ("+err.Error()+")", err))
	}
	faults := c.placeOnEveryGroup(podSets, true)
	if len(faults) == 0 {
		faults = c.checkToleratedOutages(podSets)
	}
	for i := range faults {
		faults[i].Rule = finding.FitBusy
		faults[i].Certainty = finding.NotNow
	}
	return faults
}

// placeOnEveryGroup reports the first group on which the workload does not fit.
func (c *checker) placeOnEveryGroup(podSets []*podSet, now bool) (found []finding.Finding) {
	for _, group := range c.groups {
		a := attempt{checker: c, group: group, now: now}
		fitErrors := a.place(podSets)
		if len(fitErrors) > 0 && !c.Placement.IsAnywhere() && slices.ContainsFunc(podSets, func(set *podSet) bool { return set.mayLeaveGroup }) {
			a.others = c.nodesOutside(group)
			fitErrors = a.place(podSets)
		}
		for _, failure := range fitErrors {
			found = append(found, a.report(failure))
		}
		if len(found) > 0 {
			return found
		}
		// The sets that are not steered have found room in the cluster, and need not be tried for each group.
		podSets = slices.DeleteFunc(slices.Clone(podSets), func(set *podSet) bool { return !set.isSteered })
	}
	return nil
}

// report returns the finding for a set that does not fit, with the doubts about it.
func (a attempt) report(failure fitError) finding.Finding {
	isInDoubt := failure.unproven || !failure.isSteered && !failure.IsMain && a.mayGainNodes()
	if a.Placement.IsAnywhere() {
		return a.explainAnywhere(failure).UnknownIf(isInDoubt)
	}
	return a.explain(failure).UnknownIf(isInDoubt || a.agentsMayMend(failure.podSet, failure.capacities[:len(a.group)]))
}

func (c *checker) nodesOutside(group []*corev1.Node) []*corev1.Node {
	inGroup := sets.New(hardware.NodeNames(group)...)
	return slices.DeleteFunc(slices.Clone(c.fleet.Cluster), func(node *corev1.Node) bool { return inGroup.Has(node.Name) })
}

// place tries each pod set by itself, and then those that run at the same time.
func (a attempt) place(podSets []*podSet) (fitErrors []fitError) {
	var concurrent []*podSet
	for _, set := range podSets {
		capacities := a.capacities(set, nil)
		if room, _ := set.roomIn(capacities); room < a.count(set) {
			fitErrors = append(fitErrors, fitError{podSet: set, count: a.count(set), capacities: capacities})
		}
		if !set.RunsToCompletionFirst {
			concurrent = append(concurrent, set)
		}
	}
	if len(fitErrors) > 0 || len(concurrent) < 2 {
		return fitErrors
	}
	return a.placeTogether(concurrent)
}

// count is no more than the group has nodes for, since too few nodes are a finding of their own.
func (a attempt) count(set *podSet) int {
	workers := len(a.group)
	if a.Placement.LauncherTakesNode {
		workers = max(workers-1, 1)
	}
	switch {
	case a.Placement.IsAnywhere():
	case set.IsMain && a.Placement.Pinned:
		return set.Replicas * workers
	case set.IsMain:
		return set.Replicas * min(set.Parallelism, workers)
	}
	return set.Count()
}

func (a attempt) capacities(set *podSet, placed map[*corev1.Node][]*podSet) []nodeCapacity {
	state := nodeState{now: a.now, placed: placed}
	capacities := make([]nodeCapacity, 0, len(a.group))
	for _, node := range a.group {
		capacities = append(capacities, a.capacityOf(set, node, true, state))
	}
	if set.mayLeaveGroup {
		for _, node := range a.others {
			capacities = append(capacities, a.capacityOf(set, node, false, state))
		}
	}
	return capacities
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// checkGates warns of pods that wait for something which Gantry cannot see.
func (c *checker) checkGates() {
	for _, pod := range c.PodSets {
		if gates := pod.Spec.SchedulingGates; len(gates) > 0 {
			c.Add(finding.New(finding.FitBusy, pod.Locate.Path("spec.schedulingGates"),
				"the pods of %s wait until something removes their gate %s; remove it if nothing will",
				pod, finding.Quote(gates[0].Name)).AsNotNow())
		}
	}
}
