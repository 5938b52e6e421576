package resolve

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

const workloadTrainJob = "TrainJob"

// condition is an override's `when`. Every part that is present must hold.
type condition struct {
	Architecture *nameMatcher `json:"gpuArchitecture"`
	Platform     *nameMatcher `json:"platform"`
	Fabric       *nameMatcher `json:"fabric"`
	WorkloadKind string       `json:"workloadKind"`
	Topology     struct {
		Mode        string        `json:"mode"`
		DomainCount *countMatcher `json:"domainCount"`
	} `json:"topology"`
	Config     any    `json:"config"`
	Expression string `json:"expression"`
}

type nameMatcher struct {
	Equals string   `json:"equals"`
	In     []string `json:"in"`
	NotIn  []string `json:"notIn"`
}

func (m *nameMatcher) matches(name string) bool {
	return m == nil ||
		emptyOr(m.Equals, name) && (len(m.In) == 0 || slices.Contains(m.In, name)) && !slices.Contains(m.NotIn, name)
}

type countMatcher struct {
	Equals      *int `json:"equals"`
	GreaterThan *int `json:"greaterThan"`
	LessThan    *int `json:"lessThan"`
}

func (m *countMatcher) matches(n int) bool {
	return m == nil ||
		(m.Equals == nil || n == *m.Equals) && (m.GreaterThan == nil || n > *m.GreaterThan) && (m.LessThan == nil || n < *m.LessThan)
}

func emptyOr(want, got string) bool { return want == "" || want == got }

// matcher holds what conditions see. It is fixed before the first override,
// whatever the overrides do to the target, the topology or the workload.
type matcher struct {
	facts        fleet.Facts
	workloadKind string
	celCost      uint64
}

func (w *Workflow) matcher(facts fleet.Facts) *matcher {
	m := &matcher{facts: facts}
	if nvcre.TrainJobOf(w.base) != nil {
		m.workloadKind = workloadTrainJob
	}
	return m
}

func (m *matcher) matches(o override) (_ bool, failure []finding.Finding) {
	miss, failure := m.firstMiss(o)
	return miss == noPart && failure == nil, failure
}

// part is one of the tests that a condition makes.
type part int

const (
	noPart part = iota
	platformPart
	architecturePart
	fabricPart
	workloadKindPart
	modePart
	domainCountPart
	configPart
	expressionPart
)

// firstMiss returns the part of a condition that does not hold. It runs the
// expression last, so a broken one fails only where the rest holds.
func (m *matcher) firstMiss(o override) (_ part, failure []finding.Finding) {
	switch c, facts := o.when, m.facts; {
	case !c.Platform.matches(facts.Platform):
		return platformPart, nil
	case !c.Architecture.matches(facts.Architecture):
		return architecturePart, nil
	case !c.Fabric.matches(facts.Fabric):
		return fabricPart, nil
	case !emptyOr(c.WorkloadKind, m.workloadKind):
		return workloadKindPart, nil
	case !emptyOr(c.Topology.Mode, facts.TopologyMode):
		return modePart, nil
	case !c.Topology.DomainCount.matches(facts.DomainCount):
		return domainCountPart, nil
	case c.Config != nil: // upstream never fills in the value that it compares with
		return configPart, nil
	case c.Expression == "":
		return noPart, nil
	}
	holds, err := m.evaluate(o.when.Expression)
	if err != nil {
		return noPart, failed(finding.WorkflowOverride, o.path().Child("when", "expression"), err)
	}
	if !holds {
		return expressionPart, nil
	}
	return noPart, nil
}
