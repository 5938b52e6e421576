package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// viewTime bounds all the denying rules on one view, and each of the others. CEL's cost limit bounds every rule too.
const viewTime = time.Second

// customJudge gives each rule one finding at most, of the first view that breaks it.
type customJudge struct {
	*Review
	vars   custom.Variables
	broken map[finding.Rule]finding.Finding
	// namespaceGap says why the Namespace could not be read.
	namespaceGap custom.Gap
}

func newCustomJudge(ctx context.Context, review *Review, rules []*custom.Rule) *customJudge {
	j := &customJudge{Review: review, broken: map[finding.Rule]finding.Finding{}}
	j.vars, j.namespaceGap = review.variables(ctx, rules)
	if review.grounds == nil {
		review.grounds = map[finding.Finding]string{}
	}
	return j
}

func (j *customJudge) judge(ctx context.Context, rules []*custom.Rule, view custom.View) {
	denyingTime, cancel := context.WithTimeout(context.WithoutCancel(ctx), viewTime) // an answer is due even where the time for calls is up
	defer cancel()
	vars := j.vars.With(view).WithUnknown(j.openValues)
	for _, rule := range rules {
		if j.WouldDeny(rule.ID) {
			j.record(rule, rule.Judge(denyingTime, vars), view, vars)
		} else {
			j.judgeAdvisory(ctx, rule, view, vars)
		}
	}
}

// judgeAdvisory ends with the time for calls, since an answer that came too late would be a verdict too.
func (j *customJudge) judgeAdvisory(ctx context.Context, rule *custom.Rule, view custom.View, vars custom.Variables) {
	if _, isBroken := j.broken[rule.ID]; isBroken {
		return
	}
	ownTime, cancel := context.WithTimeout(ctx, viewTime)
	defer cancel()
	outcome := rule.Judge(ownTime, vars)
	if ctx.Err() != nil && outcome.Fault != "" {
		j.noteGap(rule, custom.Gap{Cause: custom.Unanswered, Why: "no time was left"})
		return
	}
	j.record(rule, outcome, view, vars)
}

func (j *customJudge) record(rule *custom.Rule, outcome custom.Outcome, view custom.View, vars custom.Variables) {
	if outcome.Fault != "" {
		j.addFault(rule, outcome.Fault, view, rule.Grounds(vars))
	}
	// A list of images that lacks a runtime's gives no sign of that.
	mayLackImages := rule.Reads(custom.VarImages) && view.RunGap.Cause == custom.Unanswered
	if outcome.Undecided || outcome.Fault == "" && mayLackImages {
		j.noteUndecided(rule, view)
	}
}

func (j *customJudge) addFault(rule *custom.Rule, message string, view custom.View, grounds string) {
	f, isKnown := j.broken[rule.ID]
	if !isKnown {
		f = finding.New(rule.ID, rule.Path, "%s", message)
		if view.Elsewhere != "" {
			f = finding.New(rule.ID, rule.Path, "%s: %s", view.Elsewhere, message)
		}
		if view.DeniesOnly && len(j.WithoutWarnings([]finding.Finding{f})) == 0 {
			return
		}
		j.broken[rule.ID] = f
		j.Written = append(j.Written, f)
	}
	j.grounds[f] += grounds
}

func (j *customJudge) noteUndecided(rule *custom.Rule, view custom.View) {
	gap := custom.Gap{Why: "it needs the requester or the Namespace"}
	if len(j.openValues) > 0 {
		gap.Why = "it needs a value that is still to be filled in"
	}
	if rule.Reads(custom.VarNamespace) {
		gap = gap.Or(j.namespaceGap)
	}
	if rule.Reads(custom.VarFacts) {
		gap = gap.Or(view.FactsGap)
	}
	if readsJob(rule) || rule.Reads(custom.VarImages) {
		gap = gap.Or(view.RunGap)
	}
	if !view.DeniesOnly || gap.Cause == custom.Unanswered {
		j.noteGap(rule, gap)
	}
}

func (j *customJudge) noteGap(rule *custom.Rule, gap custom.Gap) {
	_, isBroken := j.broken[rule.ID]
	f := finding.New(finding.PreflightUnverified, rule.Path, "could not check %s: %s", rule.ID, gap.Why)
	switch {
	case isBroken:
	case gap.Cause == custom.NotAsked:
		j.NotChecked = append(j.NotChecked, finding.Printable(fmt.Sprintf("%s, since %s", rule.ID, gap.Why)))
	case !j.WouldDeny(rule.ID):
		j.Written = append(j.Written, f.AsAdvisory())
	case gap.Cause == custom.Unanswered:
		j.Unfinished = append(j.Unfinished, f)
	default:
		j.Written = append(j.Written, f)
	}
}
