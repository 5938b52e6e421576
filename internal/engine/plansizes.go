package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// MaxPlanned is the largest size that a plan tries. It stands for no limit.
const MaxPlanned = 100_000

// plan takes what has been found of the workload as it is. It leaves the outlook open.
func (s sizing) plan(ctx context.Context, turn workload.Turn, fit fitting) *Plan {
	w := s.workload
	p := &Plan{scales: fit.Scales, Funnel: place.FunnelOf(ctx, s.site(), w, turn, s.admitted.PodSets), Queue: queue.StandingOf(ctx, s.cluster, w, turn)}
	p.isBlind = p.Funnel == nil || w.Gap.Cause != finding.NoGap || turn.HasUnknownChoices && p.Queue == nil
	if p.Funnel == nil {
		return p
	}
	if len(w.Sizes) > 0 && len(w.Sizes[0].PodSets) > 0 {
		s.findSizes(ctx, p, w.Sizes[0])
	} else {
		p.Funnel.MarkBinding(slices.ContainsFunc(fit.ofNodes, isNever))
		p.LargestNow = wholeOrNone(p.Funnel.Pods, fit.startsNow())
		if fits := !stopsForEver(fit.Findings); fits || slices.ContainsFunc(fit.Findings, isNever) {
			p.LargestEver = wholeOrNone(p.Funnel.Pods, fits)
		}
	}
	if !fit.startsNow() {
		p.Alternatives = slices.Concat(s.otherQueues(ctx), s.otherGPUs(ctx, fit.Fleet))
	}
	return p
}

func wholeOrNone(pods int, fits bool) *int {
	if !fits {
		pods = 0
	}
	return &pods
}

func stopsNow(found []finding.Finding) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Gap.Cause == finding.NoGap })
}

func stopsForEver(found []finding.Finding) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Gap.Cause == finding.NoGap && f.Certainty != finding.NotNow })
}

func (f fitting) startsNow() bool { return !stopsNow(f.Findings) && !f.Scales }

// findSizes asks each limit by itself, so that the one which binds is known. The nodes are asked only up to what the others allow.
func (s sizing) findSizes(ctx context.Context, p *Plan, size workload.Size) {
	p.Size = &PlannedSize{Name: size.Name, Value: size.Value}
	largest := func(most int, passes func(value int) bool) int {
		if most == 0 || passes(most) {
			return most
		}
		if value := largestWhere(ctx, most-1, passes); value >= size.Smallest {
			return value
		}
		return 0
	}

	now, ever := MaxPlanned, MaxPlanned
	for _, limit := range []struct {
		name  string
		check func(context.Context, cluster.API, *workload.Workload, queue.State, queue.Admitted) []finding.Finding
	}{{"quota", queue.CheckQuotas}, {"queue", queue.CheckQueues}} {
		at := func(value int) []finding.Finding {
			w := s.workload.Resized(with(size, value))
			return limit.check(ctx, s.cluster, w, queue.Read(ctx, s.cluster, w), queue.Admitted{PodSets: s.admittedAs(w), Existing: s.admitted.Existing})
		}
		allowed := Allowance{Of: limit.name, Ever: largest(MaxPlanned, func(value int) bool { return !stopsForEver(at(value)) })}
		allowed.Now = largest(allowed.Ever, func(value int) bool { return !stopsNow(at(value)) })
		if allowed.Now < MaxPlanned {
			p.Allowances = append(p.Allowances, allowed)
		}
		now, ever = min(now, allowed.Now), min(ever, allowed.Ever)
	}
	ever = largest(ever, func(value int) bool { return !stopsForEver(s.at(ctx, with(size, value)).ofNodes) })
	now = largest(min(now, ever), func(value int) bool { return s.at(ctx, with(size, value)).startsNow() })

	p.LargestNow = &now
	if ever == MaxPlanned || slices.ContainsFunc(s.at(ctx, with(size, max(ever+1, size.Smallest))).Findings, isNever) {
		p.LargestEver = &ever
	}
	p.markBinding(size, now, ever)
}

// markBinding goes by what could ever start where the workload is larger than that, and otherwise by what starts now.
func (p *Plan) markBinding(size workload.Size, now, ever int) {
	isForEver := size.Value > ever
	binding := slices.IndexFunc(p.Allowances, func(a Allowance) bool { return isForEver && a.Ever == ever || !isForEver && a.Now == now })
	limit := "the nodes hold"
	if binding >= 0 {
		p.Allowances[binding].Binds = true
		limit = "the " + p.Allowances[binding].Of + " allows"
	} else if p.Funnel.MarkBinding(isForEver) == place.WithPools {
		limit = "the nodes and the pools hold"
	}
	switch {
	case isForEver && ever > 0 && p.LargestEver != nil:
		p.bound = fmt.Sprintf("%s at most %s: %d", limit, size.Name, ever)
	case !isForEver && size.Value > now && now > 0:
		p.bound = fmt.Sprintf("%s only %s: %d now", limit, size.Name, now)
	}
}
