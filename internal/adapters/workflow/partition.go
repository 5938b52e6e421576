package workflow

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Before it creates a job, the controller drops nodes and splits the rest into groups. Where it cannot, it fails the Workflow for good.

// withNodeCount adds the findings of too few nodes, and of those that the controller leaves out.
// It takes what was found of the pods, whose word on GPUs is the more exact.
func withNodeCount(found []finding.Finding, spec map[string]any, nodes chosenNodes, isPartitioned bool) []finding.Finding {
	size := fieldpath.At[int64](nvcre.TrainJobOf(spec), "trainer", "numNodes")
	switch {
	case len(nodes.Remaining) == 0 && slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Rule == finding.FitGPUs && f.MayDeny() }):
	case len(nodes.Remaining) == 0:
		found = slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Rule == finding.FitGPUs })
		found = append(found, finding.New(finding.FitGPUs, nodes.GPUsPath,
			"asks for %d GPUs, and the target nodes have %s; the controller goes by the largest request in the Workflow, even one that no pod gets, so lower this one",
			nodes.GPUs, describeGPUs(nodes)))
	case size > int64(len(nodes.Remaining)):
		if !isPartitioned {
			found = append(found, nodes.tooFewFor(int(size))...)
		}
	case len(nodes.LeftOut) > 0:
		found = append(found, finding.New(finding.FitNodeCount, targetPath,
			"the controller leaves out %s, with fewer than the %d GPUs that the Workflow asks for, and its verdict is then INCOMPLETE; repair what is short, or leave it out of the target",
			finding.List(hardware.NodeNames(nodes.LeftOut)), nodes.GPUs))
	}
	return found
}

// tooFewFor reports a value of numNodes for which the controller finds no group.
func (n chosenNodes) tooFewFor(size int) []finding.Finding {
	if size <= len(n.Remaining) {
		return nil
	}
	limit := ""
	if len(n.LeftOut) > 0 {
		limit = fmt.Sprintf(" with %d GPUs (they have %s, so it leaves out %s)", n.GPUs, describeGPUs(n), finding.List(hardware.NodeNames(n.LeftOut)))
	}
	return []finding.Finding{finding.New(finding.FitNodeCount, nvcre.TrainJobPath.Child("trainer", "numNodes"),
		"is %d, and the target has %s%s; lower it, or target more nodes", size, finding.Plural(len(n.Remaining), "node"), limit)}
}

// sizeByPartition lets a job be judged at other values of numNodes. It is false where that number does not say how large the job is.
func (j firstJob) sizeByPartition(numNodes int64, nodes *hardware.Fleet) bool {
	if len(j.workload.Sizes) == 0 {
		return false
	}
	size := &j.workload.Sizes[0]
	if j.SizedByNodes || nodes.MadeUp || len(j.Nodes.Remaining) == 0 || len(size.PodSets) == 0 || int64(size.Value) != numNodes {
		size.PodSets = nil
		return false
	}
	size.Partition = func(value int) ([][]*corev1.Node, []finding.Finding) {
		return partition(j.Nodes.Remaining, j.orchestration, value), j.Nodes.tooFewFor(value)
	}
	return true
}

func describeGPUs(nodes chosenNodes) string {
	return hardware.DescribeGPUs(slices.Concat(nodes.Remaining, nodes.LeftOut), hardware.AllocatableGPUs)
}

// checkPartition reports nodes of which the controller can form no groups.
func checkPartition(r resolved, job createdObjects) []finding.Finding {
	orchestration := fieldpath.At[map[string]any](r.Result.Spec, "orchestration")
	switch {
	case job.Placement.Pinned && orchestration["diagnose"] == nil:
		return checkTopologyKey(r, job.Nodes.Remaining, "topology", finding.FitPlacement, "so the controller can form no groups")
	case job.Placement.Pinned:
		return checkTopologyKey(r, job.Nodes.Remaining, "diagnose", finding.PreflightReference, "so all of them count as one domain")
	case len(r.Nodes.Synthesized) > 0 && len(r.Nodes.Dropped[fleet.ByArchitecture]) > 0:
		return []finding.Finding{finding.New(finding.FitPlacement, orchestrationPath.Child("placement"),
			"is Unpinned, and the controller cannot keep the pods off %s, of another architecture, because %s have no %s label; narrow the target, or use Pinned",
			finding.List(r.Nodes.Dropped[fleet.ByArchitecture]), finding.List(r.Nodes.Synthesized), fleet.LabelGPUProduct)}
	}
	return nil
}

// checkTopologyKey needs the label on every node for a topology, and on any for a diagnosis.
func checkTopologyKey(r resolved, nodes []*corev1.Node, section string, rule finding.Rule, consequence string) []finding.Finding {
	key := fieldpath.At[string](r.Result.Spec, "orchestration", section, "topologyKey")
	if key == "" {
		return nil
	}
	unlabelled := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return node.Labels[key] != "" })
	which := "no target node has the label " + finding.Quote(key)
	switch {
	case len(unlabelled) == 0, len(unlabelled) < len(nodes) && section == "diagnose":
		return nil
	case len(unlabelled) < len(nodes):
		which = "the label " + finding.Quote(key) + " is missing on " + finding.List(hardware.NodeNames(unlabelled))
	}
	hint := finding.Hint(key, slices.Collect(maps.Keys(unlabelled[0].Labels)), "use a label that they have")
	return []finding.Finding{finding.New(rule, orchestrationPath.Child(section, "topologyKey"), "%s, %s; %s", which, consequence, hint)}
}
