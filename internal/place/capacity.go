package place

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// nodeCapacity is what one node can do for the pods of one set.
type nodeCapacity struct {
	node *corev1.Node
	// room is how many of them it can hold, and limit why not more.
	room  int
	limit obstacle
}

// obstacle is what keeps a pod, or one more, off a node. Equal ones are reported together.
type obstacle struct {
	cause cause
	// At most one of these says more.
	taint    corev1.Taint
	resource corev1.ResourceName
	key      topologyKey
	port     int32
	volume   *volume
	claims   *claims
	rule     *neighbourRule
	// reason is a clause that the topology key follows.
	reason string
}

// cause is in the order of the scheduler's filters. A later one is nearer to a fit, and so the better one to report.
type cause int

const (
	notSelected cause = iota
	otherHostname
	otherFlavor
	missingLabel
	volumeElsewhere
	nodeDown
	taintInTheWay
	closedByNeighbours
	portTaken
	tooLittle
	sharedByMPS
	tooFewDevices
	keptApart
	keptTogether
	keptEven
	nothing
)

// nodeState says what is judged beside the lasting facts of a node.
type nodeState struct {
	// now counts what is in use, and the nodes that are down or tainted for a while.
	now bool
	// placed are the workload's other pods, by node.
	placed map[*corev1.Node][]*podSet
}

// capacityOf follows the scheduler's filters, and then the kubelet's.
func (c *checker) capacityOf(set *podSet, node *corev1.Node, inGroup bool, state nodeState) nodeCapacity {
	if limit, isBarred := c.barrier(set, node, inGroup, state.now); isBarred {
		return nodeCapacity{node: node, limit: limit}
	}
	taken := hardware.Amounts{}
	var ports []hardware.Port
	if state.now {
		ports = c.addInUse(taken, set, node)
	}
	if number, clashes := hardware.PortClash(set.ports, ports); clashes {
		return nodeCapacity{node: node, limit: obstacle{cause: portTaken, port: number}}
	}
	for _, other := range state.placed[node] {
		if set.excludes(other) {
			return nodeCapacity{node: node, limit: obstacle{cause: keptApart}}
		}
		taken.Add(other.requests)
	}

	capacity := nodeCapacity{node: node, limit: obstacle{cause: tooLittle}}
	capacity.room, capacity.limit.resource = c.roomByResources(set, node, taken, state.now)
	lower := func(room int, limit obstacle) {
		if room < capacity.room {
			capacity.room, capacity.limit = room, limit
		}
	}
	if len(set.ports) > 0 {
		lower(1, obstacle{cause: portTaken, port: set.ports[0].Number})
	}
	if usesMPS(node) && sharedGPUs(set.Pod) > 1 {
		lower(0, obstacle{cause: sharedByMPS})
	}
	if set.claims != nil && capacity.room > 0 {
		lower(c.roomByDevices(set.claims, node, state.now), obstacle{cause: tooFewDevices, claims: set.claims})
	}
	for _, name := range set.resources {
		if wanted := set.throughDRA[name]; set.isThroughDRA(name, node) && capacity.room > 0 {
			room := 0
			if wanted.mayBeOn(node, c.fleet) {
				room = c.roomByDevices(wanted, node, state.now)
			}
			lower(room, obstacle{cause: tooFewDevices, claims: wanted})
		}
	}
	return capacity
}

// barrier returns what keeps every such pod off a node, however empty it is.
func (c *checker) barrier(set *podSet, node *corev1.Node, inGroup, now bool) (_ obstacle, isBarred bool) {
	selector := set.selector
	if inGroup {
		selector = set.selectorInGroup
	}
	selected, err := selector.Match(node)
	if named := set.Pod.Spec.NodeName; !selected && err == nil || named != "" && named != node.Name {
		return obstacle{cause: notSelected}, true
	}
	if hostname := node.Labels[corev1.LabelHostname]; inGroup && set.isSteered && c.pinsByHostname() && hardware.HasKubelet(node) && hostname != "" && hostname != node.Name {
		return obstacle{cause: otherHostname}, true
	}
	if !set.Flavor.Selects(node) {
		return obstacle{cause: otherFlavor}, true
	}
	for _, key := range set.requiredLabels {
		if _, labelled := node.Labels[key.label]; !labelled {
			return obstacle{cause: missingLabel, key: key}, true
		}
	}
	for i, v := range set.volumes {
		if !v.reaches(node) {
			return obstacle{cause: volumeElsewhere, volume: &set.volumes[i]}, true
		}
	}
	if now && hardware.IsDown(node) {
		return obstacle{cause: nodeDown}, true
	}
	if taint, isBarred := set.untolerated(node, now); isBarred {
		return obstacle{cause: taintInTheWay, taint: taint}, true
	}
	for i, rule := range set.neighbourRules {
		if now && rule.closes(node) {
			return obstacle{cause: closedByNeighbours, rule: &set.neighbourRules[i]}, true
		}
	}
	return obstacle{}, false
}

// pinsByHostname reports whether the placement takes the names of nodes for their hostname labels.
func (c *checker) pinsByHostname() bool {
	return c.Placement.Pinned || c.Placement.Terms[0].Key == corev1.LabelHostname && slices.Contains(c.Placement.Terms[0].Values, c.groups[0][0].Name)
}

// roomIn returns how many of a set's pods some nodes can hold together. Where its affinity allows fewer than the nodes do, it says so.
func (set *podSet) roomIn(capacities []nodeCapacity) (room int, limit obstacle) {
	limit.cause = nothing
	for _, capacity := range capacities {
		room += capacity.room
	}
	for _, key := range set.antiAffinityKeys {
		domains, unlabelled := roomByDomain(capacities, key)
		if fits := len(domains) + unlabelled; fits < room {
			room, limit = fits, obstacle{cause: keptApart, key: key, reason: "its anti-affinity allows one for each"}
		}
	}
	for _, together := range set.colocations {
		domains, _ := roomByDomain(capacities, together.key)
		if fits := together.room(domains, set.Count()); fits < room {
			room, limit = fits, obstacle{cause: keptTogether, key: together.key, reason: together.describe(set.Count())}
		}
	}
	for _, even := range set.spreads {
		if fits := even.room(set, capacities); fits < room {
			room, limit = fits, obstacle{cause: keptEven, key: even.key, reason: even.describe(set, capacities)}
		}
	}
	return room, limit
}

func roomByDomain(capacities []nodeCapacity, key topologyKey) (domains map[string]int, unlabelled int) {
	domains = map[string]int{}
	for _, capacity := range capacities {
		domain, labelled := capacity.node.Labels[key.label]
		switch {
		case !labelled:
			unlabelled += capacity.room
		case capacity.room > 0:
			domains[domain] += capacity.room
		}
	}
	return domains, unlabelled
}

// addInUse adds what is taken on a node by pods that these would not preempt, and returns their ports.
func (c *checker) addInUse(taken hardware.Amounts, set *podSet, node *corev1.Node) (ports []hardware.Port) {
	if c.occupants == nil {
		return nil
	}
	for _, occupant := range c.occupants.On(node.Name) {
		if occupant.Priority() < set.lowestThatStays() {
			continue
		}
		occupant.AddTo(taken)
		ports = append(ports, occupant.Ports()...)
	}
	return ports
}
