package resolve

import (
	"fmt"
	"strings"
)

// String returns the condition as the applied-overrides annotation spells it.
func (c condition) String() string {
	var parts []string
	add := func(present bool, name string, value any) {
		if present {
			parts = append(parts, fmt.Sprintf("%s=%v", name, value))
		}
	}
	add(c.Architecture != nil, "gpuArchitecture", c.Architecture)
	add(c.Platform != nil, "platform", c.Platform)
	add(c.WorkloadKind != "", "workloadKind", c.WorkloadKind)
	add(c.Topology.Mode != "", "topology.mode", c.Topology.Mode)
	add(c.Topology.DomainCount != nil, "topology.domainCount", c.Topology.DomainCount)
	add(c.Fabric != nil, "fabric", c.Fabric)
	add(c.Config != nil, "config", "<custom>")
	expression := c.Expression
	if len(expression) > 40 {
		expression = expression[:37] + "..." // in bytes, as upstream cuts it
	}
	add(expression != "", "expression", expression)
	if parts == nil {
		return "<always>"
	}
	return strings.Join(parts, ", ")
}

func (m *nameMatcher) String() string {
	switch {
	case m.Equals != "":
		return m.Equals
	case len(m.In) > 0:
		return "in [" + strings.Join(m.In, ",") + "]"
	case len(m.NotIn) > 0:
		return "notIn [" + strings.Join(m.NotIn, ",") + "]"
	}
	return "<any>"
}

func (m *countMatcher) String() string {
	var bounds []string
	add := func(sign string, bound *int) {
		if bound != nil {
			bounds = append(bounds, fmt.Sprintf("%s%d", sign, *bound))
		}
	}
	add("=", m.Equals)
	add(">", m.GreaterThan)
	add("<", m.LessThan)
	return strings.Join(bounds, ",")
}
