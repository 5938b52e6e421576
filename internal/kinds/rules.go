package kinds

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules returns the rules of every kind, in the order of the manual: group by group, as their checks run.
var Rules = sync.OnceValue(func() (all rule.Set) {
	reported := slices.Clone(engine.Rules)
	for _, k := range All {
		reported = append(reported, k.judgedOn(nil).Rules...)
	}
	seen, place := map[finding.Rule]bool{}, map[string]int{}
	for _, r := range reported {
		if !seen[r.ID] {
			all = append(all, r)
		}
		seen[r.ID] = true
		place[group(r)] = cmp.Or(place[group(r)], len(all))
	}
	slices.SortStableFunc(all, func(a, b rule.Rule) int { return place[group(a)] - place[group(b)] })
	return all
})

// Terms returns the rules and the kinds, as a policy speaks of them.
func Terms() policy.Terms {
	terms := policy.Terms{Rules: Rules()}
	for _, k := range All {
		terms.Kinds = append(terms.Kinds, policy.Kind{Name: k.Kind, Namespaced: k.Namespaced, Lacks: k.judgedOn(nil).Lacks})
	}
	return terms
}

func group(r rule.Rule) string {
	name, _, _ := strings.Cut(string(r.ID), ".")
	return name
}
