package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// viewTime bounds all the denying rules on one view, and each of the others. CEL's cost limit bounds every rule too.
const viewTime = time.Second

// customJudge gives each rule one finding at most, of the first view that breaks it.
type customJudge struct {
	*review
	vars   custom.Variables
	faults []fault
	// namespaceGap says why the Namespace could not be read.
	namespaceGap finding.Gap
}

func newCustomJudge(ctx context.Context, r *review, rules []*custom.Rule) *customJudge {
	j := &customJudge{review: r}
	j.vars, j.namespaceGap = r.variables(ctx, rules)
	return j
}

// faultOf returns nil for a rule that no view has broken yet.
func (j *customJudge) faultOf(rule *custom.Rule) *fault {
	if i := slices.IndexFunc(j.faults, func(f fault) bool { return f.Rule == rule.ID }); i >= 0 {
		return &j.faults[i]
	}
	return nil
}

func (j *customJudge) judgeView(ctx context.Context, rules []*custom.Rule, view custom.View) {
	denyingTime, cancel := context.WithTimeout(context.WithoutCancel(ctx), viewTime) // an answer is due even where the time for calls is up
	defer cancel()
	vars := j.vars.With(view).WithUnknown(j.engine.OpenValues.Texts)
	for _, rule := range rules {
		if j.wouldDeny(rule.ID) {
			j.record(rule, rule.Judge(denyingTime, vars), view, vars)
		} else {
			j.judgeAdvisory(ctx, rule, view, vars)
		}
	}
}

// judgeAdvisory ends with the time for calls, since an answer that came too late would be a verdict too.
func (j *customJudge) judgeAdvisory(ctx context.Context, rule *custom.Rule, view custom.View, vars custom.Variables) {
	if j.faultOf(rule) != nil {
		return
	}
	ownTime, cancel := context.WithTimeout(ctx, viewTime)
	defer cancel()
	outcome := rule.Judge(ownTime, vars)
	if ctx.Err() != nil && outcome.Fault != "" {
		j.noteGap(rule, finding.Gap{Cause: finding.Unanswered, Why: "no time was left"})
		return
	}
	j.record(rule, outcome, view, vars)
}

func (j *customJudge) record(rule *custom.Rule, outcome custom.Outcome, view custom.View, vars custom.Variables) {
	if outcome.Fault != "" {
		j.addFault(rule, outcome.Fault, view, rule.Grounds(vars))
	}
	// A list of images that lacks a runtime's gives no sign of that.
	mayLackImages := rule.Reads(custom.VarImages) && view.RunGap.Cause == finding.Unanswered
	if outcome.Undecided || outcome.Fault == "" && mayLackImages {
		j.noteUndecided(rule, view)
	}
}

func (j *customJudge) addFault(rule *custom.Rule, message string, view custom.View, grounds string) {
	if known := j.faultOf(rule); known != nil {
		known.grounds += grounds
		return
	}
	if view.Elsewhere != "" {
		message = view.Elsewhere + ": " + message
	}
	f := fault{Finding: finding.New(rule.ID, rule.Path, "%s", message), grounds: "read: " + grounds}
	if !view.DeniesOnly || j.mattersIfLatent(f) {
		j.faults = append(j.faults, f)
	}
}

func (j *customJudge) noteUndecided(rule *custom.Rule, view custom.View) {
	gap := finding.Gap{Cause: finding.NotAsked, Why: "it needs the requester or the Namespace"}
	if len(j.engine.OpenValues.Texts) > 0 {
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
	if !view.DeniesOnly || gap.Cause == finding.Unanswered {
		j.noteGap(rule, gap)
	}
}

func (j *customJudge) noteGap(rule *custom.Rule, gap finding.Gap) {
	f := finding.Unverified(rule.Path, "could not check %s: %s", rule.ID, gap.Why)
	switch {
	case j.faultOf(rule) != nil:
		return
	case gap.Cause == finding.NotAsked:
		f = finding.NotChecked(fmt.Sprintf("%s, since %s", rule.ID, gap.Why))
	case !j.wouldDeny(rule.ID):
		f.Gap = finding.Gap{} // a rule that cannot deny must not do so through its gap either
	case gap.Cause == finding.Unanswered:
		f = f.AsUnfinished(rule.ID)
	}
	j.faults = append(j.faults, fault{Finding: f})
}
