package place

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// isStarting reports a node that Karpenter has made, and that may still have its pool's startup taints.
func isStarting(node *corev1.Node) bool {
	return node.Labels[hardware.LabelRegistered] == "true" && node.Labels[hardware.LabelInitialized] != "true"
}

// untolerated returns a taint that keeps the pod off a node: for good, or else at present.
func (set *podSet) untolerated(node *corev1.Node, now bool) (_ corev1.Taint, found bool) {
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = append(slices.Clip(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	for _, taint := range taints {
		// Every new node has this one until its controller has seen it. IsDown says whether it stays.
		isNew := taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoSchedule
		skipsScheduler := set.Pod.Spec.NodeName != "" && taint.Effect != corev1.TaintEffectNoExecute
		if isNew || skipsScheduler || !now && (hardware.IsPassing(taint) || isStarting(node)) {
			continue
		}
		taint.TimeAdded = nil
		if _, known := set.tolerates[taint]; !known {
			set.tolerates[taint] = hardware.Tolerates(set.tolerations, taint)
		}
		if !set.tolerates[taint] {
			return taint, true
		}
	}
	return corev1.Taint{}, false
}

// checkToleratedOutages warns of a node that is down, where the pods tolerate the taints that should keep them off it.
// The scheduler then takes it for as good as any other.
func (c *checker) checkToleratedOutages(podSets []*podSet) []finding.Finding {
	if c.Placement.IsAnywhere() && !slices.ContainsFunc(c.samples(), hardware.IsDown) {
		return nil
	}
	for _, node := range slices.Concat(c.groups...) {
		if !hardware.IsDown(node) || !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }) {
			continue
		}
		for _, set := range podSets {
			if _, isKeptOff := set.untolerated(node, true); (set.isSteered || c.Placement.IsAnywhere()) && set.Source != workload.Partial && !isKeptOff && c.capacityOf(set, node, true, nodeState{}).room > 0 {
				return []finding.Finding{finding.New(finding.FitBusy, c.Placement.Path,
					"the node %s is down, and the pods of %s tolerate that, so one may be sent there and wait; keep the pods off it, or have it cordoned",
					finding.Quote(node.Name), set)}
			}
		}
	}
	return nil
}

func (c *checker) tainted(set *podSet, taint corev1.Taint, nodes []*corev1.Node) finding.Finding {
	path := set.Locate.Path("spec.tolerations")
	fix := fmt.Sprintf("add the toleration {key: %s, operator: Exists}, or target other nodes", taint.Key)
	switch {
	case hardware.IsPassing(taint) || isStarting(nodes[0]):
		path = c.Placement.Path
		fix = "wait until it is gone, or target other nodes"
	case set.hasLostTolerations:
		fix = fmt.Sprintf("Kueue gives the pods the tolerations of the ResourceFlavor %s in place of their own, so add it there", finding.Quote(set.Flavor.Name))
	case set.Flavor.AssignsNodes() && hardware.Tolerates(set.Pod.Spec.Tolerations, taint):
		fix = fmt.Sprintf("Kueue chooses the nodes before admission adds that toleration, so write {key: %s, operator: Exists} yourself", taint.Key)
	case c.Placement.Steers(set.PodSet) && c.Placement.TolerationsPath != nil:
		path = c.Placement.TolerationsPath
		fix = fmt.Sprintf("the controller replaces the pods' tolerations with this list, so add {key: %s} here, or target other nodes", taint.Key)
	}
	f := finding.New(finding.FitPlacement, path, "%s the taint %s, which the pods of %s do not tolerate; %s",
		c.nodesHave(nodes), finding.Quote(taint.ToString()), set, fix)
	if !set.KnowsTolerations() && !set.Flavor.AssignsNodes() && !hardware.IsPassing(taint) {
		return f.WithNote("unless the cluster's admission adds it")
	}
	return f
}
