package engine

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Outlook says whether a workload will start.
type Outlook string

// The outlooks.
const (
	Starts Outlook = "starts"
	// Scales is for one that starts once a pool has grown.
	Scales  Outlook = "scales"
	Waits   Outlook = "waits"
	Never   Outlook = "never"
	Unknown Outlook = "unknown"
)

// Plan says whether a workload will start, what is in its way, and which size would.
type Plan struct {
	Outlook Outlook `json:"verdict"`
	Reason  string  `json:"reason"`
	// Size is the number that the user would change, or nil if there is none.
	Size *PlannedSize `json:"size,omitempty"`
	// LargestNow and LargestEver are values of that. Each is nil where it is not known, and at most MaxPlanned.
	LargestNow  *int `json:"largestNow"`
	LargestEver *int `json:"largestEver"`

	Funnel     *place.Funnel   `json:"funnel,omitempty"`
	Allowances []Allowance     `json:"allowances,omitempty"`
	Queue      *queue.Standing `json:"queue,omitempty"`
	// Alternatives are changes with which it would start now, at its full size.
	Alternatives []string `json:"alternatives,omitempty"`

	// Withheld is what a webhook's install keeps it from checking. Its outlook leaves that to the caller.
	Withheld []string `json:"withheld,omitempty"`

	// isBlind says that its pods or its queue are not known, and scales that it needs a pool to grow.
	isBlind, scales bool
	// bound says which limit keeps it from its full size, if one does.
	bound string
}

// PlannedSize is a number in the manifest.
type PlannedSize struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

// Allowance is the largest size that the quota or the queue would let start, whatever the nodes.
type Allowance struct {
	Of    string `json:"of"`
	Now   int    `json:"now"`
	Ever  int    `json:"ever"`
	Binds bool   `json:"binds,omitempty"`
}

// Refused returns the plan of a workload that is refused at any size.
func Refused(why Ruling) *Plan {
	return &Plan{Outlook: Never, Reason: reasonOf(why), LargestNow: new(0), LargestEver: new(0)}
}

// hasSubject matches a problem that is a whole clause. Any other goes on from its field, as "is negative" does.
var hasSubject = regexp.MustCompile(`^(a|no|the|there|Kubernetes) `)

func reasonOf(ruling Ruling) string {
	if hasSubject.MatchString(ruling.Problem) {
		return ruling.Problem
	}
	return ruling.Path + ": " + ruling.Problem
}

// conclude gives the plan its outlook, which goes by all that has been found of the object.
func (r *review) conclude(ctx context.Context, verdict Verdict) *Plan {
	p := cmp.Or(r.plan, &Plan{isBlind: true})
	if r.engine.WarnsOfUnchecked { // so the other gaps are among the rulings
		p.Withheld, verdict.NotChecked = slices.Compact(slices.Sorted(slices.Values(verdict.NotChecked))), nil
	}
	p.Outlook, p.Reason = r.outlook(p, verdict)
	if ctx.Err() != nil && p.Outlook != Never {
		p.Outlook, p.Reason = Unknown, "the time for it has run out"
	}
	isOfSize := func(ruling Ruling) bool { return ruling.Rule.IsOfFit() || r.policy.CustomRule(ruling.Rule) != nil }
	switch {
	case slices.ContainsFunc(verdict.Denials(), func(ruling Ruling) bool { return !isOfSize(ruling) }):
		p.LargestNow, p.LargestEver, p.Alternatives = new(0), new(0), nil
	case ctx.Err() != nil, r.hasUnread(p, verdict), slices.ContainsFunc(verdict.Denials(), func(ruling Ruling) bool { return !ruling.Rule.IsOfFit() }):
		p.LargestNow, p.LargestEver, p.Alternatives = nil, nil, nil
	case slices.ContainsFunc(verdict.Rulings, isMissingObject):
		p.LargestNow, p.Alternatives = new(0), nil
	}
	return p
}

func isMissingObject(ruling Ruling) bool {
	return ruling.Rule == finding.PreflightReference && ruling.Certainty != finding.Unknown
}

// hasUnread takes a snapshot for all that there is, unless the workload names something outside it.
func (r *review) hasUnread(p *Plan, verdict Verdict) bool {
	if r.cluster.IsRemote() {
		return len(verdict.NotChecked) > 0 || slices.ContainsFunc(verdict.Rulings, func(ruling Ruling) bool { return ruling.Rule == finding.PreflightUnverified })
	}
	return p.isBlind
}

func (r *review) outlook(p *Plan, verdict Verdict) (_ Outlook, reason string) {
	first := func(holds func(Ruling) bool) (problem string) {
		if i := slices.IndexFunc(verdict.Rulings, holds); i >= 0 {
			problem = reasonOf(verdict.Rulings[i])
		}
		return problem
	}
	isTooLarge := p.Size != nil && p.LargestEver != nil && *p.LargestEver < p.Size.Value
	stopping := func(certainty finding.Certainty) string {
		return first(func(ruling Ruling) bool {
			isOfNodesLeftOut := ruling.Rule == finding.FitNodeCount && certainty == finding.Never && !isTooLarge
			return ruling.Certainty == certainty && r.mayStop(ruling) && !isOfNodesLeftOut
		})
	}

	if problem := first(func(ruling Ruling) bool { return ruling.Action == finding.Deny && !ruling.Rule.IsOfFit() }); problem != "" {
		return Never, problem
	}
	if problem := cmp.Or(first(func(ruling Ruling) bool { return ruling.Action == finding.Deny }), stopping(finding.Never)); problem != "" {
		return Never, cmp.Or(p.boundIf(isTooLarge), problem)
	}
	if problem := cmp.Or(first(isMissingObject), stopping(finding.NotNow)); problem != "" {
		return Waits, cmp.Or(p.bound, problem)
	}
	switch problem := stopping(finding.Unknown); {
	case r.hasUnread(p, verdict) && len(verdict.NotChecked) > 0:
		return Unknown, describeUnchecked(verdict.NotChecked)
	case isTooLarge && p.bound != "":
		return Waits, p.bound
	case problem != "":
		return Unknown, problem
	case p.Funnel == nil && p.isBlind:
		return Unknown, "its pods, or the nodes that they will run on, are not known"
	case p.scales:
		return Scales, "a pool can add the nodes that it needs"
	case !r.cluster.IsRemote():
		return Starts, "it fits on these nodes when they are free"
	case p.Queue != nil && p.Queue.Preempts > 0, p.Funnel != nil && p.Funnel.Preempts:
		return Starts, "it preempts what has a lower priority"
	}
	return Starts, "there is room for it now"
}

func describeUnchecked(what []string) string {
	return "not checked: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(what))), "; ")
}

func (p *Plan) boundIf(isTooLarge bool) string {
	if isTooLarge {
		return p.bound
	}
	return ""
}

// mayStop reports a finding that is about whether the pods start, whatever the policy makes of it.
func (r *review) mayStop(ruling Ruling) bool {
	if ruling.Rule.IsOfFit() || ruling.Rule == finding.PreflightUnverified {
		return true
	}
	described := r.policy.Rule(ruling.Rule)
	isPredicted := PredictionRules.Find(ruling.Rule).ID != "" || described.FailsDryRun
	return ruling.Rule == finding.WorkflowNoNodes || isPredicted && !described.Guard && described.Default != finding.Warn && described.Default != finding.Audit
}
