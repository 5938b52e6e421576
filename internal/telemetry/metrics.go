// Package telemetry is what Gantry reports of itself: its metrics, its traces and its version.
// Every label of a metric takes its values from a fixed set, the policy or [NamespaceLabel], so its series are bounded.
package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

var register = promauto.With(ctrlmetrics.Registry)

// The metrics. Their names are part of the public interface.
var (
	Decisions = register.NewCounterVec(prometheus.CounterOpts{
		Name: "gantry_decisions_total",
		Help: "Admission reviews by webhook, kind and decision: allowed, denied or error.",
	}, []string{"webhook", "kind", "decision"})

	Findings = register.NewCounterVec(prometheus.CounterOpts{
		Name: "gantry_findings_total",
		Help: "Findings at admission by rule and action.",
	}, []string{"rule", "action"})

	// The label is not "namespace", which Prometheus gives the scraped pod's.
	Refusals = register.NewCounterVec(prometheus.CounterOpts{
		Name: "gantry_refusals_total",
		Help: "Applies that were refused, or would have been, by the object's namespace, rule and action: deny or would-deny.",
	}, []string{"object_namespace", "rule", "action"})

	AuditRefusals = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "gantry_audit_refusals",
		Help: "Stored objects that would be refused today, by their namespace and rule, on the replica that runs the audit.",
	}, []string{"object_namespace", "rule"})

	ReviewSeconds = register.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "gantry_review_duration_seconds",
		Help:    "Time taken to answer an admission review, by webhook.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10},
	}, []string{"webhook"})

	DryRuns = register.NewCounterVec(prometheus.CounterOpts{
		Name: "gantry_dry_runs_total",
		Help: "Pre-flight dry-runs by source: called on the API server, or shared from an identical one.",
	}, []string{"source"})

	AuditFindings = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "gantry_audit_findings",
		Help: "Findings in stored objects by rule and action, on the replica that runs the audit.",
	}, []string{"rule", "action"})

	SettledFindings = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "gantry_settled_findings",
		Help: "Faults that a GitOps sync was spared, and that are still there after it has settled, by rule.",
	}, []string{"rule"})

	CertificateExpiry = register.NewGauge(prometheus.GaugeOpts{
		Name: "gantry_certificate_expiry_timestamp_seconds",
		Help: "When the certificate that is being served expires, in seconds since 1970.",
	})

	ExceptionExpiry = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "gantry_exception_expiry_timestamp_seconds",
		Help: "When an exception of the policy lapses, in seconds since 1970, by its index, objects and rules.",
	}, []string{"index", "objects", "rules"})

	NodeWatchUp = register.NewGauge(prometheus.GaugeOpts{
		Name: "gantry_node_watch_up",
		Help: "1 if the last attempt to watch the nodes worked, 0 if the cached nodes are growing old.",
	})

	WatchVersion = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "gantry_watch_resource_version",
		Help: "The highest resource version that a watch has brought, by kind. An object with a higher one is not in the cache yet.",
	}, []string{"kind"})

	PolicyValid = register.NewGauge(prometheus.GaugeOpts{
		Name: "gantry_policy_valid",
		Help: "1 if the policy file was last read without error, 0 if an older policy is in force.",
	})
)
