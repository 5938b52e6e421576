package fit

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
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// explain names the one obstacle that is most worth removing.
func (j job) explain(m misfit) finding.Finding {
	room, byAffinity := m.roomIn(m.offers)
	if m.beside != nil {
		return j.crowded(m, room)
	}
	// A node with no room at all says more than one with too little.
	var worst offer
	var nodes []*corev1.Node
	for i, o := range m.offers {
		isElsewhere := i >= len(j.group) && o.limit.cause == notSelected
		switch {
		case isElsewhere || o.room >= m.count:
		case nodes == nil || cmp.Or(compareBools(o.room == 0, worst.room == 0), cmp.Compare(o.limit.cause, worst.limit.cause)) > 0:
			worst, nodes = o, []*corev1.Node{o.node}
		case o.limit == worst.limit && (o.room == 0) == (worst.room == 0):
			nodes = append(nodes, o.node)
		}
	}
	switch {
	case byAffinity.cause != nothing && (nodes == nil || worst.room > 0 || len(m.offers)-len(nodes) >= m.count):
		return j.affinityUnmet(m, byAffinity, room)
	case worst.room > 0:
		return j.tooFewPlaces(m, worst.limit, room)
	}
	if m.confined && len(j.Placement.Groups) > 1 {
		nodes = j.targetNodesWith(m.applicant, worst.limit)
	}
	return j.keptOff(m.applicant, worst.limit, nodes)
}

// targetNodesWith returns the nodes of every group that an obstacle closes to a pod.
func (j job) targetNodesWith(a *applicant, limit obstacle) (nodes []*corev1.Node) {
	seen := sets.New[*corev1.Node]()
	for _, node := range slices.Concat(j.Placement.Groups...) {
		if o := j.offerOf(a, node, true, moment{now: j.now}); o.room == 0 && o.limit == limit && !seen.Has(node) {
			nodes = append(nodes, node)
		}
		seen.Insert(node)
	}
	return nodes
}

// keptOff words the finding for nodes that cannot take one pod.
func (j job) keptOff(a *applicant, limit obstacle, nodes []*corev1.Node) finding.Finding {
	pods := "the pods of job " + finding.Quote(a.Job)
	have := j.nodesHave(nodes)
	placement := func(podField, format string, args ...any) finding.Finding {
		return finding.New(finding.FitPlacement, locate(a.Pod.Pod, podField), format, args...)
	}
	switch limit.cause {
	case notSelected:
		return j.notSelected(a, nodes)
	case otherHostname:
		return finding.New(finding.FitPlacement, j.Placement.Path,
			"%s a label %s other than the node's name, by which the controller pins the pods; use placement Unpinned without nodeNames", have, corev1.LabelHostname)
	case otherFlavor:
		return finding.New(finding.FitQueue, j.queuePath(),
			"Kueue sends %s to the nodes of the ResourceFlavor %s (%s), and %s other labels; use a queue with a flavor for them",
			pods, finding.Quote(a.flavor.name), labels.Set(a.flavor.nodeLabels), have)
	case missingLabel:
		return placement(limit.key.podField, "%s no label %s, which %s need as a topology key; %s", have, finding.Quote(limit.key.label), pods,
			finding.Hint(limit.key.label, slices.Collect(maps.Keys(nodes[0].Labels)), "label the nodes, or use a label that they have"))
	case volumeElsewhere:
		return finding.New(finding.FitPlacement, limit.volume.path,
			"the claim %s is bound to a volume to which %s no access; use another claim, or target nodes where the volume is", finding.Quote(limit.volume.claim), have)
	case nodeDown:
		return finding.New(finding.FitBusy, j.Placement.Path, "%s no ready kubelet, so %s would wait; repair or cordon what is down", have, pods)
	case taintInTheWay:
		return j.tainted(a, limit.taint, nodes)
	case portTaken:
		return finding.New(finding.FitBusy, portPath(a, limit.port),
			"%s need the host port %d, and %s it in use now; use another port, or wait for other pods to end", pods, limit.port, have)
	case sharedByMPS:
		return finding.New(finding.FitGPUs, largestRequest(a.Pod.Pod, hardware.ResourceGPU),
			"a container of job %s asks for %d GPUs, and %s GPUs shared by MPS, of which the kubelet grants only 1; ask for 1, or target other nodes",
			finding.Quote(a.Job), sharedGPUs(a.Admitted), have)
	case tooFewDevices:
		return j.lacksDevices(a, nodes)
	}
	if j.now {
		return j.busy(a, limit.resource, nodes)
	}
	return j.lacksResource(a, limit.resource, nodes)
}

func (j job) busy(a *applicant, name corev1.ResourceName, nodes []*corev1.Node) finding.Finding {
	var free int64
	for _, node := range nodes {
		have, _ := j.Fleet.allocatable(node, name)
		taken := amounts{}
		j.addInUse(taken, a, node)
		free = max(free, have-taken[name])
	}
	return finding.New(finding.FitBusy, largestRequest(a.Pod.Pod, name),
		"a pod of job %s asks for %s %s, and %s at most %s free now; wait for other pods to end, or target other nodes",
		finding.Quote(a.Job), format(name, a.requests[name]), name, j.nodesHave(nodes), format(name, free))
}

