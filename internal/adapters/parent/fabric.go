package parent

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// CheckFabric reports a fabric that the controller refuses for the nodes that get a job.
func (p *Parent) CheckFabric(given nvcre.Fabric, gpusPerNode int64) []finding.Finding {
	fabric, path := string(given), SpecPath.Child("fabric")
	if fabric == "" || !p.KnowsHardware() {
		return nil
	}
	allowed := []string{p.Facts().Fabric}
	if p.Facts().FabricVaries() {
		allowed = []string{"roce", "efa"}
	}
	if allowed[0] != "" && !slices.Contains(allowed, fabric) {
		return []finding.Finding{Catalog(path, "is %s, and the controller allows %s on %s nodes; remove it",
			finding.Quote(fabric), finding.List(allowed), p.Hardware())}
	}

	nodes, _ := p.Eligible(gpusPerNode)
	eligible := sets.New(nodes...)
	lacking := slices.DeleteFunc(p.Nodes.Lacking(fabric), func(node *corev1.Node) bool { return !eligible.Has(node) || !hardware.HasKubelet(node) })
	if len(lacking) == 0 || p.Nodes.AwaitsAgents {
		return nil
	}
	rule, devices := finding.FitResources, "allocatable EFA device"
	if fabric == "roce" {
		rule, devices = finding.FitDevices, "RoCE device in a ResourceSlice"
	}
	return []finding.Finding{finding.New(rule, path, "is %s, and there is no %s on %s; remove it, or target other nodes",
		finding.Quote(fabric), devices, finding.List(hardware.NodeNames(lacking)))}
}
