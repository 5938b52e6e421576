package queue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kueue gives each pod set one flavor of each resource group, in the order of both.

const (
	// maxChoices bounds the assignments that are tried on the nodes, and maxSearchSteps the search for them.
	maxChoices     = 16
	maxSearchSteps = 10_000
)

// assignment has the name of a flavor for each demand.
type assignment []string

// charges are what an assignment takes of each quota.
type charges map[flavorResource]int64

// fits reports whether a demand fits in a flavor, beside what is charged already.
func (taken charges) fits(d demand, flavor string, available func(flavorResource) int64) bool {
	for name, amount := range d.need {
		if of := (flavorResource{flavor: flavor, resource: name}); taken[of]+amount > available(of) {
			return false
		}
	}
	return true
}

func (taken charges) with(d demand, flavor string) charges {
	more := maps.Clone(taken)
	for name, amount := range d.need {
		more[flavorResource{flavor: flavor, resource: name}] += amount
	}
	return more
}

// assignFlavors reports a workload that the queue could never admit, or cannot now.
func (c *checker) assignFlavors(queue *openQueue, config *kueueConfig) workload.Turn {
	turn := c.inAnyQueue()
	turn.RunsElsewhere = turn.RunsElsewhere || queue.controllers.Has(multiKueueController)
	turn.MayRunElsewhere = queue.hasUnknownCheck
	turn.AddsNodes = queue.controllers.Has(provisioningController)
	podSets, limitRanges := c.countPodSets(config)
	c.checkPriorityClass()
	c.checkCovered(queue, config, podSets, limitRanges)
	if len(limitRanges) > 0 && !c.Queue.TakesPods() {
		c.checkDefaultRequests(limitRanges)
	}

	quotas := c.readQuotaTree(queue.ClusterQueue)
	most := quotas.availableUnder(idle)
	demands := c.demandsOf(queue, podSets, false)
	if choice, usable := c.spreadOverFlavors(queue, demands, most); choice != nil {
		turn.Choices = [][]workload.QueuedPodSet{choice}
		turn.Preempts = c.checkSum(queue, config, quotas, usable)
		return turn
	}
	assignments, isComplete := everyAssignment(demands, most)
	if len(assignments) == 0 {
		if isComplete {
			ofCertain, isComplete := everyAssignment(c.demandsOf(queue, podSets, true), most)
			c.Add(c.explainNoAssignment(queue, demands, most).UnknownIf(len(ofCertain) > 0 || !isComplete || c.mayTolerateMore(queue)))
		}
		return turn
	}
	if !c.IsStored {
		now, preempts := c.assignNow(queue, config, quotas, demands)
		turn.Preempts = preempts
		if now != nil {
			assignments = slices.DeleteFunc(assignments, func(other assignment) bool { return slices.Equal(other, now) })
			assignments = slices.Insert(assignments, 0, now)
		}
	}

	turn.Choices = nil
	for _, flavors := range assignments {
		turn.Choices = append(turn.Choices, c.choiceOf(queue, demands, flavors))
	}
	// What is not counted here could draw a flavor of a further group, or leave room in another.
	isCountedWhole := c.Gap.Cause == finding.NoGap && !slices.ContainsFunc(podSets, func(pods counted) bool { return !maps.Equal(pods.requests, pods.certain) })
	turn.HasUnknownChoices = !isComplete || !queue.isWhole || !isCountedWhole && len(queue.flavors) > 1
	if queue.isWhole && c.Gap.Cause == finding.NoGap {
		c.checkTopologyWithoutFlavor(queue, turn.Choices[0])
	}
	return turn
}

// everyAssignment returns those that fit in some quotas, in the order in which Kueue would come to them.
func everyAssignment(demands []demand, available func(flavorResource) int64) (found []assignment, isComplete bool) {
	steps := 0
	var extend func(assignment, charges) (goesOn bool)
	extend = func(partial assignment, taken charges) bool {
		steps++
		if steps > maxSearchSteps || len(found) == maxChoices {
			return false
		}
		if len(partial) == len(demands) {
			found = append(found, slices.Clone(partial))
			return true
		}
		next := demands[len(partial)]
		for _, flavor := range next.flavors {
			if taken.fits(next, flavor, available) && !extend(append(partial, flavor), taken.with(next, flavor)) {
				return false
			}
		}
		return true
	}
	isComplete = extend(assignment{}, charges{})
	return found, isComplete
}

