package resolve

// Upstream accepts any condition, and one that can never hold simply does
// nothing: the run starts without the settings that it needed.

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func (w *Workflow) deadConditions() []finding.Finding {
	found := ignoredConditions(at[[]any](w.base, "dependencies"), dependenciesPath)
	for _, o := range w.overrides {
		found = append(found, o.when.deadParts(o.path().Child("when"))...)
		found = append(found, ignoredConditions(o.dependencies, o.path().Child("dependencies"))...)
	}
	return found
}

func ignoredConditions(dependencies []any, path *field.Path) []finding.Finding {
	var found []finding.Finding
	for i, dependency := range dependencies {
		if fields, _ := dependency.(map[string]any); len(at[map[string]any](fields, "when")) > 0 {
			found = append(found, finding.New(finding.WorkflowDeadCondition, path.Index(i).Child("when"),
				"is ignored, and the dependency is always created; put the dependency in an override with this condition"))
		}
	}
	return found
}

func (c condition) deadParts(path *field.Path) []finding.Finding {
	var found []finding.Finding
	dead := func(path *field.Path, format string, args ...any) {
		found = append(found, finding.New(finding.WorkflowDeadCondition, path, format, args...))
	}
	oneOf := func(possible ...string) func(string, *field.Path) {
		return func(name string, path *field.Path) {
			if name != "" && !slices.Contains(possible, name) {
				dead(path, "%s never occurs; %s", finding.Quote(name), finding.Hint(name, possible, "use one of "+strings.Join(possible, ", ")))
			}
		}
	}
	c.Platform.eachName(path.Child("platform"), oneOf(fleet.Platforms()...))
	c.Fabric.eachName(path.Child("fabric"), oneOf(fleet.Fabrics()...))
	c.Architecture.eachName(path.Child("gpuArchitecture"), func(name string, path *field.Path) {
		if detected := fleet.Architecture(name); detected != name {
			dead(path, "%s never occurs; such a GPU is detected as %s", finding.Quote(name), finding.Quote(detected))
		}
	})
	oneOf(workloadTrainJob)(c.WorkloadKind, path.Child("workloadKind"))
	oneOf("simple", "topology")(c.Topology.Mode, path.Child("topology", "mode"))
	if count := c.Topology.DomainCount; count != nil && !count.matches(count.least()) {
		dead(path.Child("topology", "domainCount"), "no count is %s; greaterThan and lessThan are strict", count)
	}
	if c.Config != nil {
		dead(path.Child("config"), "never matches, because the controller gives it nothing to compare with; match on the nodes instead")
	}
	if c.Expression != "" {
		if _, err := compile(c.Expression); err != nil {
			dead(path.Child("expression"), "is not reached on these nodes, and would fail the Workflow where it is: it %v", err)
		}
	}
	return found
}

func (m *nameMatcher) eachName(path *field.Path, visit func(string, *field.Path)) {
	if m == nil {
		return
	}
	visit(m.Equals, path.Child("equals"))
	for i, name := range m.In[:min(len(m.In), maxReported)] {
		visit(name, path.Child("in").Index(i))
	}
	for i, name := range m.NotIn[:min(len(m.NotIn), maxReported)] {
		visit(name, path.Child("notIn").Index(i))
	}
}

// least returns the smallest count that the lower bounds allow.
func (m *countMatcher) least() int {
	switch {
	case m.Equals != nil:
		return max(0, *m.Equals)
	case m.GreaterThan != nil:
		return max(0, *m.GreaterThan+1)
	}
	return 0
}
