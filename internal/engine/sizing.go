package engine

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A workload that is too large breaks several limits at once. It is told of the tightest, with a size that
// has been tried. And where fewer pods are of use, it is refused only if not even those can start.

// sizing judges one workload at other sizes. Its pods are admitted alike at each, so it sends no more dry-runs.
type sizing struct {
	cluster  cluster.View
	declared *hardware.Declared
	workload *workload.Workload
	admitted admit.Result
}

// fit is the stages queue and place, for the workload or a resized copy.
func (s sizing) fit(ctx context.Context, w *workload.Workload, queues queue.State) (place.Result, error) {
	podSets := slices.Clone(s.admitted.PodSets)
	for i := range podSets {
		podSets[i].PodSet = w.PodSets[i]
	}
	queued := queue.Check(ctx, s.cluster, w, queues, queue.Admitted{PodSets: podSets, Existing: s.admitted.Existing})
	placed, err := place.Check(ctx, place.Site{Hardware: s.cluster, Declared: s.declared}, w, queues.Turn, podSets)
	placed.Findings = slices.Concat(queued, placed.Findings)
	return placed, err
}

// at returns what is found with other values for the sizes.
func (s sizing) at(ctx context.Context, valueOf func(workload.Size) int) []finding.Finding {
	resized := s.workload.Resized(valueOf)
	fit, _ := s.fit(ctx, resized, queue.Read(ctx, s.cluster, resized)) // its error is that of the workload as it is
	return fit.Findings
}

// with returns the values of the sizes, with one of them changed.
func with(changed workload.Size, value int) func(workload.Size) int {
	return func(size workload.Size) int {
		if size.Path == changed.Path {
			return value
		}
		return size.Value
	}
}

func isNever(f finding.Finding) bool {
	return f.Certainty == finding.Never && f.Gap.Cause == finding.NoGap
}

// oneCause takes the findings of the workload as it is.
func (s sizing) oneCause(ctx context.Context, found []finding.Finding) []finding.Finding {
	sizes := slices.DeleteFunc(slices.Clone(s.workload.Sizes), func(size workload.Size) bool { return len(size.PodSets) == 0 })
	if len(sizes) == 0 || !slices.ContainsFunc(found, isNever) || workload.IsPastLimit(found) {
		return found
	}
	isUseful := s.isUsefulInPart(ctx)
	for _, size := range sizes[:min(len(sizes), maxSizesTried)] {
		largest, beyond := s.largest(ctx, size, size.Value-1, isNever)
		if largest > 0 && ctx.Err() == nil {
			gaps := slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return f.Gap.Cause == finding.NoGap })
			return append(gaps, offer(tightest(found, beyond), size, largest).UnknownIf(isUseful))
		}
	}
	return workload.UnknownIf(s.withoutConsequences(ctx, found), isUseful)
}

// maxSizesTried bounds the searches for a workload with many pod sets.
const maxSizesTried = 4

// largest returns the highest value of a size, up to some bound, at which nothing stops the workload. It is 0 if there is none.
// It also returns what is found at the next value, unless that is past the bound.
func (s sizing) largest(ctx context.Context, size workload.Size, most int, stops func(finding.Finding) bool) (largest int, beyond []finding.Finding) {
	for tooLarge := most + 1; largest+1 < tooLarge && ctx.Err() == nil; {
		// Most limits are far below a size that is absurd, so the values double before they are halved.
		value := min(max(1, 2*largest), (largest+tooLarge)/2)
		if found := s.at(ctx, with(size, value)); slices.ContainsFunc(found, stops) {
			tooLarge, beyond = value, found
		} else {
			largest = value
		}
	}
	return largest, beyond
}

// tightest returns the fault of the whole workload whose rule is the first to be broken as that grows.
func tightest(found, beyond []finding.Finding) finding.Finding {
	faults := slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return !isNever(f) })
	for _, candidates := range [][]finding.Finding{faults, beyond} {
		for _, f := range candidates {
			if isNever(f) && breaks(beyond, f.Rule) {
				return f
			}
		}
	}
	return faults[0]
}

func breaks(found []finding.Finding, rule finding.Rule) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return isNever(f) && f.Rule == rule })
}

// offer returns a fault with a smaller size as its fix. A fault of placement keeps its own fix too, which may be the better one.
func offer(fault finding.Finding, size workload.Size, value int) finding.Finding {
	fits := size.Setting(value) + " fits"
	if fault.Rule == finding.FitPlacement {
		fault.Fix += ", or else " + fits
		return fault
	}
	fault.Path, fault.Fix = size.Path.String(), fits
	return fault
}

// withoutConsequences is for a workload that fits at no size. What it breaks only by its size is not the cause.
func (s sizing) withoutConsequences(ctx context.Context, found []finding.Finding) []finding.Finding {
	atOne := s.at(ctx, func(size workload.Size) int { return min(size.Value, 1) })
	causes := slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool {
		return f.Gap.Cause == finding.NoGap && f.Rule.IsOfFit() && !breaks(atOne, f.Rule)
	})
	if !slices.ContainsFunc(causes, isNever) {
		return found
	}
	return causes
}

// isUsefulInPart reports whether the least useful part of the workload, as it is written, may start.
func (s sizing) isUsefulInPart(ctx context.Context) bool {
	if !slices.ContainsFunc(s.workload.Sizes, func(size workload.Size) bool { return size.Least < size.Value }) {
		return false
	}
	least := func(size workload.Size) int { return size.Least }
	leastInKueue := func(size workload.Size) int { return size.LeastInKueue }
	queues := queue.Read(ctx, s.cluster, s.workload.Resized(leastInKueue))
	if queues.Turn.HasTopology() {
		least = leastInKueue
	}
	return !queues.Refuses() && !slices.ContainsFunc(s.at(ctx, least), isNever)
}
