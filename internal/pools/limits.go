package pools

import (
	"math/big"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// Limits count whole machines. With machines of several sizes the result is a bound, which may be above the truth but never below.

// podsWithin returns how many pods some machines can hold within some limits, and the limit that allows the fewest.
func podsWithin(limits hardware.Amounts, places []place, requests hardware.Amounts) (pods int, scarce corev1.ResourceName) {
	if len(places) == 0 {
		return 0, ""
	}
	for _, name := range limits.Names() {
		places = slices.DeleteFunc(slices.Clone(places), func(p place) bool { return p.capacity(name) > limits[name] })
		if len(places) == 0 {
			return 0, name
		}
	}
	pods = Unlimited
	for _, name := range limits.Names() {
		if within := podsWithinOne(name, limits[name], places, requests[name]); within < pods {
			pods, scarce = within, name
		}
	}
	return pods, scarce
}

// capacity is 0 where it is not known.
func (m Machine) capacity(name corev1.ResourceName) int64 {
	if name == Nodes {
		return 1000
	}
	return m.Capacity[name]
}

func podsWithinOne(name corev1.ResourceName, limit int64, places []place, request int64) int {
	byRequest := int64(Unlimited)
	if request > 0 {
		byRequest = min(byRequest, limit/request)
	}
	// Whole machines can use only a multiple of what divides all their sizes.
	step := new(big.Int)
	for _, p := range places {
		if p.capacity(name) == 0 {
			return int(byRequest)
		}
		step.GCD(nil, nil, step, big.NewInt(p.capacity(name)))
	}
	usable, most := limit-limit%step.Int64(), 0.0
	for _, p := range places {
		most = max(most, float64(usable)/float64(p.capacity(name))*float64(p.pods))
	}
	return int(min(float64(byRequest), most+1e-9))
}
