package pools

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// Ask is what one set of pods needs of a node.
type Ask struct {
	// Selections are the ways in which a node's labels may suit them.
	Selections  []Requirements
	Tolerations []corev1.Toleration
	Requests    hardware.Amounts
	// IsOnePerNode says that no two share a node, and Together how many must.
	IsOnePerNode bool
	Together     int
	HasClaims    bool
}

// Unlimited is the room of a pool that nothing bounds.
const Unlimited = math.MaxInt32

// Offer is how many such pods a pool could take on nodes that it adds.
type Offer struct {
	*Pool
	// Now is with what is left of its limits, and Ever with its own nodes replaced if that helps.
	// AtMost also counts the machines that are not known to suit the pods.
	Now, Ever, AtMost int
	// PerNode is the most on one machine.
	PerNode int
	// Stop is what keeps it from taking more.
	Stop Stop
}

// Stop is one obstacle. Its cause says which other field is set.
type Stop struct {
	Cause    Cause
	Label    string
	Taint    corev1.Taint
	Resource corev1.ResourceName
	// Most is how much of the resource a machine has for pods, or the pool's limit.
	Most int64
	// Types are those of the machines that it stops.
	Types []string
}

// Cause is in the order of nearness: a later one is nearer to a fit.
type Cause int

// The causes.
const (
	NoDevices Cause = iota
	OtherLabels
	TooSmall
	Tainted
	UnknownSize
	UnservedClaims
	Limited
)

// place is a machine that may suit the pods.
type place struct {
	Machine
	pods   int
	isSure bool
}

// Offers returns one for each pool that the pods could draw on. onOwnNodes is their room on the nodes that a pool has already.
func (g Growth) Offers(ask Ask, onOwnNodes func(*Pool) int) (offers []Offer) {
	for _, pool := range g.poolsFor(ask) {
		offer := Offer{Pool: pool, Stop: Stop{Cause: NoDevices}}
		var sure, all []place
		for _, machine := range pool.Machines {
			for _, fit := range g.placesOn(machine, ask, &offer.Stop) {
				if ask.HasClaims && pool.IgnoresClaims {
					fit.isSure, offer.Stop = false, Stop{Cause: UnservedClaims}
				}
				all, offer.PerNode = append(all, fit), max(offer.PerNode, fit.pods)
				if fit.isSure {
					sure = append(sure, fit)
				}
			}
		}
		if len(all) > 0 {
			offer.count(ask, sure, all, onOwnNodes)
		}
		offers = append(offers, offer)
	}
	return offers
}

func (o *Offer) count(ask Ask, sure, all []place, onOwnNodes func(*Pool) int) {
	left := hardware.Amounts{}
	for name, limit := range o.Limits {
		left[name] = max(0, limit-o.Held[name])
	}
	ever := func(places []place) (int, corev1.ResourceName) {
		added, scarce := podsWithin(left, places, ask.Requests)
		if o.Has == nil {
			return added, scarce
		}
		replaced, _ := podsWithin(o.Limits, places, ask.Requests)
		return max(added, replaced-onOwnNodes(o.Pool)), scarce
	}
	var scarce corev1.ResourceName
	o.AtMost, scarce = ever(all)
	o.Ever, _ = ever(sure)
	if !o.IsDown {
		o.Now, _ = podsWithin(left, sure, ask.Requests)
	}
	if o.Ever == o.AtMost {
		o.Stop = Stop{Cause: Limited, Resource: scarce, Most: o.Limits[scarce]}
	}
}

// placesOn returns the sizes in which a machine suits the pods. It keeps the nearest obstacle that it meets.
func (g Growth) placesOn(machine Machine, ask Ask, nearest *Stop) (places []place) {
	for _, selection := range ask.Selections {
		for _, sized := range machine.sizes(selection) {
			fit, stop := g.try(sized, selection, ask)
			nearest.keep(stop, sized.Type)
			if fit.pods > 0 {
				places = append(places, fit)
			}
		}
	}
	return places
}

