package check

import (
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// reportOf has some warnings, and after them some errors.
func reportOf(warnings, errors int) Report {
	result := Result{File: "job.yaml", Kind: "Job", Name: "train"}
	for i := range warnings + errors {
		ruling := engine.Ruling{Finding: finding.Finding{Rule: finding.FitGPUs, Path: "spec", Problem: "</pre> is too large"}, Action: finding.Warn}
		if i >= warnings {
			ruling.Action = finding.Deny
		}
		result.Findings = append(result.Findings, Found{Ruling: ruling, File: "job.yaml", Line: i + 1})
	}
	return Report{Results: []Result{result}}
}

func TestWhatGitHubDoesNotShowGoesToTheJobsSummary(t *testing.T) {
	var log, summary strings.Builder
	report := reportOf(3, 25)
	report.JobSummary = &summary
	NoError(t, report.Write(&log, "github"))
	Equal(t, "the annotations", []int{3, 10}, []int{strings.Count(log.String(), "::warning "), strings.Count(log.String(), "::error ")})
	Contains(t, log.String(), "job.yaml:28", "15 findings are only here")
	Equal(t, "the findings in the summary, as text", 28, strings.Count(summary.String(), "&lt;/pre&gt; is too large"))
}

func TestAJobsSummaryKeepsToItsLimit(t *testing.T) {
	var log, summary strings.Builder
	report := reportOf(0, 20_000)
	report.JobSummary = &summary
	NoError(t, report.Write(&log, "github"))
	Equal(t, "it fits", true, summary.Len() <= maxSummaryBytes)
	Contains(t, summary.String()[summary.Len()-100:], "more, which the log has")
}

func TestSARIFKeepsTheErrorsWhereItMustLeaveFindingsOut(t *testing.T) {
	var sarif strings.Builder
	NoError(t, reportOf(maxSARIFResults, 2).Write(&sarif, "sarif"))
	Equal(t, "the results, and the errors", []int{maxSARIFResults, 2}, []int{strings.Count(sarif.String(), `"ruleId"`), strings.Count(sarif.String(), `"level": "error"`)})
	Contains(t, sarif.String(), "2 findings left out")
}
