package place

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// misalignment says who would refuse a pod on a node, and for which demand.
type misalignment struct {
	judge  string
	demand *demand
	node   string
	zones  []hardware.Amounts
}

// verdict has never for a node that cannot hold the pod, and now for one that has no room at present.
type verdict struct{ never, now *misalignment }

// checkAlignment judges the pods that must go on the target's nodes.
func (c *checker) checkAlignment(podSets []*podSet, numa hardware.NUMA) (found []finding.Finding) {
	if len(numa.Topologies) == 0 {
		return nil
	}
	nodes := sets.New(slices.Concat(c.groups...)...).UnsortedList()
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	for _, set := range podSets {
		if !set.isSteered && !set.IsMain {
			continue
		}
		usable, holdOneEach := nodes, true
		if c.Placement.IsAnywhere() {
			usable, holdOneEach = c.nodesWithRoom(set)
		}
		aligned, faults := checkZones(numa, set.AdmittedPodSet, usable)
		found = append(found, faults...)
		switch {
		case aligned == 0 || aligned == len(usable) || !set.IsMain || !holdOneEach:
		case aligned < set.Parallelism:
			found = append(found, finding.New(finding.FitNodeCount, c.SizePath(),
				"is %d, and the target has %s with a NUMA zone that can hold the pod; lower it, or target more nodes",
				set.Parallelism, finding.Plural(aligned, "node")))
		case c.Placement.Pinned:
			found = append(found, finding.New(finding.FitNodeCount, c.Placement.Path,
				"each of its %d nodes gets a job, and only %d have a NUMA zone that can hold the pod; target only those", len(nodes), aligned))
		}
	}
	return found
}

// checkZones returns how many of the nodes could hold the pod, counting those that are not known.
func checkZones(n hardware.NUMA, pod workload.AdmittedPodSet, nodes []*corev1.Node) (aligned int, found []finding.Finding) {
	var free int
	var never, now *misalignment
	verdicts := map[string]verdict{}
	for _, node := range nodes {
		var v verdict
		if t := n.Topologies[node.Name]; t.Aligns() {
			var known bool
			v, known = verdicts[t.Key]
			if !known {
				v = judge(pod.Pod, node.Name, t, n.Scheduler.Schedules(pod.Spec.SchedulerName))
				verdicts[t.Key] = v
			}
		}
		switch {
		case v.never != nil:
			never = v.never
		case v.now != nil:
			aligned, now = aligned+1, v.now
		default:
			aligned, free = aligned+1, free+1
		}
	}
	switch {
	case len(nodes) == 0:
	case aligned == 0:
		return 0, []finding.Finding{never.report(finding.FitNUMA, pod.PodSet, "no NUMA zone of a target node could ever hold", "ask for less, or split the pod's work")}
	case free == 0:
		return aligned, []finding.Finding{now.report(finding.FitBusy, pod.PodSet, "no NUMA zone of a target node has room at present for", "wait for other pods to end").AsNotNow()}
	}
	return aligned, nil
}

func judge(pod *corev1.Pod, node string, t *hardware.Topology, numaScheduler bool) (v verdict) {
	ask := func(judge string, demands []demand) {
		if d := neverFits(demands, t.Allocatable); d != nil {
			v.never = &misalignment{judge: judge, demand: d, node: node, zones: t.Allocatable}
		}
		if d := placeInOrder(demands, t.Available); d != nil {
			v.now = &misalignment{judge: judge, demand: d, node: node, zones: t.Available}
		}
	}
	ask("the kubelet would reject it with TopologyAffinityError", kubeletDemands(pod, t))
	if numaScheduler {
		ask("the NUMA scheduler would leave it Pending", schedulerDemands(pod, t))
	}
	return v
}

func (m *misalignment) report(rule finding.Rule, pod *workload.PodSet, problem, fix string) finding.Finding {
	names := slices.Sorted(maps.Keys(m.demand.needs))
	// Name the resources that no zone has enough of, or all where it is their combination.
	scarce := slices.DeleteFunc(slices.Clone(names), func(name corev1.ResourceName) bool {
		return slices.ContainsFunc(m.zones, func(zone hardware.Amounts) bool { return holds(zone, hardware.Amounts{name: m.demand.needs[name]}) })
	})
	if len(scarce) > 0 {
		names = scarce
	}
	var parts []string
	for _, name := range names {
		have := make([]string, len(m.zones))
		for i, zone := range m.zones {
			have[i] = hardware.FormatAmount(name, zone[name])
		}
		parts = append(parts, fmt.Sprintf("%s %s against zones of %s", hardware.FormatAmount(name, m.demand.needs[name]), name, strings.Join(have, " and ")))
	}
	return finding.New(rule, pod.LocateRequest(names[0]), "%s the %s of %s (%s on %s), so %s; %s",
		problem, m.demand.what, pod, strings.Join(parts, ", "), finding.Quote(m.node), m.judge, fix)
}
