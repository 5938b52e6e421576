package check

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/policy"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func run(t T, text string) []Result { return runOn(t, nil, text) }

func runOn(t T, nodes *cluster.Nodes, text string) []Result {
	documents, err := Read([]string{"-"}, strings.NewReader(text))
	NoError(t, err)
	results, err := (&Checker{Policy: policy.Default(kinds.Rules()), Namespace: "default", Files: &cluster.Files{}, Nodes: nodes}).Run(context.Background(), documents)
	NoError(t, err)
	return results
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

func TestASlipInTheKindIsNotTakenForAnotherProjects(t *testing.T) {
	for header, want := range map[[2]string]string{
		{"nvcre.nvidia.com/v1alpha1", "Workflwo"}:            ":2: no cluster serves this; write apiVersion: nvcre.nvidia.com/v1alpha1 and kind: Workflow",
		{"nvcre.nvidia.com/v1alpha1", "WORKFLOW"}:            "kind: Workflow",
		{"nvcre.nvida.com/v1alpha1", "Workflow"}:             ":1: no cluster serves this",
		{"nvcre.nvidia.com/v1", "Workflow"}:                  ":1: no cluster serves this",
		{"cre.nvidia.com/v1alpha1", "Workflow"}:              ":1: the group cre.nvidia.com was renamed",
		{"bubustack.io/v1alpha1", "EngramTemplate"}:          "write apiVersion: catalog.bubustack.io/v1alpha1",
		{"catalog.bubustack.io/v1alpha1", "EngramTemplates"}: "kind: EngramTemplate",
		{"catalog.bubustack.io/v1alpha1", "EngramTemplate"}:  "<nil>",
		{"nvcre.nvidia.com/v1alpha1", "WorkloadRun"}:         "<nil>",
		{"bubustack.io/v1alpha1", "Story"}:                   "<nil>",
		{"argoproj.io/v1alpha1", "Workflow"}:                 "<nil>",
	} {
		documents, err := Read([]string{"-"}, strings.NewReader("apiVersion: "+header[0]+"\nkind: "+header[1]+"\n"))
		NoError(t, err)
		Contains(t, fmt.Sprint(Misnamed(documents[0])), want)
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
