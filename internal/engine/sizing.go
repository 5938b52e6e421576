package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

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
	// denies reports a fault for which the policy would refuse the request.
	denies func(finding.Finding) bool
}

// fitting is what each limit makes of a workload.
type fitting struct {
	place.Result
	ofQueue, ofQuota, ofNodes []finding.Finding
}

// fit is the stages queue and place, for the workload or a resized copy.
func (s sizing) fit(ctx context.Context, w *workload.Workload, queues queue.State) (f fitting, err error) {
	admitted := queue.Admitted{PodSets: s.admittedAs(w), Existing: s.admitted.Existing}
	f.ofQueue = queue.CheckQueues(ctx, s.cluster, w, queues, admitted)
	f.ofQuota = queue.CheckQuotas(ctx, s.cluster, w, queues, admitted)
	f.Result, err = place.Check(ctx, s.site(), w, queues.Turn, admitted.PodSets)
	f.ofNodes = slices.Concat(f.Findings, w.SizeFaults())
	f.Findings = slices.Concat(f.ofQueue, f.ofQuota, f.ofNodes)
	return f, err
}

func (s sizing) site() place.Site { return place.Site{Hardware: s.cluster, Declared: s.declared} }

// admittedAs returns the admitted pods as those of a copy of the workload.
func (s sizing) admittedAs(w *workload.Workload) []workload.AdmittedPodSet {
	podSets := slices.Clone(s.admitted.PodSets)
	for i := range podSets {
		podSets[i].PodSet = w.PodSets[i]
	}
	return podSets
}

// at returns what is found with other values for the sizes.
func (s sizing) at(ctx context.Context, valueOf func(workload.Size) int) fitting {
	resized := s.workload.Resized(valueOf)
	fit, _ := s.fit(ctx, resized, queue.Read(ctx, s.cluster, resized)) // its error is that of the workload as it is
	return fit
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
		largest := largestWhere(ctx, size.Value-1, func(value int) bool { return !slices.ContainsFunc(s.at(ctx, with(size, value)).Findings, isNever) })
		if largest >= max(1, size.Smallest) && ctx.Err() == nil {
			beyond := s.at(ctx, with(size, largest+1)).Findings
			gaps := slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return f.Gap.Cause == finding.NoGap })
			return append(gaps, offer(s.tightest(found, beyond), size, largest).UnknownIf(isUseful))
		}
	}
	return workload.UnknownIf(s.withoutConsequences(ctx, found), isUseful)
}

// maxSizesTried bounds the searches for a workload with many pod sets.
const maxSizesTried = 4

// largestWhere returns the highest value, up to some bound, that passes a test. It is 0 if there is none.
func largestWhere(ctx context.Context, most int, passes func(value int) bool) (largest int) {
	for tooLarge := most + 1; largest+1 < tooLarge && ctx.Err() == nil; {
		// Most limits are far below a size that is absurd, so the values double before they are halved.
		if value := min(max(1, 2*largest), (largest+tooLarge)/2); passes(value) {
			largest = value
		} else {
			tooLarge = value
		}
	}
	return largest
}

// tightest returns the fault of the whole workload whose rule is the first to be broken as that grows.
// One that only warns never takes the place of one that denies.
func (s sizing) tightest(found, beyond []finding.Finding) finding.Finding {
	mustDeny := s.anyDenies(found)
	candidates := slices.DeleteFunc(slices.Concat(found, beyond), func(f finding.Finding) bool { return !isNever(f) || mustDeny && !s.denies(f) })
	return candidates[max(0, slices.IndexFunc(candidates, func(f finding.Finding) bool { return breaks(beyond, f.Rule) }))]
}

func (s sizing) anyDenies(found []finding.Finding) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return isNever(f) && s.denies(f) })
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
	atOne := s.at(ctx, func(size workload.Size) int { return min(size.Value, 1) }).Findings
	causes := slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool {
		return f.Gap.Cause == finding.NoGap && f.Rule.IsOfFit() && !breaks(atOne, f.Rule)
	})
	if !slices.ContainsFunc(causes, isNever) || s.anyDenies(found) && !s.anyDenies(causes) {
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
	// Where Kueue places the pods, it admits them only if the nodes have their resources. It does not see affinity, devices, or a selector that admission adds.
	isNarrowed := func(pods workload.AdmittedPodSet) bool {
		return len(pods.Pod.Spec.NodeSelector) > len(labels.Merge(pods.Spec.NodeSelector, pods.Flavor.NodeLabels))
	}
	lacksResources := func(f finding.Finding) bool {
		return isNever(f) && (f.Rule == finding.FitGPUs || f.Rule == finding.FitResources)
	}
	if queues.Turn.HasTopology() && !slices.ContainsFunc(s.admitted.PodSets, isNarrowed) && slices.ContainsFunc(s.at(ctx, leastInKueue).ofNodes, lacksResources) {
		return false
	}
	return !queues.Refuses() && !slices.ContainsFunc(s.at(ctx, least).Findings, isNever)
}
