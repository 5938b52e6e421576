package engine

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The policy's own rules are guards, so they judge each way in which an object can run.

// rulesThatCouldBreak returns those of the policy's own rules that read something which the request sets or changes.
func (r *review) rulesThatCouldBreak() []*custom.Rule {
	if r.Object == nil {
		return nil
	}
	rules := r.policy.Custom(r.Kind())
	if !r.isOfMetadata {
		return rules
	}
	return slices.DeleteFunc(rules, func(rule *custom.Rule) bool {
		return rule.Grounds(custom.Variables{custom.VarObject: r.Object}) == rule.Grounds(custom.Variables{custom.VarObject: r.Old})
	})
}

// denyingRules are those of the policy's own rules that could deny this request.
func (r *review) denyingRules() []*custom.Rule {
	return slices.DeleteFunc(slices.Clone(r.customRules), func(rule *custom.Rule) bool { return !r.wouldDeny(rule.ID) })
}

// advisoryRules are those that only warn of it, or audit it.
func (r *review) advisoryRules() []*custom.Rule {
	return slices.DeleteFunc(slices.Clone(r.customRules), func(rule *custom.Rule) bool { return r.wouldDeny(rule.ID) || !r.isOn(rule.ID) })
}

// checkRules returns what some of the policy's own rules find.
func (r *review) checkRules(ctx context.Context, rules []*custom.Rule) []fault {
	if len(rules) == 0 {
		return nil
	}
	ctx, end := telemetry.StartSpan(ctx, "custom rules")
	defer end()
	j := newCustomJudge(ctx, r, rules)
	onViews, asWritten := splitByNeed(rules)
	j.judgeView(ctx, asWritten, custom.View{Object: r.Object})
	if len(onViews) == 0 {
		return j.faults
	}
	for view, err := range r.views(ctx) {
		if err == nil {
			j.judgeView(ctx, onViews, view)
			continue
		}
		for _, rule := range onViews {
			j.noteGap(rule, finding.Gap{Cause: finding.Unanswered, Why: err.Error()})
		}
	}
	return j.faults
}

// splitByNeed spares the work of resolving to rules that read nothing which it changes.
func splitByNeed(rules []*custom.Rule) (onViews, asWritten []*custom.Rule) {
	for _, rule := range rules {
		if rule.Reads(custom.VarObject, "spec") || rule.Reads(custom.VarImages) || rule.Reads(custom.VarFacts) || readsJob(rule) {
			onViews = append(onViews, rule)
		} else {
			asWritten = append(asWritten, rule)
		}
	}
	return onViews, asWritten
}

func readsJob(rule *custom.Rule) bool { return rule.Reads(custom.VarPods) || rule.Reads(custom.VarRun) }

// onPods returns the rules that a runtime can break, and that do not go by who asks.
func onPods(rules []*custom.Rule) []*custom.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule *custom.Rule) bool {
		return !readsJob(rule) && !rule.Reads(custom.VarImages) || rule.Condition.Reads(custom.VarRequest, "userInfo")
	})
}
