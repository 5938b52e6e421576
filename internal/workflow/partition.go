package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/predict"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Before it creates a job, the controller drops nodes and splits the rest into groups. Where it cannot, it fails the Workflow for good.

var orchestrationPath = specPath.Child("orchestration")

func hasRealNodes(s *subject) bool { return isResolved(s) && hasNodes(s) && !s.nodes.MadeUp }

// checkName reports one that cannot be the value of the Job's label.
func checkName(s *subject) []finding.Finding {
	name := fieldpath.At[string](s.manifest, "metadata", "name")
	if len(name) <= validation.LabelValueMaxLength {
		return nil
	}
	return []finding.Finding{finding.New(finding.WorkflowResolved, namePath,
		"has %d characters, and the controller puts it in a label of each Job, which allows %d; shorten it", len(name), validation.LabelValueMaxLength)}
}

// checkNodeCount reports too few nodes, and those that the controller leaves out. It runs after fit, whose word on GPUs is the more exact.
func checkNodeCount(_ context.Context, review *engine.Review, s *subject) error {
	nodes := s.predicted.Nodes
	size := fieldpath.At[int64](nvcre.TrainJobOf(s.result.Spec), "trainer", "numNodes")
	switch {
	case len(nodes.Remaining) == 0 && slices.ContainsFunc(review.Findings, func(f finding.Finding) bool { return f.Rule == finding.FitGPUs && !f.Advisory }):
	case len(nodes.Remaining) == 0:
		review.Findings = slices.DeleteFunc(review.Findings, func(f finding.Finding) bool { return f.Rule == finding.FitGPUs })
		review.Add(finding.New(finding.FitGPUs, nodes.GPUsPath,
			"asks for %d GPUs, and the target nodes have %s; the controller goes by the largest request in the Workflow, even one that no pod gets, so lower this one",
			nodes.GPUs, describeGPUs(nodes)))
	case size > int64(len(nodes.Remaining)):
		limit := ""
		if len(nodes.LeftOut) > 0 {
			limit = fmt.Sprintf(" with %d GPUs (they have %s, so it leaves out %s)", nodes.GPUs, describeGPUs(nodes), finding.List(fit.Names(nodes.LeftOut)))
		}
		review.Add(finding.New(finding.FitNodeCount, nvcre.TrainJobPath.Child("trainer", "numNodes"),
			"is %d, and the target has %s%s; lower it, or add nodes before the run starts", size, fit.Plural(len(nodes.Remaining), "node"), limit))
	case len(nodes.LeftOut) > 0:
		review.Add(finding.New(finding.FitNodeCount, targetPath,
			"the controller leaves out %s, with fewer than the %d GPUs that the Workflow asks for, and its verdict is then INCOMPLETE; repair what is short, or leave it out of the target",
			finding.List(fit.Names(nodes.LeftOut)), nodes.GPUs))
	}
	return nil
}

func describeGPUs(nodes predict.Nodes) string {
	return fit.DescribeGPUs(slices.Concat(nodes.Remaining, nodes.LeftOut), func(node *corev1.Node) int64 {
		return node.Status.Allocatable.Name(hardware.ResourceGPU, "").Value()
	})
}

// checkPartition reports nodes of which the controller can form no groups.
func checkPartition(s *subject) []finding.Finding {
	orchestration := fieldpath.At[map[string]any](s.result.Spec, "orchestration")
	switch {
	case s.predicted.Placement.Pinned && orchestration["diagnose"] == nil:
		return checkTopologyKey(s, "topology", finding.FitPlacement, "so the controller can form no groups")
	case s.predicted.Placement.Pinned:
		return checkTopologyKey(s, "diagnose", finding.PreflightReference, "so all of them count as one domain")
	case len(s.nodes.Synthesized) > 0 && len(s.nodes.Dropped[fleet.ByArchitecture]) > 0:
		return []finding.Finding{finding.New(finding.FitPlacement, orchestrationPath.Child("placement"),
			"is Unpinned, and the controller cannot keep the pods off %s, of another architecture, because %s have no %s label; narrow the target, or use Pinned",
			finding.List(s.nodes.Dropped[fleet.ByArchitecture]), finding.List(s.nodes.Synthesized), fleet.LabelGPUProduct)}
	}
	return nil
}

// checkTopologyKey needs the label on every node for a topology, and on any for a diagnosis.
func checkTopologyKey(s *subject, section string, rule finding.Rule, consequence string) []finding.Finding {
	key := fieldpath.At[string](s.result.Spec, "orchestration", section, "topologyKey")
	nodes := s.predicted.Nodes.Remaining
	if key == "" {
		return nil
	}
	unlabelled := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return node.Labels[key] != "" })
	which := "no target node has the label " + finding.Quote(key)
	switch {
	case len(unlabelled) == 0, len(unlabelled) < len(nodes) && section == "diagnose":
		return nil
	case len(unlabelled) < len(nodes):
		which = "the label " + finding.Quote(key) + " is missing on " + finding.List(fit.Names(unlabelled))
	}
	hint := finding.Hint(key, slices.Collect(maps.Keys(unlabelled[0].Labels)), "label the nodes, or use a label that they have")
	return []finding.Finding{finding.New(rule, orchestrationPath.Child(section, "topologyKey"), "%s, %s; %s", which, consequence, hint)}
}

func noteMadeUpNodes(_ context.Context, review *engine.Review, s *subject) error {
	if s.nodes.MadeUp {
		review.NotChecked = append(review.NotChecked, "fit on the target nodes")
	}
	return nil
}
