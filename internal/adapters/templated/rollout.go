package templated

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// An update that starts new pods before it stops old ones needs room for both. Without that room it never ends, and says nothing.

// Rollout is the first step of such an update. It counts in the kind's replicas.
type Rollout struct {
	// Old and New are the workload before and after the update.
	Old, New *workload.Workload
	// Running is how many old replicas are available, and Staying how many of those stay until Needed new ones are.
	Running, Staying, Needed int
	// IsWhole says that the one replica is the least useful part of the whole workload.
	IsWhole bool
	// IsInDoubt says that the old pods may not be those of the old template, or may give way after all.
	IsInDoubt bool

	// Path is the place of the strategy, and Noun what the kind calls a replica.
	Path *field.Path
	Noun string
	// FreesOne, if set, is the fix that stops one more old replica first. FreesAll is the one that stops them all.
	FreesOne, FreesAll string
}

// Expansion returns that of the new workload. If nothing refuses that, the rollout is tried too.
func (r Rollout) Expansion() workload.Expansion {
	if r.Staying < 1 || r.Needed < 1 {
		return Workloads(r.New)
	}
	return judged(r.New, func(found []finding.Finding) workload.Expansion {
		if slices.ContainsFunc(found, workload.StopsObject) {
			return workload.Found(found...)
		}
		isBusy := slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Rule == finding.FitBusy })
		return workload.Expansion{Findings: found, Parts: []workload.Expansion{r.tryForEver(isBusy)}}
	})
}

// judged returns an expansion that goes on by what is found of a workload.
func judged(w *workload.Workload, next func([]finding.Finding) workload.Expansion) workload.Expansion {
	then := func(_ context.Context, found []finding.Finding) (workload.Expansion, error) { return next(found), nil }
	return workload.Expansion{Workloads: []*workload.Workload{w}, Then: then}
}

// tryForEver asks whether the empty cluster could hold the old replicas that stay, and the new ones beside them.
func (r Rollout) tryForEver(isBusy bool) workload.Expansion {
	return judged(r.trial(r.Staying, r.Needed), func(ofBoth []finding.Finding) workload.Expansion {
		limit := firstMisfit(ofBoth, finding.Never)
		if limit == "" {
			return r.tryNow(isBusy)
		}
		return judged(r.trial(r.Staying, 0), func(ofOld []finding.Finding) workload.Expansion {
			if firstMisfit(ofOld, finding.Never) != "" || firstMisfit(ofOld, finding.Unknown) != "" {
				return r.tryNow(isBusy) // the old pods cannot be where they would be in the way
			}
			return r.withFix(func(fix string) finding.Finding {
				f := finding.New(finding.FitRollout, r.Path, "the update keeps %s until %s ready, and %s could never hold them all, so it would not end; %s",
					r.old(), r.new(), limitOf(limit), fix)
				return f.UnknownIf(r.IsInDoubt || r.mayPreempt())
			})
		})
	})
}

// tryNow asks whether the new replicas would start at this moment. That tells something only if no old one stops first.
func (r Rollout) tryNow(isBusy bool) workload.Expansion {
	if isBusy || r.Staying < r.Running {
		return workload.Expansion{}
	}
	asNew := r.trial(0, r.Needed)
	asNew.IsStored = false
	return judged(asNew, func(found []finding.Finding) workload.Expansion {
		if !slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Rule == finding.FitBusy }) {
			return workload.Expansion{}
		}
		return r.withFix(func(fix string) finding.Finding {
			return finding.New(finding.FitRollout, r.Path, "the update keeps %s until %s ready, and there is no room for that now but what the old ones hold; %s",
				r.old(), r.new(), fix).AsNotNow()
		})
	})
}

// withFix offers the gentler strategy only if that has been tried.
func (r Rollout) withFix(word func(fix string) finding.Finding) workload.Expansion {
	if r.FreesOne == "" {
		return workload.Found(word(r.FreesAll))
	}
	return judged(r.trial(r.Staying-1, 1), func(found []finding.Finding) workload.Expansion {
		if firstMisfit(found, finding.Never) != "" {
			return workload.Found(word(r.FreesAll))
		}
		return workload.Found(word(r.FreesOne))
	})
}

// trial returns one workload with some old replicas and some new ones.
func (r Rollout) trial(oldReplicas, newReplicas int) *workload.Workload {
	both := *r.New
	both.IsTrial, both.OwnPods, both.Sizes, both.PodSets, both.Children = true, nil, nil, nil, nil
	add := func(w *workload.Workload, replicas int) {
		if replicas > 0 {
			part := w.Resized(func(size workload.Size) int {
				if r.IsWhole || size.Path != w.SizePath() {
					return size.Least
				}
				return replicas
			})
			both.PodSets, both.Children = append(both.PodSets, part.PodSets...), append(both.Children, part.Children...)
		}
	}
	add(r.Old, oldReplicas)
	add(r.New, newReplicas)
	return &both
}

func (r Rollout) mayPreempt() bool {
	return r.Old.PodSets[0].Spec.PriorityClassName != r.New.PodSets[0].Spec.PriorityClassName
}

// firstMisfit returns the rule of the first finding about room that has some certainty, or "".
func firstMisfit(found []finding.Finding, certainty finding.Certainty) finding.Rule {
	for _, f := range found {
		if f.Certainty == certainty && f.Gap.Cause == finding.NoGap && f.Rule.IsOfFit() && f.Rule != finding.FitScheduler {
			return f.Rule
		}
	}
	return ""
}

func limitOf(broken finding.Rule) string {
	switch broken {
	case finding.FitQuota:
		return "the namespace's quota"
	case finding.FitQueue:
		return "its queue"
	default:
		return "the nodes"
	}
}

func (r Rollout) old() string { return finding.Plural(r.Staying, "old "+r.Noun) }

func (r Rollout) new() string {
	if r.Needed == 1 {
		return "a new one is"
	}
	return fmt.Sprintf("%d new ones are", r.Needed)
}
