package place

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/workload"
)

// colocation keeps each group of a set's pods within one value of a topology key.
type colocation struct {
	key       topologyKey
	groupSize int
	// isExclusive says that no two groups share a value.
	isExclusive bool
	unit        string
}

func (set *podSet) addColocation(asked workload.Colocation) {
	key := topologyKey{label: asked.Label, path: asked.Path, origin: "the annotation " + asked.Annotation}
	set.requiredLabels = append(set.requiredLabels, key)
	set.colocations = append(set.colocations, colocation{key: key, groupSize: asked.GroupSize, isExclusive: asked.IsExclusive, unit: asked.Unit})
}

// room returns how many pods the domains hold in whole groups. Where there is one group, it is the room of the largest domain.
func (together colocation) room(domains map[string]int, pods int) (room int) {
	for _, inDomain := range domains {
		switch {
		case together.groupSize >= pods || together.groupSize < 1:
			room = max(room, inDomain)
		case together.isExclusive && inDomain >= together.groupSize:
			room += together.groupSize
		case !together.isExclusive:
			room += inDomain - inDomain%together.groupSize
		}
	}
	return room
}

// describe ends a clause that the topology key follows.
func (together colocation) describe(pods int) string {
	origin := cmp.Or(together.key.origin, "its affinity")
	if together.groupSize >= pods {
		return origin + " needs all of them in one"
	}
	return fmt.Sprintf("%s needs each %d of them in one", origin, together.groupSize)
}

// placeOutsideExclusiveDomains finds a pod set that has room only in the domains which another needs for itself.
func (a attempt) placeOutsideExclusiveDomains(podSets []*podSet) []fitError {
	for _, set := range podSets {
		for i, together := range set.colocations {
			if !together.isExclusive {
				continue
			}
			capacities := a.capacities(set, nil)
			domains, _ := roomByDomain(capacities, together.key)
			leavesEnough := func(capacity nodeCapacity) bool {
				if capacity.room == 0 {
					return false
				}
				rest := maps.Clone(domains)
				if domain, isLabelled := capacity.node.Labels[together.key.label]; isLabelled {
					delete(rest, domain)
				}
				return together.room(rest, set.Count()) >= a.count(set)
			}
			for _, other := range podSets {
				if isOfUnit := together.unit != "" && other.Colocation.Unit == together.unit; other != set && !isOfUnit && !slices.ContainsFunc(a.capacities(other, nil), leavesEnough) {
					return []fitError{{podSet: set, count: a.count(set), capacities: capacities, beside: []*podSet{other}, excludedBy: &set.colocations[i]}}
				}
			}
		}
	}
	return nil
}

// placeUnits finds pod sets whose groups each need a domain together, where too few domains hold one.
func (a attempt) placeUnits(podSets []*podSet) []fitError {
	for _, set := range podSets {
		var oneGroup []*podSet
		for _, other := range podSets {
			if unit := set.Colocation.Unit; unit != "" && other.Colocation.Unit == unit {
				single := *other
				single.PodSet = new(*other.PodSet)
				single.Replicas = 1
				oneGroup = append(oneGroup, &single)
			}
		}
		if len(oneGroup) < 2 {
			continue
		}
		if domains := a.domainsThatHold(oneGroup, set.Colocation.Label, set.Replicas); domains < set.Replicas {
			return []fitError{{podSet: set, count: a.count(set), capacities: a.capacities(set, nil), wholeGroups: &domains}}
		}
	}
	return nil
}

// domainsThatHold counts the values of a label whose nodes hold some pod sets together. It stops when it has enough.
func (a attempt) domainsThatHold(podSets []*podSet, label string, enough int) (domains int) {
	byDomain := map[string][]*corev1.Node{}
	for _, node := range a.group {
		if domain, isLabelled := node.Labels[label]; isLabelled {
			byDomain[domain] = append(byDomain[domain], node)
		}
	}
	for _, a.group = range byDomain {
		if failed := a.placeTogether(podSets); len(failed) == 0 || failed[0].unproven {
			domains++
		}
		if domains == enough {
			break
		}
	}
	return domains
}
