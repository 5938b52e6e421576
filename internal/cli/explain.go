package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func printExplanation(w io.Writer, r workflow.Rendering) {
	line := func(text string) { printf(w, "%s\n", finding.Printable(text)) }
	printf(w, "Workflow/%s for platform=%s gpuArchitecture=%s fabric=%s topology.mode=%s topology.domainCount=%d\n", finding.Printable(r.Name),
		r.Facts.Platform, finding.Printable(r.Facts.Architecture), cmp.Or(r.Facts.Fabric, "none"), r.Facts.TopologyMode, r.Facts.DomainCount)
	for _, step := range r.Source.Explain(r.Facts) {
		printf(w, "overrides[%d] when %s: ", step.Index, finding.Printable(step.When))
		if step.Failed {
			line("fails")
			continue
		}
		if step.Miss != "" {
			line("misses, because " + step.Miss)
			continue
		}
		diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: yamlLines(step.Before), B: yamlLines(step.After), Context: 2}) // it writes to memory
		if diff == "" {
			line("matches, and changes nothing")
			continue
		}
		line("matches")
		for text := range strings.Lines(diff) {
			line("    " + strings.TrimSuffix(text, "\n"))
		}
	}
}

func yamlLines(spec map[string]any) []string {
	encoded, _ := yaml.Marshal(spec) // it was decoded from JSON
	return difflib.SplitLines(strings.TrimSuffix(string(encoded), "\n"))
}
