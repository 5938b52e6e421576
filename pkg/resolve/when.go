package resolve

import (
	"slices"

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
	if at[object](w.base, "jobTemplate", "spec", "workload", "trainJob") != nil {
		m.workloadKind = workloadTrainJob
	}
	return m
}

// matches runs the expression last, so a broken one fails only where the rest holds.
func (m *matcher) matches(o override) (_ bool, failure []finding.Finding) {
	c := o.when
	rest := c.Platform.matches(m.facts.Platform) &&
		c.Architecture.matches(m.facts.Architecture) &&
		c.Fabric.matches(m.facts.Fabric) &&
		emptyOr(c.WorkloadKind, m.workloadKind) &&
		emptyOr(c.Topology.Mode, m.facts.TopologyMode) &&
		c.Topology.DomainCount.matches(m.facts.DomainCount) &&
		c.Config == nil // upstream never fills in the value that it compares with
	if !rest || c.Expression == "" {
		return rest, nil
	}
	matches, err := m.evaluate(c.Expression)
	if err != nil {
		return false, failed(finding.WorkflowOverride, o.path().Child("when", "expression"), err)
	}
	return matches, nil
}
