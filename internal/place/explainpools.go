package place

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const declarePools = "have the pools declared under capacity.pools in Gantry's policy, for a verdict"

// reworded returns a finding about the nodes that exist, with a further clause and another fix.
func reworded(onNodes finding.Finding, clause, fix string) finding.Finding {
	return finding.New(onNodes.Rule, field.NewPath(onNodes.Path), "%s, and %s; %s", strings.TrimSuffix(onNodes.Problem, ", so the pods would wait"), clause, fix)
}

func withUnseen(onNodes finding.Finding, unseen []string) finding.Finding {
	return reworded(onNodes, "what "+unseen[0]+" would add is not known", declarePools)
}

// nearest returns the offer of the pool that comes closest to taking the pods. There must be one.
func (s *shortfall) nearest() pools.Offer {
	return slices.MaxFunc(s.offers, func(a, b pools.Offer) int {
		return cmp.Or(cmp.Compare(a.Stop.Cause, b.Stop.Cause), cmp.Compare(a.AtMost, b.AtMost), cmp.Compare(a.Stop.Most, b.Stop.Most))
	})
}

// explainShortfall names the nearest pool and what stops it. Where no pool comes near, the fault on the nodes says more.
func (a attempt) explainShortfall(s *shortfall, onNodes finding.Finding) finding.Finding {
	if len(s.offers) == 0 && len(s.unseen) == 0 {
		return onNodes
	}
	if len(s.unseen) > 0 && (len(s.offers) == 0 || s.nearest().Stop.Cause < pools.TooSmall) {
		return withUnseen(onNodes, s.unseen)
	}
	nearest := s.nearest()
	if nearest.Stop.Cause < pools.TooSmall && a.hasNodesOfKind(s.podSet) {
		return reworded(onNodes, nearest.String()+" adds none that suit them", onNodes.Fix)
	}
	f := s.stoppedBy(nearest)
	if len(s.unseen) > 0 {
		return withUnseen(f, s.unseen)
	}
	return f
}

// hasNodesOfKind reports a node that the pods select, and that has their devices.
func (a attempt) hasNodesOfKind(set *podSet) bool {
	return slices.ContainsFunc(a.capacities(set, nil), func(capacity nodeCapacity) bool {
		return capacity.limit.cause > otherFlavor && !slices.ContainsFunc(set.resources, func(name corev1.ResourceName) bool {
			return hardware.IsExtended(name) && !a.mayHave(capacity.node, name)
		})
	})
}

func (s *shortfall) stoppedBy(offer pools.Offer) finding.Finding {
	stop, pool := offer.Stop, offer.Pool
	nodes := "no node suits the pods of " + s.String()
	if s.onNodes > 0 {
		nodes = fmt.Sprintf("the %s has %s, the nodes have room for %d", s.podSet, finding.Plural(s.count, "pod"), s.onNodes)
	}
	machines := "the machines of " + pool.String()
	if len(stop.Types) > 0 {
		machines += " (" + finding.List(stop.Types) + ")"
	}
	asks := fmt.Sprintf("a pod of %s asks for %s %s", s.podSet, hardware.FormatAmount(stop.Resource, s.requests[stop.Resource]), stop.Resource)
	switch stop.Cause {
	case pools.NoDevices:
		if stop.Resource == "" {
			return finding.New(finding.FitPlacement, s.Locate.Path("spec"), "%s, and %s can add none that would; let the pods use other nodes", nodes, pool)
		}
		return finding.New(ruleOf(stop.Resource), s.LocateRequest(stop.Resource), "%s, which neither a node nor %s have; remove the request, or have a pool added for it", asks, machines)
	case pools.OtherLabels:
		return finding.New(finding.FitPlacement, s.locateLabel(stop.Label), "%s, and %s cannot give a node the label %s as they need it; select by a label that the pool sets, or have that added to it",
			nodes, pool, finding.Quote(stop.Label))
	case pools.Tainted:
		return finding.New(finding.FitPlacement, s.Locate.Path("spec.tolerations"), "%s, and %s has the taint %s, which they do not tolerate; add the toleration {key: %s, operator: Exists}",
			nodes, pool, finding.Quote(stop.Taint.ToString()), stop.Taint.Key)
	case pools.TooSmall:
		return finding.New(ruleOf(stop.Resource), s.LocateRequest(stop.Resource), "%s, and %s have at most %s for pods; ask for less",
			asks, machines, hardware.FormatAmount(stop.Resource, stop.Most))
	case pools.UnknownSize:
		return finding.New(ruleOf(stop.Resource), s.LocateRequest(stop.Resource), "%s, and how many %s have is not known; name instance types in the pool, or %s", asks, machines, declarePools)
	case pools.UnservedClaims:
		return finding.New(finding.FitDevices, s.Locate.Path("spec.resourceClaims"), "%s, and by default %s adds none for pods with DRA claims; ask for the devices as an extended resource", nodes, pool)
	default:
		return s.limitedBy(offer)
	}
}

func (s *shortfall) limitedBy(offer pools.Offer) finding.Finding {
	scarce := s.resources[0]
	return finding.New(ruleOf(scarce), s.LocateRequest(scarce), "the run has %s of %s %s or more, and %s has a limit of %s %s, so there is room for at most %d in all; ask for less",
		finding.Plural(s.count, "pod"), hardware.FormatAmount(scarce, s.requests[scarce]), scarce, offer.Pool,
		hardware.FormatAmount(offer.Stop.Resource, offer.Stop.Most), offer.Stop.Resource, s.onNodes+s.inPools)
}

// locateLabel returns the place at which the pods ask for a label.
func (s *shortfall) locateLabel(key string) *field.Path {
	switch {
	case s.Spec.NodeSelector[key] != "":
		return s.Locate.Path("spec.nodeSelector[" + key + "]")
	case s.Spec.Affinity != nil && s.Spec.Affinity.NodeAffinity != nil:
		return s.Locate.Path("spec.affinity.nodeAffinity")
	}
	return s.Locate.Path("spec")
}

// waits words a shortfall that lasts only while the pools are as they are now.
func (s *shortfall) waits() finding.Finding {
	why := "has used up too much of its limit"
	offer := slices.MaxFunc(s.offers, func(a, b pools.Offer) int { return cmp.Compare(a.Ever-a.Now, b.Ever-b.Now) })
	if offer.IsDown {
		why = "is not ready"
	}
	return finding.New(finding.FitBusy, s.LocateRequest(s.resources[0]), "the %s has %s, and there is room for %d now, since %s %s; wait, or ask for less",
		s.podSet, finding.Plural(s.count, "pod"), s.onNodes+s.inPools, offer.Pool, why).AsNotNow()
}
