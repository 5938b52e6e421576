package engine

import (
	"context"
	"iter"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Views yields each way in which the object of a request can run. An error means that there may be others.
type Views func(context.Context, Request) iter.Seq2[custom.View, error]

// OneView makes those of a kind that has no overrides.
func OneView(view func(context.Context, Request) (custom.View, error)) Views {
	return func(ctx context.Context, req Request) iter.Seq2[custom.View, error] {
		return func(yield func(custom.View, error) bool) { yield(view(ctx, req)) }
	}
}

// AsWritten gives the views and the lacking variables to a kind that is no run, and whose spec has some images.
func (k Kind) AsWritten(images func(object map[string]any) []image.Use) Kind {
	k.Lacks = []string{custom.VarFacts, custom.VarPods, custom.VarRun}
	k.Views = OneView(func(_ context.Context, req Request) (custom.View, error) {
		return custom.View{Object: req.Object, Images: image.Names(images(req.Object))}, nil
	})
	return k
}

// customRulesFor returns the policy's own rules that a request could break.
func customRulesFor(req Request, p *policy.Policy) []*custom.Rule {
	if req.Object == nil {
		return nil
	}
	rules := p.Custom(req.Kind())
	if !req.keepsSpec() {
		return rules
	}
	return slices.DeleteFunc(rules, func(rule *custom.Rule) bool {
		return rule.Grounds(custom.Variables{custom.VarObject: req.Object}) == rule.Grounds(custom.Variables{custom.VarObject: req.Old})
	})
}

// denyingRules are those of the policy's own rules that could deny this request.
func (r *Review) denyingRules() []*custom.Rule {
	return slices.DeleteFunc(slices.Clone(r.customRules), func(rule *custom.Rule) bool { return !r.WouldDeny(rule.ID) })
}

// advisoryRules are those that only warn of it, or audit it.
func (r *Review) advisoryRules() []*custom.Rule {
	return slices.DeleteFunc(slices.Clone(r.customRules), func(rule *custom.Rule) bool { return r.WouldDeny(rule.ID) || !r.IsOn(rule.ID) })
}

// withDenyingRules judges them first, while there is time for their calls.
func withDenyingRules(validate Stage) Stage {
	return func(ctx context.Context, review *Review) error {
		own := review.Fresh()
		own.checkRules(ctx, own.denyingRules())
		err := validate(ctx, review)
		review.join(own.Judgement)
		return err
	}
}

// withAdvisoryRules judges them last, in the time that is left, so that they cannot change the verdict.
func withAdvisoryRules(validate Stage) Stage {
	return func(ctx context.Context, review *Review) error {
		err := validate(ctx, review)
		if err == nil && !review.pastLimit() {
			review.checkRules(ctx, review.advisoryRules())
		}
		return err
	}
}

// checkRules adds what some of the policy's own rules find.
func (r *Review) checkRules(ctx context.Context, rules []*custom.Rule) {
	if len(rules) == 0 {
		return
	}
	ctx, end := telemetry.StartSpan(ctx, "custom rules")
	defer end()
	j := newCustomJudge(ctx, r, rules)
	onViews, asWritten := splitByNeed(rules)
	j.judge(ctx, asWritten, custom.View{Object: r.Object})
	if len(onViews) == 0 {
		return
	}
	for view, err := range r.kind.Views(ctx, r.Request) {
		if err == nil {
			j.judge(ctx, onViews, view)
			continue
		}
		for _, rule := range onViews {
			j.noteGap(rule, custom.Gap{Cause: custom.Unanswered, Why: err.Error()})
		}
	}
}

// CheckAsResolved judges the policy's own rules on what a command has made of the request's object.
func (r *Review) CheckAsResolved(ctx context.Context, resolved map[string]any) {
	own := r.Fresh()
	own.Object = resolved
	own.checkRules(ctx, own.denyingRules())
	own.checkRules(ctx, own.advisoryRules())
	r.join(own.Judgement)
}

// WarnOfChild warns where a rule that is not for the request's own kind would refuse what the controller makes of it.
// Who will ask for that, and with which metadata, is not known.
func (r *Review) WarnOfChild(ctx context.Context, child map[string]any, views Views) {
	made := r.Fresh()
	made.Object = child
	made.Old = nil
	made.User = authenticationv1.UserInfo{}
	made.kind.Views = views
	made.customRules = slices.DeleteFunc(r.Policy.Custom(made.Kind()), func(rule *custom.Rule) bool {
		return slices.Contains(rule.Kinds, r.Kind()) || rule.Reads(custom.VarObject, "metadata")
	})
	made.checkRules(ctx, made.denyingRules())
	for _, f := range made.Denials(made.Written) {
		r.Written = append(r.Written, finding.New(f.Rule, field.NewPath("spec"), "its %s would be refused: %s", made.Kind(), f.Message).AsAdvisory())
	}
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
