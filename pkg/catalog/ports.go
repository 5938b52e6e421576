package catalog

// Ports and probes are copied into a Service and a pod, where Kubernetes
// refuses the bad ones long after the template was stored.

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

type port struct {
	Name       string `json:"name"`
	Protocol   string `json:"protocol"`
	Port       int32  `json:"port"`
	TargetPort int32  `json:"targetPort"`
}

func (p *problems) ports(path *field.Path, ports []port) {
	names, numbers := sets.New[string](), sets.New[string]()
	for i, port := range ports {
		at := path.Index(i)
		p.port(at.Child("port"), intstr.FromInt32(port.Port))
		p.port(at.Child("targetPort"), intstr.FromInt32(port.TargetPort))
		p.oneOf(at.Child("protocol"), port.Protocol, "TCP", "UDP", "SCTP")
		switch {
		case port.Name == "" && len(ports) > 1:
			p.add(at.Child("name"), "is missing; a Service with several ports needs a name for each")
		case port.Name != "" && len(validation.IsDNS1123Label(port.Name)) > 0:
			p.add(at.Child("name"), "%s is not a port name; use lower-case letters, digits and '-'", finding.Quote(port.Name))
		case names.Has(port.Name):
			p.add(at.Child("name"), "%s is used twice; give each port its own name", finding.Quote(port.Name))
		}
		number := fmt.Sprint(port.Port, "/", cmp.Or(port.Protocol, "TCP"))
		if numbers.Has(number) {
			p.add(at.Child("port"), "%d is used twice; remove one", port.Port)
		}
		names.Insert(port.Name)
		numbers.Insert(number)
	}
}

func (p *problems) port(path *field.Path, port intstr.IntOrString) {
	switch {
	case port.Type == intstr.Int && len(validation.IsValidPortNum(int(port.IntVal))) > 0:
		p.add(path, "%d is not a port; use 1 to 65535", port.IntVal)
	case port.Type == intstr.String && len(validation.IsValidPortName(port.StrVal)) > 0:
		p.add(path, "%s is not a port name; write a number without quotes, or at most 15 lower-case letters, digits and '-'", finding.Quote(port.StrVal))
	}
}

func (p *problems) probe(path *field.Path, name string, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	handlers := 0
	if probe.Exec != nil {
		handlers++
	}
	if probe.HTTPGet != nil {
		handlers++
		p.port(path.Child("httpGet", "port"), probe.HTTPGet.Port)
		p.oneOf(path.Child("httpGet", "scheme"), string(probe.HTTPGet.Scheme), "HTTP", "HTTPS")
	}
	if probe.TCPSocket != nil {
		handlers++
		p.port(path.Child("tcpSocket", "port"), probe.TCPSocket.Port)
	}
	if probe.GRPC != nil {
		handlers++
		p.port(path.Child("grpc", "port"), intstr.FromInt32(probe.GRPC.Port))
	}
	if handlers != 1 {
		p.add(path, "needs exactly one of exec, httpGet, tcpSocket and grpc")
	}
	p.notNegative(path.Child("initialDelaySeconds"), int64(probe.InitialDelaySeconds))
	p.notNegative(path.Child("timeoutSeconds"), int64(probe.TimeoutSeconds))
	p.notNegative(path.Child("periodSeconds"), int64(probe.PeriodSeconds))
	p.notNegative(path.Child("successThreshold"), int64(probe.SuccessThreshold))
	p.notNegative(path.Child("failureThreshold"), int64(probe.FailureThreshold))
	if name != "readiness" && probe.SuccessThreshold > 1 {
		p.add(path.Child("successThreshold"), "must be 1 for a %s probe", name)
	}
}
