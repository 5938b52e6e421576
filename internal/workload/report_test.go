package workload_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestAReportHasOneFindingOfARuleForAField(t *testing.T) {
	at := func(name, text string) finding.Finding {
		return finding.New(finding.FitQuota, field.NewPath(name), "%s", text)
	}
	var report workload.Report
	report.Add(at("a", "first"), at("a", "of the same call"))
	report.Add(at("a", "a repeat"), at("a", "less certain").AsNotNow(), at("b", "of another field"))
	var problems []string
	for _, f := range report.Findings {
		problems = append(problems, f.Problem)
	}
	Equal(t, "problems", []string{"first", "of the same call", "less certain", "of another field"}, problems)
}

func TestGapsWithOneReasonAreSaidOnce(t *testing.T) {
	path := field.NewPath("spec")
	merged := workload.MergeGaps([]finding.Finding{
		finding.CouldNotCheck(path, "no time", "Pod/a").InPlaceOf(finding.PreflightPod),
		finding.CouldNotCheck(path, "no permission", "Secret/b"),
		finding.CouldNotCheck(path, "no time", "LocalQueue/c").InPlaceOf(finding.FitQueue),
	})
	Equal(t, "how many are left", 2, len(merged))
	Contains(t, merged[1].Message(), "Pod/a", "LocalQueue/c", "no time")
	Equal(t, "the rules that it stands for", []finding.Rule{finding.PreflightPod, finding.FitQueue}, merged[1].Gap.StandsFor.Rules())
}
