package certification

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func checkTarget(s *subject) []finding.Finding {
	found := parent.AtOwnTarget(s.Nodes.Findings)
	if s.HasRealNodes() && s.Facts().Architecture == fleet.UnknownArchitecture {
		found = append(found, finding.New(finding.WorkflowNoNodes, parent.TargetPath,
			"no target node has the label %s or a GPU in a ResourceSlice, so the controller cannot tell their architecture and fails; run NVIDIA's GPU feature discovery there",
			fleet.LabelGPUProduct))
	}
	return append(found, s.CheckFabric(s.spec.Fabric, s.GPUsPerNode(s.spec.GPUsPerNode))...)
}

func (s *subject) eligibleFor(c *category) (eligible, leftOut []*corev1.Node) {
	given, _ := c.gpusPerNode()
	return s.Eligible(s.GPUsPerNode(given))
}

func checkGPUs(s *subject, c *category) []finding.Finding {
	given, path := c.gpusPerNode()
	eligible, leftOut := s.eligibleFor(c)
	if len(leftOut) == 0 {
		return nil
	}
	asks := fmt.Sprintf("is %d", s.GPUsPerNode(given))
	if given == nil {
		asks = fmt.Sprintf("is not set, which means %d on %s nodes", s.GPUsPerNode(nil), s.Hardware())
	}
	f := finding.New(finding.FitNodeCount, path,
		"%s, so the controller leaves out %s, with fewer GPUs; repair what is short, or leave it out of the target", asks, finding.List(hardware.NodeNames(leftOut)))
	if len(eligible) == 0 {
		has := hardware.DescribeGPUs(leftOut, hardware.AllocatableGPUs)
		f = finding.New(finding.FitGPUs, path, "%s, and the target nodes have %s; set it to what they have", asks, has)
	}
	if given == nil {
		f = parent.AsCatalog(f)
	}
	return []finding.Finding{f}
}

func checkTopologyKey(s *subject, c *category) []finding.Finding {
	catalog := upstream.Known().Certification
	scale, path := c.testScale()
	byScale := c.known.Grouping == nvcre.IntraRack && scale == nvcre.IntraRack
	byHardware := c.known.Grouping == "hardware" && scale != nvcre.DiagnoseScale && catalog.GroupedByHardware.Selects(s.Facts())
	if !byScale && !byHardware {
		return nil
	}
	key := catalog.TopologyKeyOf(s.Facts())
	eligible, _ := s.eligibleFor(c)
	unlabelled := slices.DeleteFunc(slices.Clone(eligible), func(node *corev1.Node) bool { return node.Labels[key] != "" })
	if len(unlabelled) == 0 {
		return nil
	}
	fix := "use another testScale, or have the nodes labelled"
	if byHardware {
		path = parent.TargetPath
		fix = "leave them out of the target, or have them labelled"
	}
	return []finding.Finding{parent.Catalog(path, "%s groups the nodes by the label %s, which is missing on %s, so it fails with PartitionError; %s",
		finding.Quote(c.name), finding.Quote(key), finding.List(hardware.NodeNames(unlabelled)), fix)}
}
