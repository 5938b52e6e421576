package place

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// notSelected narrows the nodes by each key of the nodeSelector, and blames the key that leaves none.
func (a attempt) notSelected(set *podSet, nodes []*corev1.Node) finding.Finding {
	spec, left := set.Pod.Spec, nodes
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		hasLabel := func(node *corev1.Node) bool {
			value, isSet := node.Labels[key]
			return isSet && value == spec.NodeSelector[key]
		}
		having := slices.DeleteFunc(slices.Clone(left), func(node *corev1.Node) bool { return !hasLabel(node) })
		switch {
		case len(having) > 0:
			left = having
		case slices.ContainsFunc(nodes, hasLabel):
			return labelLacking(set, key, left, "the nodes that match its other keys have")
		default:
			return labelLacking(set, key, left, a.unselectedHave(set, nodes))
		}
	}
	podField := "spec.affinity.nodeAffinity"
	what := "labels that do not meet the node affinity"
	if spec.NodeName != "" {
		podField, what = "spec.nodeName", "other names than the nodeName"
	}
	return finding.New(finding.FitPlacement, set.Locate.Path(podField), "%s %s of %s; remove it, or target nodes that match",
		a.unselectedHave(set, left), what, set)
}

// unselectedHave starts a clause about nodes that a pod does not select.
func (a attempt) unselectedHave(set *podSet, nodes []*corev1.Node) string {
	if set.mayLeaveGroup && !set.isSteered && len(nodes) == len(a.group) {
		return "the cluster's nodes have"
	}
	return a.nodesHave(nodes)
}

// labelLacking words the finding for a key of the nodeSelector. Its hint comes from the nodes that would do but for that key.
func labelLacking(set *podSet, key string, nodes []*corev1.Node, have string) finding.Finding {
	want := set.Pod.Spec.NodeSelector[key]
	label := finding.Quote(key + "=" + want)
	if _, isWritten := set.Spec.NodeSelector[key]; !isWritten {
		return finding.New(finding.FitPlacement, set.Locate.Path("spec"), "%s gives the pods of %s the nodeSelector %s, and %s no such label; target nodes that have it",
			adderOfSelector(set, key), set, label, have)
	}
	return finding.New(finding.FitPlacement, set.Locate.Path("spec.nodeSelector["+key+"]"),
		"the pods of %s have the nodeSelector %s, and %s no such label; %s", set, label, have, labelFix(key, want, nodes))
}

// labelFix offers a value that some node has for the key, or else a key that is one slip away.
func labelFix(key, want string, nodes []*corev1.Node) string {
	values := sets.New[string]()
	var example string
	for _, node := range nodes {
		value := node.Labels[key]
		if value == "" {
			continue
		}
		values.Insert(value)
		if example == "" {
			example = finding.Quote(node.Name) + " has " + finding.Quote(value)
		}
	}
	if example != "" {
		return finding.Hint(want, sets.List(values), example)
	}
	keys := sets.New[string]()
	for _, node := range nodes {
		keys.Insert(slices.Collect(maps.Keys(node.Labels))...)
	}
	return finding.Hint(key, sets.List(keys), "remove it, or use a label that they have")
}

// adderOfSelector names what may have added a key that the template does not have.
func adderOfSelector(set *podSet, key string) string {
	switch class := ptr.Deref(set.Spec.RuntimeClassName, ""); {
	case strings.Contains(key, "jobset.sigs.k8s.io/"):
		return "JobSet's annotation node-selector"
	case class != "":
		return "the RuntimeClass " + finding.Quote(class) + ", or the namespace's admission,"
	}
	return "the namespace's admission, as by its annotation scheduler.alpha.kubernetes.io/node-selector,"
}
