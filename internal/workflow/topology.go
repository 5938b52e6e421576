package workflow

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// checkTopologyKeys reports a key that no target node has, by which the controller could form no group.
func checkTopologyKeys(s *subject) []finding.Finding {
	if !hasNodes(s) || s.nodes.MadeUp {
		return nil
	}
	var found []finding.Finding
	for _, section := range []string{"topology", "diagnose"} {
		key := fieldpath.At[string](s.result.Spec, "orchestration", section, "topologyKey")
		isLabelled := func(node *corev1.Node) bool { return node.Labels[key] != "" }
		if key == "" || slices.ContainsFunc(s.nodes.Nodes, isLabelled) {
			continue
		}
		hint := finding.Hint(key, slices.Collect(maps.Keys(s.nodes.Nodes[0].Labels)), "label the nodes, or use a label that they have")
		found = append(found, finding.New(finding.PreflightReference, specPath.Child("orchestration", section, "topologyKey"),
			"no target node has the label %s; %s", finding.Quote(key), hint))
	}
	return found
}
