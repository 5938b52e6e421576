package place

import (
	"slices"
	"strings"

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
	// excludedBy is set where those other pods may not share a domain with these.
	excludedBy *colocation
	// wholeGroups is set where too few domains hold a group that is made of these and other pods.
	wholeGroups *int
	// unproven says that another order of placing might have worked.
	unproven bool
}

// checkNodes reports what can never be placed, or else what cannot be placed now.
func (c *checker) checkNodes(numa hardware.NUMA) {
	var podSets []*podSet
	steps := 0
	for _, pods := range c.admitted {
		set := c.newPodSet(pods)
		if set.Count() > 0 && c.knowsNodesFor(set) {
			podSets = append(podSets, set)
			steps += set.weight() * max(len(c.fleet.Cluster), len(c.fleet.Majority)) * len(c.turn.Choices)
		}
	}
	if steps > maxPlacingSteps {
		c.Add(finding.New(finding.RequestLimit, c.Path, "its pods have too many selectors, ports or resources to try them on every node; use fewer"))
		return
	}
	c.checkGates()

	c.Add(c.faultsOf(podSets, numa)...)
	for _, set := range podSets {
		for _, wanted := range set.allClaims() {
			if wanted.err != nil {
				c.Add(finding.CouldNotCheck(wanted.path, answer.Trouble(wanted.err), "the DRA claims of "+set.Noun+" "+set.Name))
			}
		}
	}
}

// knowsNodesFor is false for pods that may go on nodes which are not known. With no cluster, the declared pools are taken for all that have devices.
func (c *checker) knowsNodesFor(set *podSet) bool {
	if c.Placement.IsAnywhere() {
		return c.knowsNodes || slices.ContainsFunc(set.resources, hardware.IsExtended)
	}
	return set.isSteered || set.IsMain || c.fleet.Cluster != nil
}

// faultsOf returns the first kind of fault that there is: a slip, what lasts, what the kubelet refuses, and what is in the way now.
func (c *checker) faultsOf(podSets []*podSet, numa hardware.NUMA) []finding.Finding {
	faults := c.lastingFaults(podSets)
	if len(faults) > 0 && c.Placement.IsAnywhere() {
		if slips := c.checkSlips(podSets); len(slips) > 0 {
			return slips
		}
		faults = c.lastingWithPools(podSets, faults)
	}
	if slices.ContainsFunc(faults, workload.StopsObject) || len(faults) > 0 && !c.Placement.IsAnywhere() {
		return faults
	}
	ofKubelet := c.checkSharedVolumes(podSets)
	if len(faults) > 0 && !slices.ContainsFunc(ofKubelet, workload.StopsObject) {
		return faults
	}
	if !c.scales && len(faults) == 0 {
		ofKubelet = slices.Concat(c.unlessNodesCome(c.checkAlignment(podSets, numa)), ofKubelet, c.checkGPUShares(podSets))
	}
	if len(ofKubelet) > 0 || c.IsStored && c.OwnPods == nil && !c.RunsLater || c.turn.Preempts || !c.knowsNodes {
		return ofKubelet
	}
	return c.presentFaults(podSets)
}

// lastingFaults are certain only if they remain when all that is not known is taken in the workload's favour.
func (c *checker) lastingFaults(podSets []*podSet) []finding.Finding {
	faults := c.faultsOfLikeliest(podSets, asKnown)
	if len(faults) == 0 {
		return nil
	}
	choices := c.turn.Choices
	if c.turn.HasUnknownChoices {
		choices = workload.Unqueued(c.Workload).Choices
	}
	var certain []finding.Finding
	for _, choice := range choices {
		remaining := c.placeOnEveryGroup(c.asQueued(podSets, choice, atBest), false)
		if len(remaining) == 0 {
			return workload.UnknownIf(faults, true)
		}
		if certain == nil {
			certain = remaining
		}
	}
	return certain
}

// faultsOfLikeliest are those of the queue's first choice. Where Kueue itself finds no nodes for that, it goes on to the next.
func (c *checker) faultsOfLikeliest(podSets []*podSet, as reading) (ofFirst []finding.Finding) {
	for i, choice := range c.turn.Choices {
		faults := c.placeOnEveryGroup(c.asQueued(podSets, choice, as), as == asNow)
		if len(faults) == 0 {
			return nil
		}
		if i == 0 {
			ofFirst = faults
		}
		if !slices.ContainsFunc(choice, func(pods workload.QueuedPodSet) bool { return pods.Flavor.Topology != nil }) {
			break
		}
	}
	return ofFirst
}

func (c *checker) presentFaults(podSets []*podSet) []finding.Finding {
	if !c.RunsLater && !c.readWhatRuns(podSets) {
		return nil
	}
	faults := c.faultsOfLikeliest(podSets, asNow)
	if len(faults) > 0 && c.Placement.IsAnywhere() {
		faults = c.presentWithPools(podSets, faults)
	} else if len(faults) == 0 {
		queued := c.asQueued(podSets, c.turn.Choices[0], asNow)
		faults = slices.Concat(c.checkToleratedOutages(queued), c.checkAssignments(queued))
	}
	for i := range faults {
		faults[i].Rule = finding.FitBusy
		faults[i].Certainty = finding.NotNow
	}
	return faults
}

// readWhatRuns is false where the workload's own pods cannot be told from the others.
func (c *checker) readWhatRuns(podSets []*podSet) bool {
	var err error
	c.occupants, err = c.cluster.Occupants(c.ctx)
	if err != nil {
		what := "what is in use on the nodes now"
		if why := err.Error(); why != answer.ErrNotChecked.Error() { // the heading of that list says as much
			what += " (" + why + ")"
		}
		c.Add(workload.Unchecked(what, err))
	}
	if c.OwnPods != nil && !c.leaveOutOwnPods(podSets) {
		return false
	}
	for _, set := range podSets {
		set.neighbourRules = c.neighbourRulesOf(set, podSets)
	}
	return true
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
	if a.Placement.IsAnywhere() {
		return a.explainAnywhere(failure).UnknownIf(failure.unproven || a.agentsMayMend(failure.podSet, failure.capacities))
	}
	isInDoubt := failure.unproven || !failure.isSteered && !failure.IsMain && a.mayGainNodes()
	return a.explain(failure).UnknownIf(isInDoubt || a.agentsMayMend(failure.podSet, failure.capacities[:len(a.group)]))
}

func (c *checker) nodesOutside(group []*corev1.Node) []*corev1.Node {
	inGroup := sets.New(hardware.NodeNames(group)...)
	return slices.DeleteFunc(slices.Clone(c.fleet.Cluster), func(node *corev1.Node) bool { return inGroup.Has(node.Name) })
}

// place tries each pod set by itself, and then those that run at the same time.
func (a attempt) place(podSets []*podSet) (fitErrors []fitError) {
	if a.fitsApart(podSets) {
		return nil
	}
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
	if excluded := slices.Concat(a.placeOutsideExclusiveDomains(concurrent), a.placeUnits(concurrent)); len(excluded) > 0 {
		return excluded[:1]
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
		isKueues := func(gate corev1.PodSchedulingGate) bool { return strings.HasPrefix(gate.Name, "kueue.x-k8s.io/") }
		if gates := slices.DeleteFunc(slices.Clone(pod.Spec.SchedulingGates), isKueues); len(gates) > 0 {
			c.Add(finding.New(finding.FitBusy, pod.Locate.Path("spec.schedulingGates"),
				"the pods of %s wait until something removes their gate %s; remove it if nothing will",
				pod, finding.Quote(gates[0].Name)).AsNotNow())
		}
	}
}
