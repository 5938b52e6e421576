package workflow

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

var staleRules = rule.Set{
	{
		ID: finding.WorkflowStaleRender, Default: finding.Warn,
		Finds: "The Workflow was rendered for other nodes",
	},
}

// checkStaleRender compares the render annotations with the nodes of today.
func checkStaleRender(s *subject) []finding.Finding {
	annotations := annotationsOf(s.manifest)
	var found []finding.Finding
	compare := func(key, detected string) {
		if stamped, ok := annotations[key]; ok && stamped != detected {
			found = append(found, finding.New(finding.WorkflowStaleRender, annotationsPath.Key(key),
				"the Workflow was resolved for %s, and its target nodes are %s; create it anew from the manifest with its overrides",
				finding.Quote(stamped), finding.Quote(detected)))
		}
	}
	if annotations[AnnotationPlatform] != annotations[resolve.AnnotationPlatform] {
		compare(resolve.AnnotationPlatform, s.nodes.Facts.Platform)
	}
	compare(resolve.AnnotationArchitecture, s.nodes.Facts.Architecture)
	return found
}
