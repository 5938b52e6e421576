package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// offer is what one node can do for the pods of one job.
type offer struct {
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
	portTaken
	tooLittle
	sharedByMPS
	tooFewDevices
	keptApart
	keptTogether
	nothing
)

// moment says what is judged beside the lasting facts of a node.
type moment struct {
	// now counts what is in use, and the nodes that are down or tainted for a while.
	now bool
	// placed are the run's other pods, by node.
	placed map[*corev1.Node][]*applicant
}

// offerOf follows the scheduler's filters, and then the kubelet's.
func (c *checker) offerOf(a *applicant, node *corev1.Node, inGroup bool, m moment) offer {
	if limit, isBarred := c.barrier(a, node, inGroup, m.now); isBarred {
		return offer{node: node, limit: limit}
	}
	taken := amounts{}
	var ports []Port
	if m.now {
		ports = c.addInUse(taken, a, node)
	}
	if number, clashes := clash(a.ports, ports); clashes {
		return offer{node: node, limit: obstacle{cause: portTaken, port: number}}
	}
	for _, other := range m.placed[node] {
		if a.excludes(other) {
			return offer{node: node, limit: obstacle{cause: keptApart}}
		}
		taken.add(other.requests)
	}

	o := offer{node: node, limit: obstacle{cause: tooLittle}}
	o.room, o.limit.resource = c.roomByResources(a, node, taken)
	lower := func(room int, limit obstacle) {
		if room < o.room {
			o.room, o.limit = room, limit
		}
	}
	if len(a.ports) > 0 {
		lower(1, obstacle{cause: portTaken, port: a.ports[0].number})
	}
	if usesMPS(node) && sharedGPUs(a.Admitted) > 1 {
		lower(0, obstacle{cause: sharedByMPS})
	}
	if a.claims != nil && o.room > 0 {
		lower(c.roomByDevices(a.claims, node, m.now), obstacle{cause: tooFewDevices})
	}
	return o
}

// barrier returns what keeps every such pod off a node, however empty it is.
func (c *checker) barrier(a *applicant, node *corev1.Node, inGroup, now bool) (_ obstacle, isBarred bool) {
	selector := a.selector
	if inGroup {
		selector = a.selectorInGroup
	}
	selected, err := selector.Match(node)
	if named := a.Admitted.Spec.NodeName; !selected && err == nil || named != "" && named != node.Name {
		return obstacle{cause: notSelected}, true
	}
	if hostname := node.Labels[corev1.LabelHostname]; inGroup && a.confined && c.pinsByHostname() && HasKubelet(node) && hostname != "" && hostname != node.Name {
		return obstacle{cause: otherHostname}, true
	}
	if !a.flavor.selects(node) {
		return obstacle{cause: otherFlavor}, true
	}
	for _, key := range a.labelKeys {
		if _, labelled := node.Labels[key.label]; !labelled {
			return obstacle{cause: missingLabel, key: key}, true
		}
	}
	for i, v := range a.volumes {
		if !v.reaches(node) {
			return obstacle{cause: volumeElsewhere, volume: &a.volumes[i]}, true
		}
	}
	if now && isDown(node) {
		return obstacle{cause: nodeDown}, true
	}
	taint, isBarred := a.untolerated(node, now)
	return obstacle{cause: taintInTheWay, taint: taint}, isBarred
}

// pinsByHostname reports whether the placement takes the names of nodes for their hostname labels.
func (c *checker) pinsByHostname() bool {
	return c.Placement.Pinned || c.Placement.Terms[0].Key == corev1.LabelHostname && slices.Contains(c.Placement.Terms[0].Values, c.Placement.Groups[0][0].Name)
}

// roomIn returns how many of a job's pods some nodes can hold together. Where its affinity allows fewer than the nodes do, it says so.
func (a *applicant) roomIn(offers []offer) (room int, limit obstacle) {
	limit.cause = nothing
	for _, o := range offers {
		room += o.room
	}
	for _, key := range a.apart {
		domains, unlabelled := roomByDomain(offers, key)
		if fits := len(domains) + unlabelled; fits < room {
			room, limit = fits, obstacle{cause: keptApart, key: key}
		}
	}
	for _, key := range a.together {
		domains, _ := roomByDomain(offers, key)
		if fits := slices.Max(append(slices.Collect(maps.Values(domains)), 0)); fits < room {
			room, limit = fits, obstacle{cause: keptTogether, key: key}
		}
	}
	return room, limit
}

func roomByDomain(offers []offer, key topologyKey) (domains map[string]int, unlabelled int) {
	domains = map[string]int{}
	for _, o := range offers {
		domain, labelled := o.node.Labels[key.label]
		switch {
		case !labelled:
			unlabelled += o.room
		case o.room > 0:
			domains[domain] += o.room
		}
	}
	return domains, unlabelled
}
