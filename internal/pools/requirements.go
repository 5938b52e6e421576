package pools

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A node that is not there yet has no labels, but bounds on them. A pod suits it if some labels meet those and the pod's.

// Requirements are those that hold together, by the key of their label.
type Requirements map[string][]corev1.NodeSelectorRequirement

// aliases are the other names of some labels.
var aliases = map[string]string{
	corev1.LabelInstanceType: corev1.LabelInstanceTypeStable, corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone: corev1.LabelTopologyZone, "topology.ebs.csi.aws.com/zone": corev1.LabelTopologyZone,
	"topology.gke.io/zone": corev1.LabelTopologyZone, "topology.disk.csi.azure.com/zone": corev1.LabelTopologyZone,
	"beta.kubernetes.io/arch": corev1.LabelArchStable, "beta.kubernetes.io/os": corev1.LabelOSStable,
}

// With returns a copy that has further ones.
func (r Requirements) With(more ...corev1.NodeSelectorRequirement) Requirements {
	all := Requirements{}
	maps.Copy(all, r)
	for _, requirement := range more {
		key := cmp.Or(aliases[requirement.Key], requirement.Key)
		all[key] = append(slices.Clip(all[key]), requirement)
	}
	return all
}

// WithLabels returns a copy that also needs some labels.
func (r Requirements) WithLabels(labels map[string]string) Requirements {
	var more []corev1.NodeSelectorRequirement
	for key, value := range labels {
		more = append(more, in(key, value))
	}
	return r.With(more...)
}

func (r Requirements) and(other Requirements) Requirements {
	return r.With(slices.Concat(slices.Collect(maps.Values(other))...)...)
}

func in(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func notIn(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: values}
}

// values returns those that a label may have, if the requirements list them.
func (r Requirements) values(key string) (allowed []string, areListed bool) {
	i := slices.IndexFunc(r[key], func(requirement corev1.NodeSelectorRequirement) bool {
		return requirement.Operator == corev1.NodeSelectorOpIn
	})
	if i < 0 {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(r[key][i].Values), func(value string) bool { return !r.allows(key, value) }), true
}

func (r Requirements) allows(key, value string) bool {
	least, most := r.bounds(key)
	number, err := strconv.ParseInt(value, 10, 64)
	if isBounded := least > math.MinInt64 || most < math.MaxInt64; isBounded && (err != nil || number < least || number > most) {
		return false
	}
	return !slices.ContainsFunc(r[key], func(requirement corev1.NodeSelectorRequirement) bool {
		isListed := slices.Contains(requirement.Values, value)
		operator := requirement.Operator
		return operator == corev1.NodeSelectorOpDoesNotExist || operator == corev1.NodeSelectorOpIn && !isListed || operator == corev1.NodeSelectorOpNotIn && isListed
	})
}

// bounds are those of a label that is a number. Gte and Lte are Karpenter's own operators.
func (r Requirements) bounds(key string) (least, most int64) {
	least, most = math.MinInt64, math.MaxInt64
	for _, requirement := range r[key] {
		bound, _ := strconv.ParseInt(strings.Join(requirement.Values, ""), 10, 48) // the operators below have one number
		switch requirement.Operator {
		case corev1.NodeSelectorOpGt:
			least = max(least, bound+1)
		case "Gte":
			least = max(least, bound)
		case corev1.NodeSelectorOpLt:
			most = min(most, bound-1)
		case "Lte":
			most = min(most, bound)
		default:
		}
	}
	return least, most
}

func (r Requirements) mayBeAbsent(key string) bool {
	return !slices.ContainsFunc(r[key], func(requirement corev1.NodeSelectorRequirement) bool {
		return requirement.Operator != corev1.NodeSelectorOpNotIn && requirement.Operator != corev1.NodeSelectorOpDoesNotExist
	})
}

func (r Requirements) mayBePresent(key string) bool {
	if allowed, areListed := r.values(key); areListed {
		return len(allowed) > 0
	}
	least, most := r.bounds(key)
	isBarred := func(requirement corev1.NodeSelectorRequirement) bool {
		return requirement.Operator == corev1.NodeSelectorOpDoesNotExist
	}
	return least <= most && !slices.ContainsFunc(r[key], isBarred)
}

// conflict returns the key of a label for which no value meets all, or "".
func (r Requirements) conflict() string {
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if !r.mayBeAbsent(key) && !r.mayBePresent(key) {
			return key
		}
	}
	return ""
}

// unmet returns the key of a label that the machine cannot have as it is wanted, or "".
func (m Machine) unmet(wanted Requirements) string {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		// A new node has a name of its own.
		_, namesHosts := wanted.values(corev1.LabelHostname)
		isSupplied := m.Labels[key] != nil || m.MayHave(key) || key == corev1.LabelHostname && !namesHosts
		if !isSupplied && !wanted.mayBeAbsent(key) {
			return key
		}
	}
	return m.Labels.and(wanted).conflict()
}

// Selections returns the ways in which a pod's selector and its required node affinity can be met.
func Selections(spec corev1.PodSpec) []Requirements {
	bySelector := Requirements{}.WithLabels(spec.NodeSelector)
	if spec.NodeName != "" {
		return nil
	}
	affinity := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	return Narrow([]Requirements{bySelector}, affinity.RequiredDuringSchedulingIgnoredDuringExecution)
}

// maxSelections bounds the ways that are tried. With more, the terms that would add them are left out.
const maxSelections = 32

// Narrow returns some ways with the terms of a selector, which may be nil.
func Narrow(ways []Requirements, selector *corev1.NodeSelector) (narrowed []Requirements) {
	if selector == nil || len(ways)*len(selector.NodeSelectorTerms) > maxSelections {
		return ways
	}
	for _, way := range ways {
		for _, term := range selector.NodeSelectorTerms {
			namesNodes := slices.ContainsFunc(term.MatchFields, func(r corev1.NodeSelectorRequirement) bool { return r.Operator == corev1.NodeSelectorOpIn })
			if !namesNodes {
				narrowed = append(narrowed, way.With(term.MatchExpressions...))
			}
		}
	}
	return narrowed
}

// isStandard reports the labels that every cloud gives a node.
func isStandard(key string) bool {
	return slices.Contains([]string{
		corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelInstanceTypeStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelWindowsBuild,
	}, key)
}

// isOfDomain reports a key whose prefix is one of some domains, or lies below one.
func isOfDomain(key string, domains ...string) bool {
	prefix, _, hasPrefix := strings.Cut(key, "/")
	return hasPrefix && slices.ContainsFunc(domains, func(domain string) bool { return prefix == domain || strings.HasSuffix(prefix, "."+domain) })
}
