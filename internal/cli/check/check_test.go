package check

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/policy"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func run(t T, text string) []Result { return runOn(t, nil, text) }

func runOn(t T, nodes *cluster.Nodes, text string) []Result {
	results, err := tryOn(t, nodes, text)
	NoError(t, err)
	return results
}

func tryOn(t T, nodes *cluster.Nodes, text string) ([]Result, error) {
	input, err := repo.Read(repo.Input{Paths: []string{repo.Stdin}, Stdin: strings.NewReader(text)})
	NoError(t, err)
	checker := &Checker{Cluster: Cluster{Policy: policy.Default(adapters.Rules()), Nodes: nodes}, Namespace: "default"}
	before := hashesOf(input)
	results, err := checker.Run(context.Background(), input)
	Equal(t, "the objects, which share their parts", before, hashesOf(input))
	return results, err
}

func hashesOf(input repo.Contents) (hashes []uint64) {
	for _, o := range input.Objects {
		hashes = append(hashes, untyped.Hash(o.Value))
	}
	return hashes
}

func TestAFindingNamesItsClustersOnce(t *testing.T) {
	for when, want := range map[string]string{
		`{}`:                                "[]",
		`{platform: {in: [oci, gcp]}}`:      "[gcp/* oci/*]",
		`{gpuArchitecture: {equals: l40s}}`: "[*/l40s]",
		`{expression: "platform == 'oci' && gpuArchitecture == 'h200'"}`: "[oci/h200]",
		`{fabric: {equals: efa}, gpuArchitecture: {equals: gb300}}`:      "[aws/gb300 with efa]",
		`{topology: {domainCount: {greaterThan: 7}}}`:                    "[8 domains]",
	} {
		found := run(t, YAML(t, Workflow(t, "spec.orchestration.topology.topologyKey: rack", "spec.overrides: [{when: "+when+", jobTemplatePatch: [{op: remove, path: /spec/gone}]}]")))[0].Findings
		Equal(t, when, 1, len(found))
		if len(found) == 1 {
			Equal(t, when, "workflow.override "+want, fmt.Sprint(found[0].Rule, " ", found[0].On))
		}
	}
}

func TestAnOverrideThatMatchesNowhereIsReportedOnce(t *testing.T) {
	for _, when := range []string{`{platform: {equals: gcp}, fabric: {equals: efa}}`, `{platform: {equals: gke}}`} {
		found := run(t, YAML(t, Workflow(t, "spec.overrides: [{when: "+when+"}]")))[0].Findings
		Equal(t, when, 1, len(found))
		if len(found) == 1 {
			Contains(t, found[0].String(), "spec.overrides[0].when", "[workflow.dead-condition]")
		}
	}
}

func TestEveryDomainCountThatAConditionNamesIsTried(t *testing.T) {
	var overrides []string
	for _, count := range []int{4, 8, 16, 32, 64} {
		overrides = append(overrides, fmt.Sprintf("{when: {topology: {domainCount: {equals: %d}}}, orchestration: {iterations: %[1]d}}", count))
	}
	overrides = append(overrides, "{when: {topology: {domainCount: {equals: 128}}}, jobTemplatePatch: [{op: remove, path: /spec/gone}]}")
	found := run(t, YAML(t, Workflow(t, "spec.orchestration.topology.topologyKey: rack", "spec.overrides: ["+strings.Join(overrides, ", ")+"]")))[0].Findings
	Equal(t, "findings", 1, len(found))
	Contains(t, found[0].describe(), "spec.overrides[5].jobTemplatePatch[0]", "(on 128 domains)")
}

func TestAMessageHasTheFixThatFits(t *testing.T) {
	patch := func(path string) string {
		return "spec.overrides: [{when: {}, jobTemplatePatch: [{op: replace, path: " + path + ", value: 2}]}]"
	}
	for edit, want := range map[string]string{
		"$trainer.numNodes: eight":                                         "write it in digits",
		"spec.overrides: [{when: {platform: gcp}}]":                        "write {equals: gcp}",
		patch("/spec/jobTemplate/spec/workload/trainJob/trainer/numNodes"): `write "/spec/workload/trainJob/trainer/numNodes"`,
		patch("/workload/trainJob/trainer/numNodes"):                       `write "/spec/workload/trainJob/trainer/numNodes"`,
		"spec.dependencies[0].spec.mlPolicy.numNode: 1":                    `did you mean "numNodes"?`,
		"$trainJob.runtimeRef.kind: ~":                                     "set runtimeRef.kind to TrainingRuntime",
	} {
		Contains(t, fmt.Sprint(run(t, YAML(t, Workflow(t, edit)))[0].Findings), want)
	}
	tune := Workflow(t, "$trainer.command: [tune, run]", "spec.dependencies[0].metadata.name: qwen2.5-1.5b", "$trainJob.runtimeRef.name: qwen2.5-1.5b")
	Contains(t, fmt.Sprint(run(t, YAML(t, tune))[0].Findings), `named "torchtune-qwen2.5-1.5b"`)
}

