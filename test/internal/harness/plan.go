package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/cli/plan"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Plans returns what `gantry plan` says of one manifest, and its exit code.
func (u *User) Plans(manifest map[string]any, args ...string) (_ plan.Workload, code int) {
	u.t.Helper()
	stdout, stderr, code := u.Gantry(manifest, append([]string{"plan", "-", "--output", "json"}, args...)...)
	var report plan.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || len(report.Workloads) != 1 {
		u.t.Fatalf("no plan: %v\n%s%s", err, stdout, stderr)
	}
	return report.Workloads[0], code
}

// PlanAgrees fails unless the plan of a manifest has the findings of the webhook's answer, and a verdict that goes with them.
func (u *User) PlanAgrees(manifest map[string]any, answer *Answer) plan.Workload {
	u.t.Helper()
	planned, _ := u.Plans(manifest)
	var found []finding.Finding
	for _, f := range planned.Findings {
		found = append(found, testkit.Heard(f.Rule, f.Path, f.Text, f.Action == finding.Deny))
	}
	sorted := func(found []finding.Finding) []string { return slices.Sorted(slices.Values(testkit.Places(found))) }
	// The API server holds a Pod against the quotas only after the webhooks, so a plan may know of a refusal that those do not.
	isOfQuota := func(f finding.Finding) bool { return strings.Contains(f.Message(), "failed quota") }
	if manifest["kind"] != "Pod" || !slices.ContainsFunc(found, isOfQuota) {
		testkit.Equal(u.t, "the findings of the plan", sorted(answer.Findings()), sorted(found))
	}
	switch said := fmt.Sprintf("the verdict, with the reason %q", planned.Reason); {
	case answer.Err != nil:
		testkit.Equal(u.t, said, engine.Never, planned.Outlook)
	case len(found) == 0 && len(planned.NotChecked) == 0:
		testkit.Equal(u.t, said, engine.Starts, planned.Outlook)
	}
	return planned
}
