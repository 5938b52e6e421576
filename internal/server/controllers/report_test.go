package controllers

import (
	"slices"
	"strings"
	"testing"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func rulingOf(action finding.Action) engine.Ruling {
	return engine.Ruling{Finding: finding.Finding{Rule: finding.FitGPUs, Path: "spec"}, Action: action}
}

func TestAReportLastsAsLongAsItsFindings(t *testing.T) {
	scheme := runtime.NewScheme()
	NoError(t, reports.Install(scheme))
	c := fake.NewClientBuilder().WithScheme(scheme).Build()
	subject := &unstructured.Unstructured{Object: Workflow(t, "metadata.namespace: team")}
	afterWriting := func(rulings ...engine.Ruling) []reports.Report {
		NoError(t, writeReport(t.Context(), c, subject, rulings))
		var list reports.ReportList
		NoError(t, c.List(t.Context(), &list))
		return list.Items
	}

	Equal(t, "the reports of a sound object", 0, len(afterWriting()))
	first := afterWriting(rulingOf(finding.Deny))[0]
	Equal(t, "its name", "gantry-workflow-demo", first.Name)
	Equal(t, "its version after the same findings", first.ResourceVersion, afterWriting(rulingOf(finding.Deny))[0].ResourceVersion)
	Equal(t, "its summary after others", reports.ReportSummary{Warn: 1}, afterWriting(rulingOf(finding.Warn))[0].Summary)
	Equal(t, "the reports once it is mended", 0, len(afterWriting()))
}

func TestTheSummaryCountsTheResultsThatAreLeftOut(t *testing.T) {
	excepted := rulingOf(finding.Audit)
	excepted.Exception = "migration"
	var report reports.Report
	fill(&report, &unstructured.Unstructured{}, append(slices.Repeat([]engine.Ruling{rulingOf(finding.Deny)}, maxResults+1), excepted), metav1.Timestamp{})
	Equal(t, "results", maxResults, len(report.Results))
	Equal(t, "the summary", reports.ReportSummary{Fail: maxResults + 1, Skip: 1}, report.Summary)
}

func TestLongNamesGetValidReportNamesThatDiffer(t *testing.T) {
	nameOf := func(end string) string {
		return reportName(&unstructured.Unstructured{Object: Workflow(t, "metadata.name: "+strings.Repeat("a.", 125)+end)})
	}
	Equal(t, "faults of the name", []string(nil), validation.IsDNS1123Subdomain(nameOf("b")))
	Equal(t, "whether two are the same", false, nameOf("b") == nameOf("c"))
}
