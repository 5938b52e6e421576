package place

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// explain names the one obstacle that is most worth removing.
func (a attempt) explain(failure fitError) finding.Finding {
	room, byAffinity := failure.roomIn(failure.capacities)
	if failure.excludedBy != nil {
		key := failure.excludedBy.key
		return finding.New(finding.FitPlacement, failure.locate(key), "keeps the %s out of the %s of %s, and it has no room in another%s; remove it, or let that job use other nodes",
			failure.beside[0], finding.Quote(key.label), failure, a.when())
	}
	if failure.wholeGroups != nil {
		return finding.New(finding.FitPlacement, failure.Colocation.Path, "gives each of %s a %s of its own, and %d can hold one%s; remove it, or use smaller groups",
			finding.Plural(failure.Replicas, "group"), finding.Quote(failure.Colocation.Label), *failure.wholeGroups, a.when())
	}
	if failure.beside != nil {
		return a.crowded(failure, room)
	}
	// A node with no room at all says more than one with too little.
	var worst nodeCapacity
	var nodes []*corev1.Node
	for i, capacity := range failure.capacities {
		isElsewhere := i >= len(a.group) && capacity.limit.cause == notSelected
		switch {
		case isElsewhere || capacity.room >= failure.count:
		case nodes == nil || cmp.Or(compareBools(capacity.room == 0, worst.room == 0), cmp.Compare(capacity.limit.cause, worst.limit.cause)) > 0:
			worst, nodes = capacity, []*corev1.Node{capacity.node}
		case capacity.limit == worst.limit && (capacity.room == 0) == (worst.room == 0):
			nodes = append(nodes, capacity.node)
		}
	}
	switch {
	case byAffinity.cause != nothing && (byAffinity.cause == keptEven || nodes == nil || worst.room > 0 || len(failure.capacities)-len(nodes) >= failure.count):
		return a.affinityUnmet(failure, byAffinity, room)
	case worst.room > 0:
		return a.tooFewPlaces(failure, worst.limit, room)
	}
	if failure.isSteered && len(a.groups) > 1 {
		nodes = a.targetNodesWith(failure.podSet, worst.limit)
	}
	return a.keptOff(failure.podSet, worst.limit, nodes)
}

// targetNodesWith returns the nodes of every group that an obstacle closes to a pod.
func (a attempt) targetNodesWith(set *podSet, limit obstacle) (nodes []*corev1.Node) {
	seen := sets.New[*corev1.Node]()
	for _, node := range slices.Concat(a.groups...) {
		if capacity := a.capacityOf(set, node, true, nodeState{now: a.now}); capacity.room == 0 && capacity.limit == limit && !seen.Has(node) {
			nodes = append(nodes, node)
		}
		seen.Insert(node)
	}
	return nodes
}

// keptOff words the finding for nodes that cannot take one pod.
func (a attempt) keptOff(set *podSet, limit obstacle, nodes []*corev1.Node) finding.Finding {
	pods := "the pods of " + set.String()
	have := a.nodesHave(nodes)
	switch limit.cause {
	case notSelected:
		return a.notSelected(set, nodes)
	case otherHostname:
		return finding.New(finding.FitPlacement, a.Placement.Path,
			"%s a label %s other than the node's name, by which the controller pins the pods; %s", have, corev1.LabelHostname, a.Placement.UnpinFix)
	case otherFlavor:
		return finding.New(finding.FitQueue, a.Queue.Path,
			"Kueue sends %s to the nodes of the ResourceFlavor %s (%s), and %s other labels; use a queue with a flavor for them",
			pods, finding.Quote(set.Flavor.Name), labels.Set(set.Flavor.NodeLabels), have)
	case missingLabel:
		return finding.New(finding.FitPlacement, set.locate(limit.key), "%s no label %s, which %s need %s; %s", have, finding.Quote(limit.key.label), pods, limit.key.purpose(),
			finding.Hint(limit.key.label, slices.Collect(maps.Keys(nodes[0].Labels)), "use a label that they have"))
	case volumeElsewhere:
		return finding.New(finding.FitPlacement, limit.volume.path,
			"%s, to which %s no access; use another claim, or target nodes where the volume is", limit.volume.whereabouts, have)
	case closedByNeighbours:
		return a.keptOffByNeighbours(set, limit.rule, nodes)
	case nodeDown:
		return finding.New(finding.FitBusy, a.Placement.Path, "%s no ready kubelet, so %s would wait; wait, or target other nodes", have, pods)
	case taintInTheWay:
		return a.tainted(set, limit.taint, nodes)
	case portTaken:
		return finding.New(finding.FitBusy, portPath(set, limit.port),
			"%s need the host port %d, and %s it in use now; use another port, or wait for other pods to end", pods, limit.port, have)
	case sharedByMPS:
		return finding.New(finding.FitGPUs, set.LocateRequest(hardware.ResourceGPU),
			"a container of %s asks for %d GPUs, and %s GPUs shared by MPS, of which the kubelet grants only 1; ask for 1, or target other nodes",
			set, sharedGPUs(set.Pod), have)
	case tooFewDevices:
		return a.lacksDevices(set, limit.claims, nodes)
	}
	if a.now {
		return a.busy(set, limit.resource, nodes)
	}
	return a.lacksResource(set, limit.resource, nodes)
}

