package hardware

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Occupants are the pods that hold something on the nodes.
type Occupants interface {
	On(node string) []Occupant
	// NodesWithAvoidances has every node where a pod has a required anti-affinity, in no order.
	NodesWithAvoidances() []string
}

// Occupant is all that Gantry reads of a pod that is bound and has not finished, or of several of one priority. It does not say whose it is.
type Occupant struct {
	priority int32
	requests []request
	ports    []Port
	avoids   []Avoidance
}

type request struct {
	name   corev1.ResourceName
	amount int64
}

// NewOccupant keeps nothing of the pod itself.
func NewOccupant(pod *corev1.Pod) Occupant {
	return Occupant{priority: ptr.Deref(pod.Spec.Priority, 0), requests: asRequests(RequestsOf(pod)), ports: HostPorts(pod), avoids: AvoidancesOf(pod)}
}

func asRequests(all Amounts) []request {
	requests := make([]request, 0, len(all))
	for name, amount := range all {
		requests = append(requests, request{name: unique.Make(name).Value(), amount: amount})
	}
	return requests
}

// Priority returns that of its pods.
func (o Occupant) Priority() int32 { return o.priority }

// Ports returns the host ports that its pods hold.
func (o Occupant) Ports() []Port { return o.ports }

// Avoidances returns the required anti-affinity of its pods.
func (o Occupant) Avoidances() []Avoidance { return o.avoids }

// AddTo adds its requests to what is taken.
func (o Occupant) AddTo(taken Amounts) {
	for _, r := range o.requests {
		taken[r.name] = min(MaxAmount, taken[r.name]+r.amount)
	}
}

// AddUp returns one occupant for each priority, which holds what the pods of that priority do.
func AddUp(pods []Occupant) (totals []Occupant) {
	taken, ports := map[int32]Amounts{}, map[int32][]Port{}
	avoids := map[int32][]Avoidance{}
	for _, pod := range pods {
		if taken[pod.priority] == nil {
			taken[pod.priority] = Amounts{}
		}
		pod.AddTo(taken[pod.priority])
		ports[pod.priority] = append(ports[pod.priority], pod.ports...)
		avoids[pod.priority] = append(avoids[pod.priority], pod.avoids...)
	}
	for priority, all := range taken {
		totals = append(totals, Occupant{priority: priority, requests: asRequests(all), ports: ports[priority], avoids: avoids[priority]})
	}
	return totals
}

// Without returns the totals of a node, less some of its pods.
func Without(totals, pods []Occupant) []Occupant {
	if len(pods) == 0 {
		return totals
	}
	rest := slices.Clone(totals)
	for _, gone := range AddUp(pods) {
		if i := slices.IndexFunc(rest, func(total Occupant) bool { return total.priority == gone.priority }); i >= 0 {
			rest[i] = rest[i].without(gone)
		}
	}
	return rest
}

func (o Occupant) without(gone Occupant) Occupant {
	taken := Amounts{}
	o.AddTo(taken)
	for _, r := range gone.requests {
		taken[r.name] = max(0, taken[r.name]-r.amount)
	}
	o.requests = asRequests(taken)
	o.ports = slices.DeleteFunc(slices.Clone(o.ports), func(port Port) bool { return slices.Contains(gone.ports, port) })
	o.avoids = slices.DeleteFunc(slices.Clone(o.avoids), func(term Avoidance) bool {
		return slices.ContainsFunc(gone.avoids, func(other Avoidance) bool { return other.pods.String() == term.pods.String() })
	})
	return o
}

// Port is a port of a node. Its address is "" for all of them.
type Port struct {
	address  string
	protocol corev1.Protocol
	Number   int32
}

// HostPorts returns the ports that a pod needs of its node.
func HostPorts(pod *corev1.Pod) (ports []Port) {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return !IsSidecar(c) })
	for _, container := range slices.Concat(sidecars, pod.Spec.Containers) {
		for _, declared := range container.Ports {
			port := Port{address: strings.TrimPrefix(declared.HostIP, "0.0.0.0"), protocol: cmp.Or(declared.Protocol, corev1.ProtocolTCP), Number: declared.HostPort}
			if pod.Spec.HostNetwork {
				port.Number = declared.ContainerPort
			}
			if port.Number > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// PortClash returns the number of a port that both want.
func PortClash(wanted, taken []Port) (number int32, clashes bool) {
	for _, a := range wanted {
		for _, b := range taken {
			if a.Number == b.Number && a.protocol == b.protocol && (a.address == b.address || a.address == "" || b.address == "") {
				return a.Number, true
			}
		}
	}
	return 0, false
}
