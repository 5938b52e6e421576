package queue

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// assignment has the flavor of each pod set that needs one, by the set's name.
type assignment map[string]workload.Flavor

// maxChoices bounds the flavors of one group that are tried on the nodes.
const maxChoices = 8

// assignFlavors finds for each pod set, and each group of resources, the flavors that could admit it.
// Where there is none, it returns one assignment that is empty.
func (c *checker) assignFlavors(state *kueueState) []assignment {
	queue, known, quotas := state.quotas.queue, state.flavors, state.quotas
	unassigned := []assignment{nil}
	if !c.checkCovered(queue) {
		return unassigned
	}
	choices := []assignment{{}}
	for _, group := range queue.Spec.ResourceGroups {
		total, usable := hardware.Amounts{}, sets.New[string]()
		for _, pod := range c.admitted {
			need := hardware.Amounts{}
			need.AddTimes(hardware.RequestsOf(pod.Pod), pod.Count())
			maps.DeleteFunc(need, func(name corev1.ResourceName, amount int64) bool {
				return amount == 0 || !slices.Contains(group.CoveredResources, name)
			})
			if len(need) == 0 {
				continue
			}
			names := c.flavorsFor(pod, need, group, known, quotas)
			if len(names) == 0 {
				return unassigned
			}
			total.Add(need)
			usable.Insert(names...)
			choices = withFlavors(choices, pod.Name, names, known)
		}
		if !c.checkQueueQuota(quotas, sets.List(usable), total) {
			return unassigned
		}
	}
	return choices
}

// withFlavors gives a pod set its first flavor in the first choice, its second in the second, and its last in the rest.
func withFlavors(choices []assignment, podSet string, names []string, known map[string]ResourceFlavor) []assignment {
	for len(choices) < min(len(names), maxChoices) {
		choices = append(choices, maps.Clone(choices[len(choices)-1]))
	}
	for i, choice := range choices {
		name := names[min(i, len(names)-1)]
		before, spec := choice[podSet], known[name].Spec
		if before.Name != "" && len(spec.NodeLabels)+len(spec.Tolerations) == 0 {
			continue
		}
		choice[podSet] = workload.Flavor{
			Name: name, NodeLabels: labels.Merge(before.NodeLabels, spec.NodeLabels), Tolerations: slices.Concat(before.Tolerations, spec.Tolerations),
		}
	}
	return choices
}

// readFlavors refuses a queue that names a missing one, since that makes all of it inactive.
func (c *checker) readFlavors(queue *ClusterQueue) (known map[string]ResourceFlavor, areAllKnown bool) {
	known = map[string]ResourceFlavor{}
	for _, group := range queue.Spec.ResourceGroups {
		for _, quotas := range group.Flavors {
			var found ResourceFlavor
			err := c.read(kueueKind("ResourceFlavor"), quotas.Name, c.Queue.Path, &found)
			if apierrors.IsNotFound(err) {
				c.refuseQueue("the ClusterQueue %s is inactive, because its ResourceFlavor %s does not exist; create it, or use another queue",
					finding.Quote(queue.Name), finding.Quote(quotas.Name))
			}
			if err != nil {
				return nil, false
			}
			known[quotas.Name] = found
		}
	}
	return known, true
}

// checkCovered only warns of the less common resources, which Kueue's own configuration often leaves out of account.
func (c *checker) checkCovered(queue *ClusterQueue) (isCovered bool) {
	var covered []string
	for _, group := range queue.Spec.ResourceGroups {
		for _, name := range group.CoveredResources {
			covered = append(covered, string(name))
		}
	}
	for _, pod := range c.admitted {
		for _, name := range hardware.RequestsOf(pod.Pod).Names() {
			if name == corev1.ResourcePods || pod.Count() == 0 || slices.Contains(covered, string(name)) {
				continue
			}
			f := finding.New(finding.FitQueue, pod.LocateRequest(name),
				"the pods of %s ask for %s, and the ClusterQueue %s covers only %s, so Kueue never admits them; remove the request, or have it covered",
				pod, name, finding.Quote(queue.Name), finding.List(covered))
			f = f.UnknownIf(name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != hardware.ResourceGPU || slices.Contains(pod.DoubtfulRequests, name))
			c.Add(f)
			return false
		}
	}
	return true
}

// flavorsFor returns those of a group that could ever admit a pod set. If there is none, it reports why the first cannot.
func (c *checker) flavorsFor(pod workload.AdmittedPodSet, need hardware.Amounts, group ResourceGroup, known map[string]ResourceFlavor, quotas queueQuotas) (names []string) {
	var reasons []string
	for _, offered := range group.Flavors {
		reason := mismatch(pod, known[offered.Name])
		for _, name := range need.Names() {
			if most := quotas.most(offered.Name, name); reason == "" && need[name] > most {
				reason = fmt.Sprintf("can give at most %s %s, and they need %s", hardware.FormatAmount(name, most), name, hardware.FormatAmount(name, need[name]))
			}
		}
		if reason == "" {
			names = append(names, offered.Name)
		}
		reasons = append(reasons, finding.Quote(offered.Name)+" "+reason)
	}
	if len(names) == 0 {
		c.refuseQueue("no flavor of the ClusterQueue %s could ever admit the pods of %s: %s; ask for less, or use another queue",
			finding.Quote(quotas.queue.Name), pod, strings.Join(reasons[:min(3, len(reasons))], "; "))
	}
	return names
}

// mismatch says why Kueue passes over a flavor for a pod, or is "". It compares only the labels that the flavor has.
func mismatch(pod workload.AdmittedPodSet, f ResourceFlavor) string {
	for _, taint := range f.Spec.NodeTaints {
		if pod.Source != workload.Partial && !hardware.Tolerates(slices.Concat(pod.Pod.Spec.Tolerations, f.Spec.Tolerations), taint) {
			return "has the taint " + finding.Quote(taint.ToString()) + ", which they do not tolerate"
		}
	}
	selector := maps.Clone(pod.Pod.Spec.NodeSelector)
	maps.DeleteFunc(selector, func(key, _ string) bool { return f.Spec.NodeLabels[key] == "" })
	affinity := hardware.RequiredAffinity(pod.Pod.Spec.Affinity, func(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
		return slices.DeleteFunc(slices.Clone(requirements), func(r corev1.NodeSelectorRequirement) bool { return f.Spec.NodeLabels[r.Key] == "" })
	})
	node := &corev1.Node{}
	node.Labels = f.Spec.NodeLabels
	if matches, err := nodeaffinity.NewRequiredNodeAffinity(selector, affinity).Match(node); !matches && err == nil {
		return "is for other nodes (" + labels.Set(node.Labels).String() + ")"
	}
	return ""
}
