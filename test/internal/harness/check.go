package harness

import (
	"encoding/json"
	"slices"

	"github.com/gantry-admission/gantry/internal/check"
	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// needsCluster are the findings that `gantry check` lists as not checked.
var needsCluster = []finding.Rule{
	finding.PreflightPod, finding.PreflightReference, finding.PreflightKindMissing, finding.PreflightRuntimeMissing,
	finding.PreflightCollision, finding.InstanceTemplate,
}

// Offline returns the places of the findings that need no cluster.
func Offline(found []finding.Finding) []string {
	return testkit.Places(slices.DeleteFunc(found, func(f finding.Finding) bool { return slices.Contains(needsCluster, f.Rule) }))
}

// Checks returns what `gantry check` finds in an object, and what it could not check.
func (u *User) Checks(object map[string]any, args ...string) (found []finding.Finding, notChecked []string) {
	stdout, stderr, _ := u.Gantry(object, append([]string{"check", "-o", "json", "-"}, args...)...)
	var report struct{ Objects []check.Result }
	if json.Unmarshal([]byte(stdout), &report) != nil {
		u.t.Fatalf("gantry check gave no report: %s", stderr)
	}
	for _, f := range report.Objects[0].Findings {
		found = append(found, finding.Finding{Rule: f.Rule, Path: f.Path, Message: f.Message, Advisory: f.Action != finding.Deny})
	}
	return found, report.Objects[0].NotChecked
}
