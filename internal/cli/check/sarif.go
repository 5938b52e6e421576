package check

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// sarifObject is untyped, since SARIF nests one field in each of a dozen sarifLevels.
type sarifObject = map[string]any

func (r Report) sarif(w io.Writer) error {
	var rules []sarifObject
	for _, info := range append(slices.Clone(r.Rules), unreadableRule, applierRule) {
		rules = append(rules, sarifRule(info))
	}
	results, notifications := r.sarifResults(), []sarifObject{}
	if more := len(results) - maxSARIFResults; more > 0 {
		slices.SortStableFunc(results, func(a, b sarifObject) int {
			return slices.Index(sarifLevels, a["level"]) - slices.Index(sarifLevels, b["level"])
		})
		results = results[:maxSARIFResults]
		notifications = append(notifications, sarifObject{"level": "warning", "message": sarifText(finding.Plural(more, "finding") + " left out; --output json has all")})
	}
	for _, s := range r.Skipped {
		notifications = append(notifications, sarifObject{"level": "note", "message": sarifText("Not checked: " + describeSkipped(s))})
	}
	return writeJSON(w, sarifObject{"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": []sarifObject{{
		"tool":        sarifObject{"driver": sarifObject{"name": "gantry", "version": telemetry.Version(), "rules": rules}},
		"columnKind":  "unicodeCodePoints",
		"invocations": []sarifObject{{"executionSuccessful": true, "toolExecutionNotifications": notifications}},
		"results":     results,
	}}})
}

// maxSARIFResults is the most that GitHub keeps of a run. It refuses a file with five times as many.
const maxSARIFResults = 5000

// sarifLevels has the gravest first.
var sarifLevels = []any{"error", "warning", "note"}

func (r Report) sarifResults() []sarifObject {
	inRepository := repositoryPaths()
	results := []sarifObject{}
	for _, result := range r.Results {
		for _, f := range result.Findings {
			location := sarifObject{"physicalLocation": sarifObject{
				"artifactLocation": sarifObject{"uri": (&url.URL{Path: inRepository(f.File)}).String()},
				"region":           sarifObject{"startLine": max(1, f.Line), "startColumn": max(1, f.Column)},
			}}
			if f.isOfStdin() {
				location = sarifObject{"logicalLocations": []sarifObject{{"name": result.object(), "kind": "resource"}}}
			}
			results = append(results, sarifObject{"ruleId": f.Rule, "level": f.level(), "message": sarifText(result.describe(f)), "locations": []sarifObject{location}})
		}
	}
	return results
}

func sarifRule(info rule.Rule) sarifObject {
	sentence := strings.TrimSuffix(info.Finds, ".") + "."
	help := sarifText(sentence + " The message has the field and the fix.")
	if e, has := rule.Examples()[info.ID]; has {
		text := sentence + "\n\n" + e.Markdown()
		help = sarifObject{"text": text, "markdown": text}
	}
	return sarifObject{"id": info.ID, "shortDescription": sarifText(info.Finds), "fullDescription": sarifText(sentence), "help": help}
}

func sarifText(text string) sarifObject { return sarifObject{"text": text} }
