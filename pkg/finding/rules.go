package finding

import "strings"

// Rule is the stable ID of a check.
type Rule string

// The rules. docs/rules.md describes each.
const (
	WorkflowOverride       Rule = "workflow.override"
	WorkflowResolved       Rule = "workflow.resolved"
	WorkflowMixedPlatforms Rule = "workflow.mixed-platforms"
	WorkflowFrozen         Rule = "workflow.frozen"
	RequestLimit           Rule = "request.limit"
	WorkflowMixedGPUs      Rule = "workflow.mixed-gpus"
	WorkflowNoNodes        Rule = "workflow.no-nodes"
	WorkflowNoEffect       Rule = "workflow.no-effect"
	WorkflowDeadCondition  Rule = "workflow.dead-condition"
	WorkflowDroppedItems   Rule = "workflow.dropped-items"
	WorkflowLeftUnresolved Rule = "workflow.left-unresolved"
	WorkflowThresholds     Rule = "workflow.thresholds"
	WorkflowStaleRender    Rule = "workflow.stale-render"

	RunSpec    Rule = "run.spec"
	RunCatalog Rule = "run.catalog"

	PreflightDryRun         Rule = "preflight.dry-run"
	PreflightTrainJob       Rule = "preflight.trainjob"
	PreflightPod            Rule = "preflight.pod"
	WorkloadSpec            Rule = "workload.spec"
	WorkloadWaste           Rule = "workload.waste"
	PreflightJobSet         Rule = "preflight.jobset"
	PreflightAdmission      Rule = "preflight.admission"
	PreflightScope          Rule = "preflight.scope"
	PreflightRuntimeMissing Rule = "preflight.runtime-missing"
	PreflightKindMissing    Rule = "preflight.kind-missing"
	PreflightReference      Rule = "preflight.reference"
	PreflightRuntimePending Rule = "preflight.runtime-pending"
	PreflightUnknownField   Rule = "preflight.unknown-field"
	PreflightCollision      Rule = "preflight.collision"
	PreflightUnverified     Rule = "preflight.unverified"

	FitGPUs      Rule = "fit.gpus"
	FitResources Rule = "fit.resources"
	FitPlacement Rule = "fit.placement"
	FitDevices   Rule = "fit.devices"
	FitQuota     Rule = "fit.quota"
	FitQueue     Rule = "fit.queue"
	FitNUMA      Rule = "fit.numa"
	FitNodeCount Rule = "fit.node-count"
	FitBusy      Rule = "fit.busy"
	FitScheduler Rule = "fit.scheduler"
	FitRollout   Rule = "fit.rollout"

	ImageReference  Rule = "image.reference"
	ImageMutableTag Rule = "image.mutable-tag"
	ImageRegistry   Rule = "image.registry"
	ImageDigest     Rule = "image.digest"
	ImagePull       Rule = "image.pull"
	ImageSignature  Rule = "image.signature"

	CatalogVersion         Rule = "catalog.version"
	CatalogModes           Rule = "catalog.modes"
	CatalogSchema          Rule = "catalog.schema"
	CatalogSchemaDefault   Rule = "catalog.schema-default"
	CatalogSchemaLint      Rule = "catalog.schema-lint"
	CatalogExecution       Rule = "catalog.execution"
	CatalogSecrets         Rule = "catalog.secrets"
	CatalogRBAC            Rule = "catalog.rbac"
	CatalogVersionReuse    Rule = "catalog.version-reuse"
	CatalogBreaksInstances Rule = "catalog.breaks-instances"
	CatalogInUse           Rule = "catalog.in-use"

	InstanceTemplate Rule = "instance.template"
	InstanceMode     Rule = "instance.mode"
	InstanceConfig   Rule = "instance.config"
	InstanceSecrets  Rule = "instance.secrets"
	InstanceRBAC     Rule = "instance.rbac"
)

// Action is what a finding does to a request.
type Action string

// The actions, from the strictest down.
const (
	Deny Action = "deny"
	// DenyOrdered is the default of rules that depend on what else is in the
	// cluster yet. It denies those who can order their objects, and warns
	// GitOps accounts, which cannot, where another object could mend the fault.
	DenyOrdered Action = "deny*"
	// WouldDeny is what a denial becomes where Gantry only observes. No policy names it.
	WouldDeny Action = "would-deny"
	Warn      Action = "warn"
	// Audit shows only in audit annotations, metrics and reports.
	Audit Action = "audit"
	Off   Action = "off"
)

// IsOfFit reports a rule about the room that a workload finds: on nodes, in quotas and in queues.
func (r Rule) IsOfFit() bool { return strings.HasPrefix(string(r), "fit.") }
