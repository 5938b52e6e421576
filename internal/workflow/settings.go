package workflow

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// The annotations by which a user steers resolution.
const (
	AnnotationPlatform = annotationPrefix + "platform"
	AnnotationResolve  = annotationPrefix + "resolve"

	annotationPrefix = "gantry.admission/"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// settings is what a Workflow's annotations ask for. A bad value counts as unset.
type settings struct {
	forced string
	mode   policy.Mode
}

// readSettings only warns of a bad value that the old annotations had too.
func readSettings(annotations, old map[string]string) (settings, []finding.Finding) {
	var s settings
	var found []finding.Finding
	for key, value := range annotations {
		name, ours := strings.CutPrefix(key, annotationPrefix)
		before, had := old[key]
		bad := func(mayBeNewer bool, format string, args ...any) {
			f := finding.New(finding.WorkflowOverride, annotationsPath.Key(key), format, args...)
			found = append(found, f.UnknownIf(mayBeNewer || had && before == value))
		}
		switch {
		case !ours || key == reapply.AnnotationRecord:
		case key == AnnotationPlatform:
			if err := fleet.CheckPlatform(value); err != nil {
				bad(false, "%v", err)
			} else {
				s.forced = value
			}
		case key == AnnotationResolve:
			if mode := policy.Mode(value); mode == policy.Inline || mode == policy.Annotate {
				s.mode = mode
			} else {
				bad(false, `%s is not a mode; use "inline" or "annotate"`, finding.Quote(value))
			}
		default:
			// A misspelt setting would be ignored, while another name may belong to a later release.
			known := []string{"platform", "resolve"}
			bad(finding.Nearest(name, known) == "", "is not an annotation that Gantry knows; %s", finding.Hint(name, known, "remove it"))
		}
	}
	if s.forced != "" && s.mode == policy.Annotate {
		s.mode = policy.Inline
		found = append(found, finding.New(finding.WorkflowNoEffect, annotationsPath.Key(AnnotationResolve),
			"is ignored, because the controller knows nothing of a forced platform and so it is resolved inline; remove one of the two"))
	}
	return s, found
}

// asks returns the mode that the settings call for, or "".
func (s settings) asks() policy.Mode {
	if s.forced != "" {
		return policy.Inline
	}
	return s.mode
}
