package fit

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

	"github.com/gantry-admission/gantry/internal/api/kueue"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// flavor is what the ResourceFlavors that admit a pod add to it.
type flavor struct {
	name        string
	nodeLabels  map[string]string
	tolerations []corev1.Toleration
	// replacesTolerations says that the pod has lost its own.
	replacesTolerations bool
}

func (f flavor) selects(node *corev1.Node) bool {
	for key, value := range f.nodeLabels {
		if node.Labels[key] != value {
			return false
		}
	}
	return true
}

// flavors has one for each replicated job that needs one.
type flavors map[string]flavor

// on returns the applicants as Kueue admits them. It sets tolerations through a runtime patch, and so replaces
// those of the template. JobSet merges the two in the Jobs that exist by then, but not in those that follow.
func (fs flavors) on(applicants []*applicant, replacing bool) (admitted []*applicant) {
	for _, original := range applicants {
		a := *original
		a.flavor, a.tolerates = fs[a.Job], map[corev1.Taint]bool{}
		if replacing && a.Follows && len(a.flavor.tolerations) > 0 && len(a.Spec.Tolerations) > 0 {
			a.flavor.replacesTolerations = true
			a.tolerations = slices.DeleteFunc(slices.Clone(a.tolerations), func(t corev1.Toleration) bool {
				return slices.ContainsFunc(a.Spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&t) })
			})
		}
		a.tolerations = slices.Concat(a.tolerations, a.flavor.tolerations)
		admitted = append(admitted, &a)
	}
	return admitted
}

// maxChoices bounds the flavors of one group that are tried on the nodes.
const maxChoices = 8

// assignFlavors finds for each job, and each group of resources, the flavors that could admit it.
func (c *checker) assignFlavors(queue *kueue.ClusterQueue) (choices []flavors) {
	known, isWhole := c.readFlavors(queue)
	if !isWhole || !c.checkCovered(queue) {
		return nil
	}
	quotas := c.quotasOf(queue)
	choices = []flavors{{}}
	for _, group := range queue.Spec.ResourceGroups {
		total, usable := amounts{}, sets.New[string]()
		for _, pod := range c.Pods {
			need := amounts{}
			need.addTimes(requestsOf(pod.Admitted), pod.Count())
			maps.DeleteFunc(need, func(name corev1.ResourceName, amount int64) bool {
				return amount == 0 || !slices.Contains(group.CoveredResources, name)
			})
			if len(need) == 0 {
				continue
			}
			names := c.flavorsFor(pod, need, group, known, quotas)
			if len(names) == 0 {
				return nil
			}
			total.add(need)
			usable.Insert(names...)
			choices = withFlavors(choices, pod.Job, names, known)
		}
		if !c.checkQueueQuota(quotas, sets.List(usable), total) {
			return nil
		}
	}
	return choices
}

// withFlavors gives a job its first flavor in the first choice, its second in the second, and its last in the rest.
func withFlavors(choices []flavors, job string, names []string, known map[string]kueue.ResourceFlavor) []flavors {
	for len(choices) < min(len(names), maxChoices) {
		choices = append(choices, maps.Clone(choices[len(choices)-1]))
	}
	for i, choice := range choices {
		name := names[min(i, len(names)-1)]
		before, spec := choice[job], known[name].Spec
		if before.name != "" && len(spec.NodeLabels)+len(spec.Tolerations) == 0 {
			continue
		}
		choice[job] = flavor{
			name: name, nodeLabels: labels.Merge(before.nodeLabels, spec.NodeLabels), tolerations: slices.Concat(before.tolerations, spec.Tolerations),
		}
	}
	return choices
}

// readFlavors refuses a queue that names a missing one, since that makes all of it inactive.
func (c *checker) readFlavors(queue *kueue.ClusterQueue) (known map[string]kueue.ResourceFlavor, isWhole bool) {
	known = map[string]kueue.ResourceFlavor{}
	for _, group := range queue.Spec.ResourceGroups {
		for _, quotas := range group.Flavors {
			var found kueue.ResourceFlavor
			err := c.read(kueueKind("ResourceFlavor"), quotas.Name, c.queuePath(), &found)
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
func (c *checker) checkCovered(queue *kueue.ClusterQueue) (isCovered bool) {
	var covered []string
	for _, group := range queue.Spec.ResourceGroups {
		for _, name := range group.CoveredResources {
			covered = append(covered, string(name))
		}
	}
	for _, pod := range c.Pods {
		for _, name := range requestsOf(pod.Admitted).names() {
			if name == corev1.ResourcePods || pod.Count() == 0 || slices.Contains(covered, string(name)) {
				continue
			}
			f := finding.New(finding.FitQueue, largestRequest(pod.Pod, name),
				"the pods of job %s ask for %s, and the ClusterQueue %s covers only %s, so Kueue never admits them; remove the request, or have it covered",
				finding.Quote(pod.Job), name, finding.Quote(queue.Name), finding.List(covered))
			f.Advisory = name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != hardware.ResourceGPU || slices.Contains(pod.MergedOnly, name)
			c.Add(f)
			return false
		}
	}
	return true
}

// flavorsFor returns those of a group that could ever admit a job. If there is none, it reports why the first cannot.
func (c *checker) flavorsFor(pod Pod, need amounts, group kueue.ResourceGroup, known map[string]kueue.ResourceFlavor, quotas queueQuotas) (names []string) {
	var reasons []string
	for _, offered := range group.Flavors {
		reason := mismatch(pod, known[offered.Name])
		for _, name := range need.names() {
			if most := quotas.most(offered.Name, name); reason == "" && need[name] > most {
				reason = fmt.Sprintf("can give at most %s %s, and they need %s", format(name, most), name, format(name, need[name]))
			}
		}
		if reason == "" {
			names = append(names, offered.Name)
		}
		reasons = append(reasons, finding.Quote(offered.Name)+" "+reason)
	}
	if len(names) == 0 {
		c.refuseQueue("no flavor of the ClusterQueue %s could ever admit the pods of job %s: %s; ask for less, or use another queue",
			finding.Quote(quotas.queue.Name), finding.Quote(pod.Job), strings.Join(reasons[:min(3, len(reasons))], "; "))
	}
	return names
}

// mismatch says why Kueue passes over a flavor for a pod, or is "". It compares only the labels that the flavor has.
func mismatch(pod Pod, f kueue.ResourceFlavor) string {
	for _, taint := range f.Spec.NodeTaints {
		if pod.Source != Partial && !tolerate(slices.Concat(pod.Admitted.Spec.Tolerations, f.Spec.Tolerations), taint) {
			return "has the taint " + finding.Quote(taint.ToString()) + ", which they do not tolerate"
		}
	}
	selector := maps.Clone(pod.Admitted.Spec.NodeSelector)
	maps.DeleteFunc(selector, func(key, _ string) bool { return f.Spec.NodeLabels[key] == "" })
	affinity := requiredAffinity(pod.Admitted.Spec.Affinity, func(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
		return slices.DeleteFunc(slices.Clone(requirements), func(r corev1.NodeSelectorRequirement) bool { return f.Spec.NodeLabels[r.Key] == "" })
	})
	node := &corev1.Node{}
	node.Labels = f.Spec.NodeLabels
	if matches, err := nodeaffinity.NewRequiredNodeAffinity(selector, affinity).Match(node); !matches && err == nil {
		return "is for other nodes (" + labels.Set(node.Labels).String() + ")"
	}
	return ""
}
