package fit

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Occupants returns the pods that hold something on a node.
type Occupants func(node string) []Occupant

// Occupant is all that fit reads of a pod that is bound and has not finished, or of several of one priority. It does not say whose it is.
type Occupant struct {
	priority int32
	requests []request
	ports    []Port
}

type request struct {
	name   corev1.ResourceName
	amount int64
}

// NewOccupant keeps nothing of the pod itself.
func NewOccupant(pod *corev1.Pod) Occupant {
	return Occupant{priority: ptr.Deref(pod.Spec.Priority, 0), requests: asRequests(requestsOf(pod)), ports: hostPorts(pod)}
}

func asRequests(all amounts) []request {
	requests := make([]request, 0, len(all))
	for name, amount := range all {
		requests = append(requests, request{name: unique.Make(name).Value(), amount: amount})
	}
	return requests
}

func (o Occupant) addTo(taken amounts) {
	for _, r := range o.requests {
		taken[r.name] = min(maxAmount, taken[r.name]+r.amount)
	}
}

// AddUp returns one occupant for each priority, which holds what the pods of that priority do.
func AddUp(pods []Occupant) (totals []Occupant) {
	taken, ports := map[int32]amounts{}, map[int32][]Port{}
	for _, pod := range pods {
		if taken[pod.priority] == nil {
			taken[pod.priority] = amounts{}
		}
		pod.addTo(taken[pod.priority])
		ports[pod.priority] = append(ports[pod.priority], pod.ports...)
	}
	for priority, all := range taken {
		totals = append(totals, Occupant{priority: priority, requests: asRequests(all), ports: ports[priority]})
	}
	return totals
}

// addInUse adds what is taken on a node by pods that this one would not preempt, and returns their ports.
func (c *checker) addInUse(taken amounts, a *applicant, node *corev1.Node) (ports []Port) {
	if c.occupants == nil {
		return nil
	}
	preempts := ptr.Deref(a.Admitted.Spec.PreemptionPolicy, "") != corev1.PreemptNever
	for _, o := range c.occupants(node.Name) {
		if preempts && o.priority < ptr.Deref(a.Admitted.Spec.Priority, 0) {
			continue
		}
		o.addTo(taken)
		ports = append(ports, o.ports...)
	}
	return ports
}

// Port is a port of a node. Its address is "" for all of them.
type Port struct {
	address  string
	protocol corev1.Protocol
	number   int32
}

func hostPorts(pod *corev1.Pod) (ports []Port) {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return !isSidecar(c) })
	for _, container := range slices.Concat(sidecars, pod.Spec.Containers) {
		for _, declared := range container.Ports {
			port := Port{address: strings.TrimPrefix(declared.HostIP, "0.0.0.0"), protocol: cmp.Or(declared.Protocol, corev1.ProtocolTCP), number: declared.HostPort}
			if pod.Spec.HostNetwork {
				port.number = declared.ContainerPort
			}
			if port.number > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// clash returns the number of a port that both want.
func clash(wanted, taken []Port) (number int32, clashes bool) {
	for _, a := range wanted {
		for _, b := range taken {
			if a.number == b.number && a.protocol == b.protocol && (a.address == b.address || a.address == "" || b.address == "") {
				return a.number, true
			}
		}
	}
	return 0, false
}
