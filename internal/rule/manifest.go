package rule

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"go.yaml.in/yaml/v3"
)

// maxFlow is the longest that a value is written on one line.
const maxFlow = 70

// manifestOf writes an object as YAML, with its small parts on one line each.
func manifestOf(object map[string]any) string {
	var root yaml.Node
	_ = root.Encode(object) // it was decoded from YAML
	for _, child := range root.Content {
		compact(child)
	}
	return encode(&root)
}

func compact(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		return
	}
	node.Style = yaml.FlowStyle
	if len(encode(node)) <= maxFlow {
		return
	}
	node.Style = 0
	for _, child := range node.Content {
		compact(child)
	}
}

func encode(node *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(node) // a node always encodes
	return text.String()
}

// diff has the lines that change, with one line around them.
func diff(before, after string) string {
	unified, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: slices.Collect(strings.Lines(before)), B: slices.Collect(strings.Lines(after)), Context: 1})
	var kept strings.Builder
	for line := range strings.Lines(unified) {
		if !strings.HasPrefix(line, "@@") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
