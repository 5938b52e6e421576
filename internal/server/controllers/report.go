package controllers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"time"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	reporter   = "gantry"
	maxResults = 100
)

var (
	reportKind        = reports.SchemeGroupVersion.WithKind("Report")
	clusterReportKind = reports.SchemeGroupVersion.WithKind("ClusterReport")
)

// writeReport keeps one report for a subject that has findings, and none for one that has none.
func writeReport(ctx context.Context, c client.Client, subject *unstructured.Unstructured, rulings []engine.Ruling) error {
	// The two kinds have the same fields, so one value serves as either.
	report := &reports.Report{ObjectMeta: metav1.ObjectMeta{Namespace: subject.GetNamespace(), Name: reportName(subject)}}
	object := client.Object(report)
	if report.Namespace == "" {
		object = (*reports.ClusterReport)(report)
	}
	if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); client.IgnoreNotFound(err) != nil {
		return err
	}
	exists, before := report.ResourceVersion != "", report.DeepCopy()
	if len(rulings) == 0 {
		if exists {
			return c.Delete(ctx, object)
		}
		return nil
	}

	stamp := metav1.Timestamp{}
	if len(before.Results) > 0 {
		stamp = before.Results[0].Timestamp
	}
	fill(report, subject, rulings, stamp)
	if reflect.DeepEqual(before, report) {
		return nil
	}
	fill(report, subject, rulings, metav1.Timestamp{Seconds: time.Now().Unix()})
	if exists {
		return c.Update(ctx, object)
	}
	return c.Create(ctx, object)
}

func fill(report *reports.Report, subject *unstructured.Unstructured, rulings []engine.Ruling, stamp metav1.Timestamp) {
	metav1.SetMetaDataLabel(&report.ObjectMeta, "app.kubernetes.io/managed-by", reporter)
	report.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: subject.GetAPIVersion(), Kind: subject.GetKind(), Name: subject.GetName(), UID: subject.GetUID(),
	}}
	report.Scope = &corev1.ObjectReference{
		APIVersion: subject.GetAPIVersion(), Kind: subject.GetKind(), Namespace: subject.GetNamespace(), Name: subject.GetName(),
		UID: subject.GetUID(),
	}
	report.Source = reporter
	report.Summary = reports.ReportSummary{}
	report.Results = nil
	for _, ruling := range rulings {
		category, _, _ := strings.Cut(string(ruling.Rule), ".")
		result := reports.ReportResult{
			Source: reporter, Policy: reporter, Rule: string(ruling.Rule), Category: category, Description: ruling.String(), Timestamp: stamp, Scored: true,
			Properties: map[string]string{"path": ruling.Path, "action": string(ruling.Action)},
		}
		switch {
		case ruling.Exception != "":
			result.Result = "skip"
			result.Severity = "info"
			result.Properties["exception"] = ruling.Exception
			report.Summary.Skip++
		case ruling.Action == finding.Deny:
			result.Result, result.Severity = "fail", "high"
			report.Summary.Fail++
		default:
			result.Result, result.Severity = "warn", "low"
			report.Summary.Warn++
		}
		if len(report.Results) < maxResults {
			report.Results = append(report.Results, result)
		}
	}
}

func reportName(subject *unstructured.Unstructured) string {
	name := reporter + "-" + strings.ToLower(subject.GetKind()) + "-" + subject.GetName()
	if len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:200], "-."), digest[:8])
}
