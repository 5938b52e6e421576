package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The scheduler may find any of the ways to place a run, so a run is refused only if there is none.

// maxPlacingSteps bounds the work of trying pods on nodes, at about a second.
const maxPlacingSteps = 20_000_000

// job is the pods that one group of nodes gets.
type job struct {
	*checker
	group []*corev1.Node
	// others are further nodes, for the pods that may leave the group.
	others []*corev1.Node
	now    bool
}

// misfit is a job's pods for which there is too little room.
type misfit struct {
	*applicant
	count  int
	offers []offer
	// beside are the run's other pods, where there is room without them.
	beside []*applicant
	// unproven says that another order of placing might have worked.
	unproven bool
}

// checkNodes tries each of Kueue's flavors. The first is the one that an idle queue gives.
func (c *checker) checkNodes(choices []flavors, numa NUMA) {
	var applicants []*applicant
	steps := 0
	for _, pod := range c.Pods {
		a := c.newApplicant(pod)
		if a.Count() > 0 && (a.confined || a.Trains || c.Fleet.Cluster != nil) {
			applicants = append(applicants, a)
			steps += a.weight() * max(len(c.Fleet.Cluster), len(c.Fleet.Majority)) * max(1, len(choices))
		}
	}
	if steps > maxPlacingSteps {
		c.Add(finding.New(finding.RequestLimit, c.Run.Path, "its pods have too many selectors, ports or resources to try them on every node; use fewer"))
		return
	}
	c.checkGates()

	faults := c.lastingFaults(applicants, choices)
	if len(faults) == 0 {
		faults = c.checkAlignment(applicants, numa)
		faults = append(faults, c.checkSharedVolumes(applicants)...)
	}
	if len(faults) > 0 && c.Placement.Anywhere && c.mayGainNodes() {
		faults = unlessNodesCome(faults)
	}
	if len(faults) == 0 && !c.Started {
		faults = c.presentFaults(applicants, choices)
	}
	c.Add(faults...)
	for _, a := range applicants {
		if a.claims != nil && a.claims.err != nil {
			c.Doubt("the DRA claims of job "+a.Job, a.claims.path, answer.Trouble(a.claims.err))
		}
	}
}

func (c *checker) lastingFaults(applicants []*applicant, choices []flavors) []finding.Finding {
	if len(choices) == 0 {
		return c.placeEveryJob(applicants, false)
	}
	faults := c.placeEveryJob(choices[0].on(applicants, true), false)
	// Kueue may pick another flavor, and a later release may keep the pods' own tolerations.
	mayStart := func(choice flavors) bool { return len(c.placeEveryJob(choice.on(applicants, false), false)) == 0 }
	if len(faults) > 0 && slices.ContainsFunc(choices, mayStart) {
		for i := range faults {
			faults[i].Advisory = true
		}
	}
	return faults
}

func (c *checker) presentFaults(applicants []*applicant, choices []flavors) []finding.Finding {
	var err error
	c.occupants, err = c.cluster.Occupants(c.ctx)
	if err != nil {
		c.NoteUnchecked("what is in use on the nodes now ("+err.Error()+")", err)
	}
	if len(choices) > 0 {
		applicants = choices[0].on(applicants, true)
	}
	faults := c.placeEveryJob(applicants, true)
	for i := range faults {
		faults[i].Rule, faults[i].Advisory = finding.FitBusy, false
	}
	if len(faults) == 0 {
		return c.checkToleratedOutages(applicants)
	}
	return faults
}

// placeEveryJob reports the first group on which the run does not fit.
func (c *checker) placeEveryJob(applicants []*applicant, now bool) (found []finding.Finding) {
	for _, group := range c.Placement.Groups {
		j := job{checker: c, group: group, now: now}
		misfits := j.place(applicants)
		if len(misfits) > 0 && !c.Placement.Anywhere && slices.ContainsFunc(applicants, func(a *applicant) bool { return a.mayLeave }) {
			j.others = c.nodesOutside(group)
			misfits = j.place(applicants)
		}
		for _, m := range misfits {
			explain := j.explain
			if c.Placement.Anywhere {
				explain = j.explainAnywhere
			}
			f := explain(m)
			f.Advisory = f.Advisory || m.unproven || !m.confined && !m.Trains && c.mayGainNodes()
			// A plain TrainJob's explanation has weighed the nodes of other kinds already.
			f.Advisory = f.Advisory || !c.Placement.Anywhere && c.Fleet.agentsMayMend(m.applicant, m.offers[:len(group)])
			found = append(found, f)
		}
		if len(found) > 0 {
			return found
		}
		// The others have found room in the cluster, and need not be tried for each group.
		applicants = slices.DeleteFunc(slices.Clone(applicants), func(a *applicant) bool { return !a.confined })
	}
	return nil
}

func (c *checker) nodesOutside(group []*corev1.Node) []*corev1.Node {
	inGroup := sets.New(Names(group)...)
	return slices.DeleteFunc(slices.Clone(c.Fleet.Cluster), func(node *corev1.Node) bool { return inGroup.Has(node.Name) })
}

// Names returns those of some nodes.
func Names(nodes []*corev1.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}

// place tries each replicated job by itself, and then those that run at the same time.
func (j job) place(applicants []*applicant) (misfits []misfit) {
	var concurrent []*applicant
	for _, a := range applicants {
		offers := j.offers(a, nil)
		if room, _ := a.roomIn(offers); room < j.count(a) {
			misfits = append(misfits, misfit{applicant: a, count: j.count(a), offers: offers})
		}
		if !a.Passes {
			concurrent = append(concurrent, a)
		}
	}
	if len(misfits) > 0 || len(concurrent) < 2 {
		return misfits
	}
	return j.placeTogether(concurrent)
}

// count is no more than the group has nodes for, since too few nodes are a finding of their own.
func (j job) count(a *applicant) int {
	switch workers := j.Run.Workers(len(j.group)); {
	case j.Placement.Anywhere:
	case a.Trains && j.Placement.Pinned:
		return a.Replicas * workers
	case a.Trains:
		return a.Replicas * min(a.Parallelism, workers)
	}
	return a.Count()
}

func (j job) offers(a *applicant, placed map[*corev1.Node][]*applicant) []offer {
	m := moment{now: j.now, placed: placed}
	offers := make([]offer, 0, len(j.group))
	for _, node := range j.group {
		offers = append(offers, j.offerOf(a, node, true, m))
	}
	if a.mayLeave {
		for _, node := range j.others {
			offers = append(offers, j.offerOf(a, node, false, m))
		}
	}
	return offers
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// checkGates warns of pods that wait for something which Gantry cannot see.
func (c *checker) checkGates() {
	for _, pod := range c.Pods {
		if gates := pod.Spec.SchedulingGates; len(gates) > 0 {
			c.Add(finding.New(finding.FitBusy, locate(pod.Pod, "spec.schedulingGates"),
				"the pods of job %s wait until something removes their gate %s; remove it if nothing will",
				finding.Quote(pod.Job), finding.Quote(gates[0].Name)))
		}
	}
}
