package check

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

// sarifObject is untyped, since SARIF nests one field in each of a dozen levels.
type sarifObject = map[string]any

func (r Report) sarif(w io.Writer) error {
	var rules []sarifObject
	for _, info := range append(slices.Clone(r.Rules), unreadableRule) {
		rules = append(rules, sarifRule(info))
	}
	inRepository := repositoryPaths()
	results := []sarifObject{}
	for _, result := range r.Results {
		for _, f := range result.Findings {
			results = append(results, sarifObject{
				"ruleId": f.Rule, "level": f.level(), "message": sarifText(result.describe(f)),
				"locations": []sarifObject{{"physicalLocation": sarifObject{
					"artifactLocation": sarifObject{"uri": (&url.URL{Path: inRepository(f.File)}).String()},
					"region":           sarifObject{"startLine": max(1, f.Line), "startColumn": max(1, f.Column)},
				}}},
			})
		}
	}
	notifications := []sarifObject{}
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
