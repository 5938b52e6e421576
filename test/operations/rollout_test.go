package operations

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// release plays Helm and the kubelet for an install of the chart.
type release struct {
	*harness.Env
	t      *testing.T
	server *harness.Process
	args   []string
}

// upgrade applies the chart with some values, mounts its policy, and replaces the server if its arguments have changed.
func (r *release) upgrade(values string) {
	chart, err := helm(r.t, "--set", "trainer.enabled=true,workloads.enabled=true,audit=false", "--values", Write(r.t, values))
	NoError(r.t, err)
	documents, err := manifest.Read("chart", strings.NewReader(chart))
	NoError(r.t, err)
	var objects []*unstructured.Unstructured
	for _, d := range documents {
		objects = append(objects, &unstructured.Unstructured{Object: d.Object()})
	}
	NoError(r.t, r.InstallObjects(r.t.Context(), objects, servicePort(r.t, r.Env)))

	installed := byName(r.t, chart)
	r.mount(Get(Object(r.t, installed["ConfigMap/gantry-policy"]), "data[policy.yaml]").(string))
	var args []string
	for _, arg := range Get(Object(r.t, installed["Deployment/gantry"]), "spec.template.spec.containers[0].args").([]any) {
		args = append(args, strings.Replace(arg.(string), "/etc/gantry/policy.yaml", r.PolicyFile(), 1))
	}
	if !slices.Equal(args, r.args) {
		r.args = args
		r.restart()
	}
	r.awaitBackup(File(r.t, r.PolicyFile()))
	NoError(r.t, r.WaitEnforcing(r.t.Context()))
}

func (r *release) mount(policy string) {
	NoError(r.t, os.Rename(Write(r.t, policy), r.PolicyFile()))
}

func (r *release) restart() {
	if r.server != nil {
		NoError(r.t, r.server.Terminate())
	}
	r.server = r.LaunchCommand(r.t, exec.Command(env.Binary(r.t)), service(r.Env), r.args...).Ready(r.t)
	NoError(r.t, r.WaitEnforcing(r.t.Context()))
}

// awaitBackup also tells that a policy is in force, since only then is it backed up.
func (r *release) awaitBackup(policy string) {
	u, backup := operator(r.t, r.Env), Object(r.t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: gantry-last-policy}}")
	harness.Eventually(r.t, "the policy is backed up", func() bool { return Get(u.Reads(backup).Object, "data[policy.yaml]") == policy })
}

func jobAskingFor(t T, gpus int, edits ...string) map[string]any {
	job := Object(t, File(t, Root("examples", "job.yaml")), "metadata: {generateName: train-}")
	Set(job, "spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]", int64(gpus))
	return Edit(t, job, edits...)
}

// TestARollout follows docs/rollout.md.
func TestARollout(t *testing.T) {
	const denied, wouldDeny = "fit.gpus spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]", " (advisory)"
	r := &release{Env: ownCluster(t, "default"), t: t}
	vision, speech := r.UserIn(t, "vision").As("sweeps"), r.UserIn(t, "speech").As("nightly")
	tooLarge, badTemplate := jobAskingFor(t, 16), Template(t, "spec.version: one")

	r.upgrade("observe: true")
	vision.Creates(tooLarge).Has(denied + wouldDeny).Says("(would be denied, but Gantry only observes here) [fit.gpus]")
	speech.As(harness.Flux).Creates(tooLarge).Has(denied + wouldDeny)
	speech.Tries(TrainJob(t)).OK().Says("would be denied", "[preflight.runtime-missing]")
	speech.Creates(jobAskingFor(t, 8)).Has()
	Contains(t, r.server.Log.String(), `"msg":"Would deny"`, `"user":"sweeps"`)
	_, metrics := get(r.server.Metrics, "/metrics")
	Contains(t, metrics, `gantry_findings_total{action="would-deny",rule="fit.gpus"} 2`,
		fmt.Sprintf(`gantry_refusals_total{action="would-deny",object_namespace=%q,rule="fit.gpus"} 1`, vision.Namespace))
	for _, u := range []*harness.User{vision, speech} {
		harness.Eventually(t, "an Event tells of it", func() bool {
			return strings.Contains(u.MustKubectl(nil, "get", "events", "--field-selector=reason=WouldDeny"), "[fit.gpus]")
		})
	}

	r.upgrade("policy: {enforce: [vision-*]}")
	vision.Creates(tooLarge).Has(denied)
	speech.Creates(tooLarge).Has(denied + wouldDeny)
	speech.Tries(badTemplate).OK().Says("would be denied")
	status, _, _ := vision.Gantry(nil, "status")
	Contains(t, status, `Gantry denies in "vision-*", and observes elsewhere`)

	r.upgrade("policy: {}")
	speech.Creates(tooLarge).Has(denied)
	speech.Tries(badTemplate).Has("catalog.version spec.version")

	r.upgrade("policy: {enforce: []}")
	vision.Tries(tooLarge).Has(denied + wouldDeny)

	// The counts have outlasted the restart, and have none of the dry-runs.
	NoError(t, r.server.Terminate())
	for u, want := range map[*harness.User]string{
		vision: "{denied: 1, wouldDeny: 1, users: {sweeps: 2}, stored: 1}",
		speech: "{denied: 1, wouldDeny: 2, users: {nightly: 2, '" + harness.Flux + "': 1}, stored: 2}",
	} {
		report, _, _ := u.Gantry(nil, "refusals", "--namespace", u.Namespace, "--output", "yaml")
		row := Get(Object(t, report), "refusals[0]").(map[string]any)
		row["stored"] = int64(len(row["stored"].([]any)))
		Equal(t, report, Object(t, want, "rule: fit.gpus", "namespace: "+u.Namespace), Edit(t, row, "last: ~"))
	}
}

func TestAPolicyThatWillNotLoadTakesNothingDown(t *testing.T) {
	const rule = "{custom: [{id: custom.team, kinds: [Job], owner: '#platform', expression: \"%s\"}]}"
	r := &release{Env: ownCluster(t, "default"), t: t}
	u := r.User(t)
	r.upgrade("policy: " + fmt.Sprintf(rule, "object.metadata.labels.team != ''"))

	applies := func(expression string) *harness.Answer {
		chart, err := helm(t, "--values", Write(t, "policy: "+fmt.Sprintf(rule, expression)))
		NoError(t, err)
		return operator(t, r.Env).Applies(Object(t, byName(t, chart)["ConfigMap/gantry-policy"]))
	}
	applies("object.spec.priority > 1").OK().Says("custom[0].expression", `"object.spec.priority"`, "has()")
	applies("run.gpus <").Says("denied the request: the policy would not load", "custom[0].expression: does not compile")

	// It can still come in while Gantry is down.
	r.mount("{apiVersion: gantry.admission/v1alpha1, kind: Policy, rules: {fit.bsy: off}}")
	r.restart()
	Equal(t, "the gauge", 0.0, r.server.Metric(t, "gantry_policy_valid"))
	u.Tries(Workflow(t, harness.On("aws"))).Has()
	u.Tries(jobAskingFor(t, 8)).Has("custom.team spec").Says("the rule is broken", "ask #platform to mend it")
}
