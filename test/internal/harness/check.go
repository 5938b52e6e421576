package harness

import (
	"encoding/json"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/cli/check"
	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// needsCluster are the rules whose subjects `gantry check` lists as not checked.
var needsCluster = []finding.Rule{
	finding.PreflightPod, finding.PreflightReference, finding.PreflightKindMissing, finding.PreflightRuntimeMissing,
	finding.PreflightRuntimePending, finding.PreflightJobSet, finding.PreflightAdmission, finding.PreflightCollision, finding.PreflightUnverified,
	finding.InstanceTemplate,
}

// NeededCluster reports whether a denial names one of those rules.
func NeededCluster(denial string) bool {
	return slices.ContainsFunc(needsCluster, func(rule finding.Rule) bool { return strings.Contains(denial, "["+string(rule)+"]") })
}

// NodesFile returns the output of `gantry nodes -o yaml`.
func (u *User) NodesFile() string {
	u.t.Helper()
	stdout, stderr, code := u.Gantry("", "nodes", "-o", "yaml")
	testkit.Equal(u.t, "the exit code of gantry nodes: "+stderr, 0, code)
	return stdout
}

// CheckAgrees compares what `gantry check` finds in an object with the API server's answer to it.
// The command may lack a finding only where it says that it could not check something.
func (u *User) CheckAgrees(what string, object map[string]any, answer *Answer, args ...string) {
	u.t.Helper()
	offline, notChecked := u.Checks(object, args...)
	if apierrors.IsInvalid(answer.Err) || apierrors.IsBadRequest(answer.Err) {
		testkit.Equal(u.t, "check refuses "+what+" as the CRD does", true, slices.ContainsFunc(offline, finding.Finding.MayDeny))
		return
	}
	// The API server itself prunes and warns of the object's own unknown fields, before any webhook.
	offline = slices.DeleteFunc(offline, func(f finding.Finding) bool {
		return f.Rule == finding.PreflightUnknownField && strings.Contains(answer.String(), `unknown field "`+f.Path+`"`)
	})
	// A name that is nearly one of the input's only warns, since a cluster might have it.
	for i, f := range offline {
		isDenied := func(online finding.Finding) bool {
			return online.Rule == f.Rule && online.Path == f.Path && online.MayDeny()
		}
		if strings.HasPrefix(f.Message(), "the input has no ") && slices.ContainsFunc(answer.Findings(), isDenied) {
			offline[i].Certainty = finding.Never
		}
	}
	online := slices.DeleteFunc(answer.Findings(), func(f finding.Finding) bool {
		if slices.ContainsFunc(offline, func(o finding.Finding) bool { return o.Rule == f.Rule && o.Path == f.Path }) {
			return false
		}
		if f.Rule == finding.FitScheduler {
			return slices.Contains(notChecked, "whether the NUMA scheduler is available") || slices.Contains(notChecked, "whether the pods' scheduler is installed")
		}
		return len(notChecked) > 0 && slices.Contains(needsCluster, f.Rule)
	})
	testkit.Equal(u.t, "check's findings in "+what, slices.Sorted(slices.Values(testkit.Places(online))), slices.Sorted(slices.Values(testkit.Places(offline))))
}

// Checks returns what `gantry check` would tell a requester of an object.
func (u *User) Checks(object map[string]any, args ...string) (found []finding.Finding, notChecked []string) {
	u.t.Helper()
	stdout, stderr, _ := u.Gantry(object, append([]string{"check", "-o", "json", "-"}, args...)...)
	var report struct{ Objects []check.Result }
	if json.Unmarshal([]byte(stdout), &report) != nil {
		u.t.Fatalf("gantry check gave no report: %s", stderr)
	}
	for _, f := range report.Objects[0].Findings {
		if f.Action != finding.Audit { // the requester is not told of those
			found = append(found, testkit.Heard(f.Rule, f.Path, f.Text, f.Action == finding.Deny))
		}
	}
	return found, report.Objects[0].NotChecked
}