func (a attempt) busy(set *podSet, name corev1.ResourceName, nodes []*corev1.Node) finding.Finding {
	if a.fleet.Awaited(nodes[0], name) > 0 {
		return finding.New(finding.FitBusy, set.LocateRequest(name), "a pod of %s asks for %s, and %s a device plugin that lists none now; wait until it is back, or have it checked",
			set, name, a.nodesHave(nodes[:1]))
	}
	var free int64
	for _, node := range nodes {
		have, _ := a.fleet.Allocatable(node, name)
		taken := hardware.Amounts{}
		a.addInUse(taken, set, node)
		free = max(free, have-taken[name])
	}
	return finding.New(finding.FitBusy, set.LocateRequest(name),
		"a pod of %s asks for %s %s, and %s at most %s free now; wait for other pods to end, or target other nodes",
		set, hardware.FormatAmount(name, set.requests[name]), name, a.nodesHave(nodes), hardware.FormatAmount(name, free))
}

// tooFewPlaces words the finding where each node can hold a pod, but not all of them can hold all.
func (a attempt) tooFewPlaces(failure fitError, limit obstacle, room int) finding.Finding {
	needs := fmt.Sprintf("the %s has %s", failure, finding.Plural(failure.count, "pod"))
	switch limit.cause {
	case portTaken:
		return finding.New(finding.FitPlacement, portPath(failure.podSet, limit.port),
			"%s, which each need the host port %d, and there are nodes for %d; remove the port, or run fewer pods", needs, limit.port, room)
	case tooFewDevices:
		return finding.New(finding.FitDevices, limit.claims.path, "%s, and the nodes have devices for %d%s; claim fewer, or run fewer pods", needs, room, a.when())
	}
	return finding.New(ruleOf(limit.resource), failure.LocateRequest(limit.resource),
		"%s, which each ask for %s %s, and the nodes have room for %d%s; ask for less, or run fewer pods",
		needs, hardware.FormatAmount(limit.resource, failure.requests[limit.resource]), limit.resource, room, a.when())
}

func (a attempt) affinityUnmet(failure fitError, limit obstacle, room int) finding.Finding {
	return finding.New(finding.FitPlacement, failure.locate(limit.key),
		"the %s has %s, %s %s, and so the nodes have room for %d%s; loosen it, or target other nodes",
		failure, finding.Plural(failure.count, "pod"), limit.reason, finding.Quote(limit.key.label), room, a.when())
}

// crowded points at the smaller pod set, whose request is the likelier mistake.
func (a attempt) crowded(failure fitError, room int) finding.Finding {
	other := failure.beside[0]
	needs := fmt.Sprintf("the %s has %s, and beside the %s", failure, finding.Plural(failure.count, "pod"), other)
	if number, clashes := hardware.PortClash(other.ports, failure.ports); clashes {
		return finding.New(finding.FitPlacement, portPath(other, number),
			"%s, which needs the same host port %d, there are nodes for %d; give one of them another port", needs, number, room)
	}
	if other.excludes(failure.podSet) {
		avoider := other
		if len(other.antiAffinitySelectors) == 0 {
			avoider = failure.podSet
		}
		return finding.New(finding.FitPlacement, avoider.Locate.Path("spec.affinity.podAntiAffinity"),
			"%s, with which anti-affinity lets them share no node, there are nodes for %d; loosen it", needs, room)
	}
	name := other.resources[0]
	for _, capacity := range failure.capacities {
		if capacity.limit.cause == tooLittle && other.requests[capacity.limit.resource] > 0 && capacity.room < failure.count {
			name = capacity.limit.resource
		}
	}
	return finding.New(ruleOf(name), other.LocateRequest(name),
		"%s, which asks for %s %s, the nodes have room for %d%s; ask for less there, or leave it room",
		needs, hardware.FormatAmount(name, other.requests[name]), name, min(room, failure.count-1), a.when())
}

func (a attempt) when() string {
	if a.now {
		return " now"
	}
	return ""
}

// areTheTarget reports whether some nodes are all of a workload's target.
func (c *checker) areTheTarget(nodes []*corev1.Node) bool {
	first := c.groups[0]
	isOnlyGroup := len(c.groups) == 1 && slices.Equal(nodes, first)
	return !c.Placement.IsAnywhere() && (isOnlyGroup || len(nodes) == len(c.fleet.Majority) && nodes[0] == first[0])
}

// nodesHave starts a clause about some nodes.
func (c *checker) nodesHave(nodes []*corev1.Node) string {
	switch {
	case c.Placement.IsAnywhere() && len(nodes) == len(c.groups[0]):
		return "the cluster's nodes have"
	case c.areTheTarget(nodes):
		return "the target nodes have"
	case len(nodes) == 1:
		return "the node " + finding.Quote(nodes[0].Name) + " has"
	}
	return "the nodes " + finding.List(hardware.NodeNames(nodes)) + " have"
}

func portPath(set *podSet, number int32) *field.Path {
	for i, container := range set.Spec.Containers {
		for j, port := range container.Ports {
			if port.HostPort == number || set.Spec.HostNetwork && port.ContainerPort == number {
				return set.Locate.Path(fmt.Sprintf("spec.containers[%d].ports[%d]", i, j))
			}
		}
	}
	return set.Locate.Path("spec.hostNetwork")
}
