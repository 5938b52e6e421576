package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

var targetPath = field.NewPath("spec", "orchestration", "target")

// Check reports a target that is empty, spans platforms or leaves GPU nodes out.
func (s *Selection) Check() []finding.Finding {
	if len(s.Nodes) == 0 {
		return []finding.Finding{finding.New(finding.WorkflowNoNodes, targetPath,
			"no node matches (%s), and the controller fails a Workflow without nodes; fix the target, or apply it once its nodes are there", s.whyEmpty())}
	}
	var found []finding.Finding
	if len(s.platforms) > 1 {
		var parts []string
		for _, platform := range slices.Sorted(maps.Keys(s.platforms)) {
			parts = append(parts, fmt.Sprintf("%s: %s", platform, finding.List(s.platforms[platform])))
		}
		found = append(found, finding.New(finding.WorkflowMixedPlatforms, targetPath,
			"the nodes span platforms (%s), which the controller refuses; narrow the target to one", strings.Join(parts, "; ")))
	}
	if names := s.Dropped[ByArchitecture]; len(names) > 0 {
		found = append(found, finding.New(finding.WorkflowMixedGPUs, targetPath,
			"the run uses only the %s nodes and leaves out %s; select one %s for each Workflow",
			finding.Quote(s.Facts.Architecture), finding.List(names), LabelGPUProduct))
	}
	if names := s.Dropped[ByCordon]; len(names) > 0 {
		found = append(found, finding.New(finding.WorkflowMixedGPUs, targetPath,
			"the run leaves out the cordoned nodes %s; have them uncordoned to include them", finding.List(names)))
	}
	return found
}

func (s *Selection) whyEmpty() string {
	if _, err := s.target.expressions(); err != nil {
		return err.Error() + "; use In, NotIn, Exists or DoesNotExist"
	}
	var parts []string
	for _, f := range s.target.filters() {
		if n := len(s.Dropped[f.name]); n > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d left out", f.name, n))
		}
	}
	if len(parts) == 0 {
		return "the cluster has none"
	}
	return strings.Join(parts, "; ")
}
