package place

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// maxSteps bounds the search for an assignment. Past it the answer is "it may fit".
const maxSteps = 10_000

func holds(zone, needs hardware.Amounts) bool {
	for name, amount := range needs {
		if have, listed := zone[name]; !listed || have < amount {
			return false
		}
	}
	return true
}

func take(zone, needs hardware.Amounts, sign int64) {
	for name, amount := range needs {
		zone[name] -= sign * amount
	}
}

func cloneZones(zones []hardware.Amounts) []hardware.Amounts {
	cloned := make([]hardware.Amounts, len(zones))
	for i, zone := range zones {
		cloned[i] = maps.Clone(zone)
	}
	return cloned
}

// placeInOrder gives each demand the lowest zone that holds it, with no going
// back, as both the scheduler and the kubelet do. It returns the first that finds none.
func placeInOrder(demands []demand, zones []hardware.Amounts) (failed *demand) {
	type loan struct {
		zone   int
		amount int64
	}
	reusable := map[corev1.ResourceName]loan{}
	zones = cloneZones(zones)
	for i, d := range demands {
		chosen := -1
		for z, zone := range slices.Backward(zones) {
			bound := false
			for name := range d.needs {
				bound = bound || reusable[name].amount > 0 && reusable[name].zone != z
			}
			if !bound && holds(zone, d.needs) {
				chosen = z
			}
		}
		if chosen < 0 {
			return &demands[i]
		}
		if d.held {
			take(zones[chosen], d.needs, 1)
		}
		for name, amount := range d.needs {
			switch {
			case d.held:
				reusable[name] = loan{zone: chosen, amount: reusable[name].amount - amount}
			case d.binds && (name == corev1.ResourceCPU || !isCore(name)):
				reusable[name] = loan{zone: chosen, amount: max(reusable[name].amount, amount)}
			}
		}
	}
	return nil
}

// neverFits returns a demand that cannot be met however the zones are assigned.
// That placeInOrder fails on an empty node proves nothing, since other pods can
// steer it to another order.
func neverFits(demands []demand, zones []hardware.Amounts) *demand {
	var held []demand
	for i, d := range demands {
		if !slices.ContainsFunc(zones, func(zone hardware.Amounts) bool { return holds(zone, d.needs) }) {
			return &demands[i]
		}
		if d.held && len(d.needs) > 0 {
			held = append(held, d)
		}
	}
	zones = cloneZones(zones)
	steps := 0
	var assign func(rest []demand) bool
	assign = func(rest []demand) bool {
		steps++
		if len(rest) == 0 || steps > maxSteps {
			return true
		}
		return slices.ContainsFunc(zones, func(zone hardware.Amounts) bool {
			if !holds(zone, rest[0].needs) {
				return false
			}
			take(zone, rest[0].needs, 1)
			defer take(zone, rest[0].needs, -1)
			return assign(rest[1:])
		})
	}
	if assign(held) {
		return nil
	}
	together := wholePod(held)
	together.what = "containers together"
	return &together
}
