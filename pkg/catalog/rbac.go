package catalog

// bobrapet grants these rules with an account that may escalate and bind, so
// whoever can write them could get any permission in the namespace.

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// checkRBAC judges rbac.rules below the field of the spec that holds them.
func checkRBAC(spec map[string]any, holder string, rule finding.Rule) []finding.Finding {
	var rules []rbacv1.PolicyRule
	r := reader{spec: spec}
	r.read(&rules, rule, holder, "rbac", "rules")
	p := problems{rule: rule, found: r.findings}
	for i, granted := range rules {
		path := specPath.Child(holder, "rbac", "rules").Index(i)
		noWildcards := func(field string, values []string) {
			for j, value := range values {
				if strings.Contains(value, "*") {
					p.add(path.Child(field).Index(j), "%s is a wildcard; list the %s that are needed", finding.Quote(value), field)
				}
			}
		}
		noWildcards("apiGroups", granted.APIGroups)
		noWildcards("resources", granted.Resources)
		noWildcards("resourceNames", granted.ResourceNames)
		noWildcards("nonResourceURLs", granted.NonResourceURLs)
		noWildcards("verbs", granted.Verbs)
		for j, verb := range granted.Verbs {
			if v := strings.ToLower(strings.TrimSpace(verb)); v == "escalate" || v == "bind" || strings.HasPrefix(v, "impersonate") {
				p.add(path.Child("verbs").Index(j), "%s lets the workload gain other permissions; remove it", finding.Quote(verb))
			}
		}
	}
	return p.found
}
