package start

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/check"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// scenesPerSnapshot are set up side by side, and recorded together.
const scenesPerSnapshot = 48

// TestASnapshotGivesTheWebhooksFindings takes Workflows, TrainJobs and the other kinds in turn.
func TestASnapshotGivesTheWebhooksFindings(t *testing.T) {
	var tally snapshotTally
	for first := *firstSeed; first < *firstSeed+*scenes; first += scenesPerSnapshot {
		t.Run(fmt.Sprint("from seed ", first), func(t *testing.T) {
			var asked []askedScene
			for seed := first; seed < min(first+scenesPerSnapshot, *firstSeed+*scenes); seed++ {
				asked = append(asked, askAnyKind(t, seed))
			}
			results := checkOnSnapshot(t, asked)
			for _, one := range asked {
				tally.compare(t, one, results[one.Namespace])
			}
		})
	}
	t.Logf("%+v", tally)
	Equal(t, "most findings are the same", true, tally.Same > 2*tally.SaidUnknown)
}

type askedScene struct {
	*stage
	scene  scene
	answer *harness.Answer
}

func askAnyKind(t *testing.T, seed uint64) (asked askedScene) {
	switch shape := Shapes[seed/3%uint64(len(Shapes))]; seed % 3 {
	case 0:
		asked.scene = drawScene(seed, true)
		asked.stage = asked.scene.build(t)
	case 1:
		asked.scene = drawScene(seed, false)
		asked.stage = asked.scene.buildTrainJob(t)
	default:
		asked.scene = drawWorkersScene(seed, shape)
		asked.stage, _, _ = asked.scene.buildWorkload(t, shape, rand.New(rand.NewPCG(seed, 1)))
	}
	asked.answer = asked.ask()
	return asked
}

// checkOnSnapshot gives `gantry check` only the runs, and returns its results by namespace.
func checkOnSnapshot(t *testing.T, asked []askedScene) map[string]check.Result {
	snapshot, stderr, code := asked[0].Gantry(nil, "snapshot")
	Equal(t, "the exit code of gantry snapshot: "+stderr, 0, code)
	var runs []any
	for _, one := range asked {
		runs = append(runs, one.manifest)
	}
	stdout, stderr, _ := asked[0].Gantry(runs, "check", "--snapshot", Write(t, snapshot), "--output", "json", "-")
	var report struct{ Objects []check.Result }
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatalf("no report: %s", stderr)
	}
	results := map[string]check.Result{}
	for _, result := range report.Objects {
		results[result.Namespace] = result
	}
	return results
}

// snapshotTally counts the scenes, and the webhook's findings that do not depend on the moment.
type snapshotTally struct{ Scenes, Same, SaidUnknown int }

// needsAPIServer are the rules that only a dry-run can show in full.
var needsAPIServer = []finding.Rule{finding.PreflightAdmission, finding.PreflightPod, finding.PreflightJobSet, finding.PreflightRuntimePending}

func (tally *snapshotTally) compare(t *testing.T, one askedScene, offline check.Result) {
	if one.answer.Err != nil && len(one.answer.Findings()) == 0 {
		return // another webhook has refused it
	}
	tally.Scenes++
	says := func(part string) bool {
		return slices.ContainsFunc(offline.NotChecked, func(what string) bool { return strings.Contains(what, part) })
	}
	account := fmt.Sprintf("webhook: %s\ncheck: %v\nnot checked: %q\n%s", one.answer, offline.Findings, offline.NotChecked, one.scene)
	online := slices.DeleteFunc(one.answer.Findings(), func(f finding.Finding) bool { return f.Rule == finding.FitBusy })
	isPodUnknown := says("mutating webhooks") || slices.ContainsFunc(online, func(f finding.Finding) bool { return slices.Contains(needsAPIServer, f.Rule) })
	for _, f := range online {
		isSame := func(o check.Found) bool {
			return o.Rule == f.Rule && o.Path == f.Path && (o.Action == finding.Deny) == f.MayDeny()
		}
		switch {
		case slices.ContainsFunc(offline.Findings, isSame):
			tally.Same++
		case isPodUnknown && says("validation of the pods"):
			tally.SaidUnknown++
		default:
			t.Errorf("check lacks %s\n%s", f, account)
		}
	}
	for _, o := range offline.Findings {
		isHeard := slices.ContainsFunc(one.answer.Findings(), func(f finding.Finding) bool { return f.Rule == o.Rule && f.Path == o.Path })
		isFalseDenial := o.Action == finding.Deny && one.answer.Err == nil
		if isFalseDenial || !isHeard && !isPodUnknown && o.Rule != finding.FitBusy && o.Action != finding.Audit {
			t.Errorf("only check has %s\n%s", o, account)
		}
	}
}

func TestASnapshotHasNoSecretAndKeepsStill(t *testing.T) {
	st := scene{given: append(queue(16, ""),
		"{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: hunter2-of-secret}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {password: hunter2-of-configmap}}",
	)}.build(t)
	runtime := Runtime(t, "metadata.annotations.note: hunter2-of-annotation",
		"spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].env: [{name: HF, value: hunter2-of-env}]",
		"spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].args: [--token, hunter2-of-args]")
	st.MustKubectl(runtime, "apply", "--filename", "-")
	take := func() string {
		snapshot, stderr, code := st.Gantry(nil, "snapshot")
		Equal(t, "the exit code: "+stderr, 0, code)
		return snapshot
	}
	before := take()
	Contains(t, before, "format: 1", "kind: PodAdmission", "kind: ClusterQueue", "name: trainjobs.trainer.kubeflow.org", "excludeResourcePrefixes")
	Equal(t, "it has a secret", false, strings.Contains(before, "hunter2"))

	st.add(st.object(earlierRun(8)))
	st.MustKubectl(nil, "taint", "node", st.Namespace+"-0", "node.kubernetes.io/disk-pressure:NoSchedule")
	Equal(t, "the snapshot while a run holds quota", itemsOf(t, st.Namespace, before), itemsOf(t, st.Namespace, take()))
}

// itemsOf leaves out what other scenes have on the cluster, which comes and goes.
func itemsOf(t T, scene, snapshot string) (items []string) {
	ofScene := regexp.MustCompile(scene + `\b`)
	for _, item := range Get(Object(t, snapshot), "items").([]any) {
		if text := YAML(t, item); ofScene.MatchString(text) {
			items = append(items, text)
		}
	}
	return items
}