// choiceOf returns the pod sets with what their flavors add.
func (c *checker) choiceOf(queue *openQueue, demands []demand, flavors assignment) []workload.QueuedPodSet {
	choice := workload.Unqueued(c.Workload).Choices[0]
	for i, d := range demands {
		added := &choice[slices.Index(c.PodSets, d.pods)].Flavor
		flavor := queue.flavors[flavors[i]]
		if added.Name == "" || len(flavor.Spec.NodeLabels) > 0 {
			added.Name = flavors[i]
		}
		added.NodeLabels = labels.Merge(added.NodeLabels, flavor.Spec.NodeLabels)
		added.Tolerations = slices.Concat(added.Tolerations, flavor.Spec.Tolerations)
		added.Topology = cmp.Or(added.Topology, topologyOf(queue, d.pods, flavor))
	}
	return choice
}

// explainNoAssignment speaks of one pod set if that is enough, and otherwise of their sum.
func (c *checker) explainNoAssignment(queue *openQueue, demands []demand, most func(flavorResource) int64) finding.Finding {
	for _, d := range demands {
		if !slices.ContainsFunc(d.flavors, func(flavor string) bool { return charges{}.fits(d, flavor, most) }) {
			return c.explainNoFlavor(queue, d, most)
		}
	}
	if _, need, have := scarcest(demands, most); need <= have {
		return finding.New(finding.FitQueue, c.Queue.Path,
			"the pods of a job share one flavor, and the run's jobs cannot all be fitted in those of the ClusterQueue %s; ask for less, or use another queue", finding.Quote(queue.Name))
	}
	return exceedsQueue(c.Queue.Path, queue, demands, most)
}

func exceedsQueue(path *field.Path, queue *openQueue, demands []demand, most func(flavorResource) int64) finding.Finding {
	name, need, have := scarcest(demands, most)
	return finding.New(finding.FitQueue, path, "the run needs %s %s, and the ClusterQueue %s can give at most %s; ask for less, or use another queue",
		hardware.FormatAmount(name, need), name, finding.Quote(queue.Name), hardware.FormatAmount(name, have))
}

func (c *checker) explainNoFlavor(queue *openQueue, d demand, most func(flavorResource) int64) finding.Finding {
	var reasons []string
	for _, flavor := range d.offered[:min(3, len(d.offered))] {
		reason := c.mismatch(queue, d.pods, flavor.Name)
		if name, need, have := scarcest([]demand{{need: d.need, flavors: []string{flavor.Name}}}, most); reason == "" {
			reason = fmt.Sprintf("can give at most %s %s, and they need %s", hardware.FormatAmount(name, have), name, hardware.FormatAmount(name, need))
		}
		reasons = append(reasons, finding.Quote(flavor.Name)+" "+reason)
	}
	fix := "ask for less, or use another queue"
	if len(d.flavors) == 0 {
		fix = "change the pods to suit one, or use another queue"
	}
	return finding.New(finding.FitQueue, c.Queue.Path, "no flavor of the ClusterQueue %s could ever admit the pods of %s: %s; %s",
		finding.Quote(queue.Name), d.pods, strings.Join(reasons, "; "), fix)
}

// scarcest returns the resource of which the flavors that some demands can use have the least, for what is needed.
func scarcest(demands []demand, available func(flavorResource) int64) (name corev1.ResourceName, need, have int64) {
	needs, haves, seen := hardware.Amounts{}, hardware.Amounts{}, sets.New[flavorResource]()
	for _, d := range demands {
		needs.Add(d.need)
		for name := range d.need {
			for _, flavor := range d.flavors {
				if of := (flavorResource{flavor: flavor, resource: name}); !seen.Has(of) {
					haves.Add(hardware.Amounts{name: available(of)})
					seen.Insert(of)
				}
			}
		}
	}
	share := func(name corev1.ResourceName) float64 { return float64(haves[name]) / float64(needs[name]) }
	name = slices.MinFunc(needs.Names(), func(a, b corev1.ResourceName) int { return cmp.Compare(share(a), share(b)) })
	return name, needs[name], haves[name]
}
