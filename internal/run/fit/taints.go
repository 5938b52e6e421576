package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// passingTaints start the keys of taints that Kubernetes, autoscalers and node agents take off again.
var passingTaints = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/",
	"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "startup-taint.cluster-autoscaler.kubernetes.io/",
	"status-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/", "karpenter.sh/",
}

func isPassing(taint corev1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/agent-not-ready") || slices.ContainsFunc(passingTaints, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}

func tolerate(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectPreferNoSchedule || scheduling.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, true)
}

// untolerated returns a taint that keeps the pod off a node: for good, or else at present.
func (a *applicant) untolerated(node *corev1.Node, now bool) (_ corev1.Taint, found bool) {
	if a.Source == Partial {
		return corev1.Taint{}, false
	}
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = append(slices.Clip(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	for _, taint := range taints {
		// Every new node has this one until its controller has seen it. isDown says whether it stays.
		isNew := taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoSchedule
		if isNew || !now && isPassing(taint) {
			continue
		}
		taint.TimeAdded = nil
		if _, known := a.tolerates[taint]; !known {
			a.tolerates[taint] = tolerate(a.tolerations, taint)
		}
		if !a.tolerates[taint] {
			return taint, true
		}
	}
	return corev1.Taint{}, false
}

// isDown reports a node whose kubelet would start no pod, whatever that tolerates.
func isDown(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
}

// checkToleratedOutages warns of a node that is down, where the pods tolerate the taints that should keep them off it.
// The scheduler then takes it for as good as any other.
func (c *checker) checkToleratedOutages(applicants []*applicant) []finding.Finding {
	for _, node := range slices.Concat(c.Placement.Groups...) {
		if !isDown(node) || !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }) {
			continue
		}
		for _, a := range applicants {
			if _, isKeptOff := a.untolerated(node, true); (a.confined || c.Placement.Anywhere) && a.Source != Partial && !isKeptOff && c.offerOf(a, node, true, moment{}).room > 0 {
				return []finding.Finding{finding.New(finding.FitBusy, c.Placement.Path,
					"the node %s is down, and the pods of job %s tolerate that, so one may be sent there and wait; repair or cordon it",
					finding.Quote(node.Name), finding.Quote(a.Job))}
			}
		}
	}
	return nil
}

func (c *checker) tainted(a *applicant, taint corev1.Taint, nodes []*corev1.Node) finding.Finding {
	path, inManifest := a.Locate("spec.tolerations")
	fix := fmt.Sprintf("add the toleration {key: %s, operator: Exists}, or target other nodes", taint.Key)
	switch {
	case isPassing(taint):
		path = c.Placement.Path
		fix = "wait until it is gone, or target other nodes"
	case a.flavor.replacesTolerations:
		fix = fmt.Sprintf("Kueue gives the pods the tolerations of the ResourceFlavor %s in place of their own, so add it there", finding.Quote(a.flavor.name))
	case slices.Contains(c.Placement.Jobs, a.Job) && c.Placement.SetsTolerations:
		path = c.Placement.Path.Child("taintSelectors")
		fix = fmt.Sprintf("the controller replaces the pods' tolerations with the target's taintSelectors, so add {key: %s} there, or target other nodes", taint.Key)
	case !inManifest && c.Placement.Anywhere:
		path = c.Run.Path.Child("runtimePatches")
	}
	f := finding.New(finding.FitPlacement, path, "%s the taint %s, which the pods of job %s do not tolerate; %s",
		c.nodesHave(nodes), finding.Quote(taint.ToString()), finding.Quote(a.Job), fix)
	// Most managed clusters add a toleration for each extended resource that a pod asks for.
	f.Advisory = a.Source == Derived && a.requests[corev1.ResourceName(taint.Key)] > 0
	// A queue that is not known may have a flavor that tolerates it.
	f.Advisory = f.Advisory || c.isQueueUnknown
	return f
}