func (j job) notSelected(a *applicant, nodes []*corev1.Node) finding.Finding {
	spec, node, have := a.Admitted.Spec, nodes[0], j.nodesHave(nodes)
	if a.mayLeave && !a.confined && len(nodes) == len(j.group) {
		have = "the cluster's nodes have"
	}
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		want, got := spec.NodeSelector[key], node.Labels[key]
		if got == want {
			continue
		}
		fix := finding.Hint(key, slices.Collect(maps.Keys(node.Labels)), "remove it, or label the nodes")
		if got != "" {
			fix = finding.Hint(want, []string{got}, finding.Quote(node.Name)+" has "+finding.Quote(got))
		}
		return finding.New(finding.FitPlacement, locate(a.Pod.Pod, "spec.nodeSelector["+key+"]"),
			"the pods of job %s have the nodeSelector %s, and %s no such label; %s",
			finding.Quote(a.Job), finding.Quote(key+"="+want), have, fix)
	}
	podField := "spec.affinity.nodeAffinity"
	what := "labels that do not meet the node affinity"
	if spec.NodeName != "" {
		podField, what = "spec.nodeName", "other names than the nodeName"
	}
	return finding.New(finding.FitPlacement, locate(a.Pod.Pod, podField), "%s %s of job %s; remove it, or target nodes that match",
		have, what, finding.Quote(a.Job))
}

// tooFewPlaces words the finding where each node can hold a pod, but not all of them can hold all.
func (j job) tooFewPlaces(m misfit, limit obstacle, room int) finding.Finding {
	needs := fmt.Sprintf("the job %s has %s", finding.Quote(m.Job), Plural(m.count, "pod"))
	switch limit.cause {
	case portTaken:
		return finding.New(finding.FitPlacement, portPath(m.applicant, limit.port),
			"%s, which each need the host port %d, and there are nodes for %d; remove the port, or add nodes", needs, limit.port, room)
	case tooFewDevices:
		return finding.New(finding.FitDevices, m.claims.path, "%s, and the nodes have devices for %d%s; claim fewer, or add nodes", needs, room, j.when())
	}
	return finding.New(ruleOf(limit.resource), largestRequest(m.Pod.Pod, limit.resource),
		"%s, which each ask for %s %s, and the nodes have room for %d%s; ask for less, or add nodes",
		needs, format(limit.resource, m.requests[limit.resource]), limit.resource, room, j.when())
}

func (j job) affinityUnmet(m misfit, limit obstacle, room int) finding.Finding {
	rule := "its anti-affinity allows one for each"
	if limit.cause == keptTogether {
		rule = "its affinity needs all of them in one"
	}
	return finding.New(finding.FitPlacement, locate(m.Pod.Pod, limit.key.podField),
		"the job %s has %s, %s %s, and so the nodes have room for %d%s; loosen it, or target other nodes",
		finding.Quote(m.Job), Plural(m.count, "pod"), rule, finding.Quote(limit.key.label), room, j.when())
}

// crowded points at the smaller job, whose request is the likelier mistake.
func (j job) crowded(m misfit, room int) finding.Finding {
	other := m.beside[0]
	needs := fmt.Sprintf("the job %s has %s, and beside the job %s", finding.Quote(m.Job), Plural(m.count, "pod"), finding.Quote(other.Job))
	if number, clashes := clash(other.ports, m.ports); clashes {
		return finding.New(finding.FitPlacement, portPath(other, number),
			"%s, which needs the same host port %d, there are nodes for %d; give one of them another port", needs, number, room)
	}
	if other.excludes(m.applicant) {
		avoider := other
		if len(other.avoids) == 0 {
			avoider = m.applicant
		}
		return finding.New(finding.FitPlacement, locate(avoider.Pod.Pod, "spec.affinity.podAntiAffinity"),
			"%s, with which anti-affinity lets them share no node, there are nodes for %d; loosen it", needs, room)
	}
	name := other.resources[0]
	for _, o := range m.offers {
		if o.limit.cause == tooLittle && other.requests[o.limit.resource] > 0 && o.room < m.count {
			name = o.limit.resource
		}
	}
	return finding.New(ruleOf(name), largestRequest(other.Pod.Pod, name),
		"%s, which asks for %s %s, the nodes have room for %d%s; ask for less there, or leave it room",
		needs, format(name, other.requests[name]), name, min(room, m.count-1), j.when())
}

func (j job) when() string {
	if j.now {
		return " now"
	}
	return ""
}

// nodesHave starts a clause about some nodes.
func (c *checker) nodesHave(nodes []*corev1.Node) string {
	first := c.Placement.Groups[0]
	switch {
	case c.Placement.Anywhere && len(nodes) == len(first):
		return "the cluster's nodes have"
	case len(c.Placement.Groups) == 1 && slices.Equal(nodes, first), len(nodes) == len(c.Fleet.Majority) && nodes[0] == first[0]:
		return "the target nodes have"
	case len(nodes) == 1:
		return "the node " + finding.Quote(nodes[0].Name) + " has"
	}
	return "the nodes " + finding.List(Names(nodes)) + " have"
}

func portPath(a *applicant, number int32) *field.Path {
	for i, container := range a.Spec.Containers {
		for j, port := range container.Ports {
			if port.HostPort == number || a.Spec.HostNetwork && port.ContainerPort == number && int64(number) != run.TorchPort {
				return locate(a.Pod.Pod, fmt.Sprintf("spec.containers[%d].ports[%d]", i, j))
			}
		}
	}
	return locate(a.Pod.Pod, "spec.hostNetwork")
}
