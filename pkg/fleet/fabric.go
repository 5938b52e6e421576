package fleet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

const (
	resourceEFA = "vpc.amazonaws.com/efa"
	roceDriver  = "dra.networking.k8s.aws"
)

// Fabrics returns every name that Facts.Fabric can have, sorted.
func Fabrics() []string {
	return []string{"efa", "ib", "roce", "tcpxo"}
}

// FabricVaries reports whether nodes of this platform and architecture come
// with more than one fabric, so that it has to be read from the nodes.
func (f Facts) FabricVaries() bool {
	return f.Platform == "aws" && f.Architecture == "gb300"
}

func defaultFabric(platform, arch string) string {
	switch platform {
	case "aws":
		if arch == "gb300" {
			return "roce"
		}
		return "efa"
	case "azure", "forge", "togetherai", "mistral", "nscale":
		return "ib"
	case "oci":
		return "roce"
	case "gcp":
		switch arch {
		case "h100":
			return "tcpxo"
		case "gb200", "gb300":
			return "roce"
		}
	}
	return ""
}

// fabric departs from the default only where every node agrees.
func (s *Selection) fabric(platform string) (fabric, doubt string) {
	fallback := defaultFabric(platform, s.Facts.Architecture)
	if !(Facts{Platform: platform, Architecture: s.Facts.Architecture}).FabricVaries() {
		return fallback, ""
	}
	var efa, roce int
	devices := currentDevices(s.inventory.Slices, roceDriver)
	for _, node := range s.Majority {
		if hasEFA(node) {
			efa++
		}
		if slices.ContainsFunc(devices[node.Name], isRoCE) {
			roce++
		}
	}
	switch all := len(s.Majority); {
	case efa == 0 && (roce == 0 || roce == all):
		return fallback, ""
	case s.inventory.SlicesUnknown:
		return fallback, fmt.Sprintf("%d of %d nodes have EFA devices, and their ResourceSlices are not known", efa, all)
	case efa == all && roce == 0:
		return "efa", ""
	default:
		return fallback, fmt.Sprintf("of %d nodes, %d have EFA devices and %d have RoCE devices", all, efa, roce)
	}
}

func isRoCE(device resourcev1.Device) bool {
	return attribute(device, "dra.vpc.amazonaws.com/deviceType") == "roce"
}

// Lacking returns the nodes of Majority that show no device of a fabric. That can be told only of EFA,
// and of RoCE on AWS where the ResourceSlices are known.
func (s *Selection) Lacking(fabric string) []*corev1.Node {
	switch {
	case fabric == "efa":
		return slices.DeleteFunc(slices.Clone(s.Majority), hasEFA)
	case fabric == "roce" && s.Facts.Platform == "aws" && !s.inventory.SlicesUnknown:
		devices := currentDevices(s.inventory.Slices, roceDriver)
		return slices.DeleteFunc(slices.Clone(s.Majority), func(node *corev1.Node) bool { return slices.ContainsFunc(devices[node.Name], isRoCE) })
	}
	return nil
}

func hasEFA(node *corev1.Node) bool {
	count := node.Status.Allocatable[resourceEFA]
	return count.CmpInt64(1) >= 0
}
