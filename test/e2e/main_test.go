// Package e2e tests Gantry through a real API server with the stand-in CRDs.
package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var env *harness.Env

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, &env, harness.StandIns(), func(e *harness.Env) error {
		e.Gantry.Options.Audit, e.Gantry.Options.CatalogStatus, e.Gantry.Options.LeaderElect = true, true, true
		e.Gantry.Options.Webhooks.SettleTime = time.Second
		return nil
	}))
}

const (
	platform = "metadata.annotations[nvcrectl.nvidia.com/detected-platform]"
	applied  = "metadata.annotations[nvcrectl.nvidia.com/applied-overrides]"
	record   = "metadata.annotations[gantry.admission/record]"
	mode     = "metadata.annotations[gantry.admission/resolve]"
	forced   = "metadata.annotations[gantry.admission/platform]"
)

// adaptive returns a Workflow on the aws pool whose overrides append to a list,
// the case that a plain mutator applies twice.
func adaptive(t T, edits ...string) map[string]any {
	return Edit(t, Workflow(t, harness.On("aws"), "$trainer.args: [base]", `spec.overrides: [
  {when: {platform: {equals: aws}}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: efa}]},
  {when: {platform: {equals: gcp}}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: gib}]}]`), edits...)
}

func dryRuns(t T) float64 { return harness.Metric(t, "gantry_dry_runs_total") }

// gantry runs the command, checks its exit code and returns its output on one line.
func gantry(t *testing.T, u *harness.User, code int, stdin any, args ...string) string {
	t.Helper()
	stdout, stderr, got := u.Gantry(stdin, args...)
	Equal(t, "the exit code of "+strings.Join(args, " ")+": "+stderr, code, got)
	return strings.Join(strings.Fields(stdout+" "+stderr), " ")
}