func (s *Stop) keep(other Stop, machineType string) {
	if other.Cause > s.Cause || other.Cause == s.Cause && other.Resource != s.Resource && (s.Resource == "" || hardware.IsExtended(s.Resource)) {
		*s = other
	}
	if other.Cause == s.Cause && other.Resource == s.Resource {
		s.Most = max(s.Most, other.Most)
		if machineType != "" && !slices.Contains(s.Types, machineType) {
			s.Types = append(s.Types, machineType)
		}
	}
}

// cloudNetworks are extended resources that a cloud's machines have without saying so in any table.
var cloudNetworks = []string{"vpc.amazonaws.com", "networking.gke.io.networks"}

// try has no pods in its place where the machine does not suit them.
func (g Growth) try(machine Machine, selection Requirements, ask Ask) (place, Stop) {
	names := ask.Requests.Names()
	slices.SortStableFunc(names, func(a, b corev1.ResourceName) int { return cmp.Compare(rank(a), rank(b)) })
	for _, name := range names {
		if have, isListed := machine.Allocatable[name]; hardware.IsExtended(name) && have == 0 && (isListed || machine.ListsDevices) {
			return place{}, Stop{Cause: NoDevices, Resource: name}
		}
	}
	if key := machine.unmet(selection); key != "" {
		return place{}, Stop{Cause: OtherLabels, Label: key}
	}

	fit, taken := place{Machine: machine, pods: Unlimited, isSure: true}, g.takenByDaemons(machine)
	var stop Stop
	for _, name := range names {
		have, isListed := machine.Allocatable[name]
		if !isListed {
			if hardware.IsExtended(name) && !isOfDomain(string(name), cloudNetworks...) {
				fit.isSure, stop = false, Stop{Cause: UnknownSize, Resource: name}
			}
			continue
		}
		have = max(0, have-taken[name])
		fit.pods = min(fit.pods, int(min(have/ask.Requests[name], Unlimited)))
		if fit.pods < max(1, ask.Together) {
			return place{}, Stop{Cause: TooSmall, Resource: name, Most: have}
		}
	}
	for _, taint := range machine.Taints {
		if !hardware.Tolerates(ask.Tolerations, taint) {
			return place{}, Stop{Cause: Tainted, Taint: taint}
		}
	}
	if ask.IsOnePerNode {
		fit.pods = 1
	}
	return fit, stop
}

// rank puts GPUs first, and then other devices.
func rank(name corev1.ResourceName) int {
	switch {
	case name == hardware.ResourceGPU:
		return 0
	case hardware.IsExtended(name):
		return 1
	}
	return 2
}

// takenByDaemons counts only the DaemonSets that are sure to run on the machine.
func (g Growth) takenByDaemons(machine Machine) hardware.Amounts {
	taken := hardware.Amounts{}
	if len(machine.Allocatable) == 0 {
		return taken
	}
	isSure := func(selection Requirements) bool {
		for key := range selection {
			allowed, areListed := machine.Labels.values(key)
			isFixed := areListed && !slices.ContainsFunc(allowed, func(value string) bool { return !selection.allows(key, value) })
			isAbsent := machine.Labels[key] == nil && selection.mayBeAbsent(key)
			isUsual := machine.Labels[key] == nil && (key == corev1.LabelOSStable && selection.allows(key, "linux") || key == corev1.LabelArchStable && selection.allows(key, "amd64"))
			if !isFixed && !isAbsent && !isUsual {
				return false
			}
		}
		return true
	}
	for _, daemon := range g.daemons() {
		isKeptOff := slices.ContainsFunc(machine.Taints, func(taint corev1.Taint) bool { return !hardware.Tolerates(daemon.Tolerations, taint) })
		if !isKeptOff && slices.ContainsFunc(Selections(daemon), isSure) {
			taken.Add(hardware.RequestsOf(&corev1.Pod{Spec: daemon}))
		}
	}
	return taken
}