func TestOnlyASlipInACertificationsFieldsFails(t *testing.T) {
	Equal(t, "a field that may be new", false, Report{Results: run(t, YAML(t, Certification(t, "spec.colour: red")))}.Failed())
	Equal(t, "a misspelt field", true, Report{Results: run(t, YAML(t, Certification(t, "spec.targt: {}")))}.Failed())
}

func TestADocumentPastTheLimitIsNotParsed(t *testing.T) {
	results := run(t, YAML(t, Engram(t))+"status: ["+strings.Repeat("1,", 1_000_000)+"]")
	Contains(t, fmt.Sprint(results), "past the limit of 1000000 fields and items")
}

// BenchmarkManyFindings has them all in one object, on one line.
func BenchmarkManyFindings(b *testing.B) {
	for _, count := range []int{20_000, 80_000} {
		object := Engram(b)
		for i := range count {
			Set(object, fmt.Sprint("spec.unknown", i), "text")
		}
		text, err := json.Marshal(object)
		NoError(b, err)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Equal(b, "findings", count, len(run(b, string(text))[0].Findings))
			}
		})
	}
}

// BenchmarkCheck1000 checks renamed copies of the examples. The Workflow tells six kinds of cluster apart.
func BenchmarkCheck1000(b *testing.B) {
	aws, err := cluster.Profile("aws", "h100")
	NoError(b, err)
	for _, c := range []struct {
		name   string
		counts [3]int // of Workflows, templates and instances
		nodes  *cluster.Nodes
	}{
		{name: "mixed", counts: [3]int{100, 100, 800}},
		{name: "workflows-one-cluster", counts: [3]int{1000, 0, 0}, nodes: &aws},
		{name: "workflows-every-cluster", counts: [3]int{1000, 0, 0}},
	} {
		var text strings.Builder
		for kind, file := range []string{"workflow.yaml", "template.yaml", "use-template.yaml"} {
			for i := range c.counts[kind] {
				renamer := strings.NewReplacer("burn-in", fmt.Sprint("w-", i), "report-sender", fmt.Sprint("t-", i%100), "nightly-report", fmt.Sprint("e-", i))
				text.WriteString("---\n" + renamer.Replace(File(b, Root("examples", file))))
			}
		}
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				results := runOn(b, c.nodes, text.String())
				Equal(b, "objects, and whether any fails", "1000 false", fmt.Sprint(len(results), Report{Results: results, Strict: true}.Failed()))
			}
		})
	}
}

func job(t T, edits ...string) string {
	return YAML(t, Object(t, File(t, Root("examples", "job.yaml")), edits...))
}

func TestOneFaultIsOneFindingWhicheverOverridesMatch(t *testing.T) {
	found := run(t, YAML(t, Object(t, File(t, Root("examples", "workflow.yaml")), "$trainer.numNodes: -1")))[0].Findings
	Equal(t, "the findings", 1, len(found))
	Equal(t, "its text, and its clusters", "is negative; set the number of nodes for each job []", fmt.Sprint(found[0].Text, " ", found[0].On))
}

func TestAnImageThatAScriptReplacesIsNotChecked(t *testing.T) {
	marked := run(t, job(t, "spec.template.spec.containers[0].image: V_IMAGE_URL"))[0]
	Equal(t, "the findings", 0, len(marked.Findings))
	Contains(t, fmt.Sprint(marked.NotChecked), "V_IMAGE_URL")
	Contains(t, fmt.Sprint(run(t, job(t, "spec.template.spec.containers[0].image: NGINX"))[0].Findings), "[image.reference]")
}

// The fixture never changes, since users have committed files like it.
func TestASnapshotOfFormat1Opens(t *testing.T) {
	nodes, err := cluster.ReadNodes("testdata/snapshot-format-1.yaml", nil)
	NoError(t, err)
	queued := job(t, "metadata.labels[kueue.x-k8s.io/queue-name]: research", "spec.parallelism: 4", "spec.completions: 4")
	Contains(t, fmt.Sprint(runOn(t, &nodes, queued)[0].Findings), "parallelism: 3 fits [fit.queue]")
}
