package finding

import "slices"

// Rule is the stable ID of a check.
type Rule string

// The rules. [Rules] describes each.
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
	WorkflowStaleRender    Rule = "workflow.stale-render"

	PreflightDryRun         Rule = "preflight.dry-run"
	PreflightTrainJob       Rule = "preflight.trainjob"
	PreflightPod            Rule = "preflight.pod"
	PreflightScope          Rule = "preflight.scope"
	PreflightRuntimeMissing Rule = "preflight.runtime-missing"
	PreflightKindMissing    Rule = "preflight.kind-missing"
	PreflightReference      Rule = "preflight.reference"
	PreflightRuntimePending Rule = "preflight.runtime-pending"
	PreflightUnknownField   Rule = "preflight.unknown-field"
	PreflightCollision      Rule = "preflight.collision"
	PreflightUnverified     Rule = "preflight.unverified"

	FitGPUs      Rule = "fit.gpus"
	FitNUMA      Rule = "fit.numa"
	FitNodeCount Rule = "fit.node-count"
	FitBusy      Rule = "fit.busy"
	FitScheduler Rule = "fit.scheduler"

	ImageReference  Rule = "image.reference"
	ImageMutableTag Rule = "image.mutable-tag"
	ImageRegistry   Rule = "image.registry"
	ImageDigest     Rule = "image.digest"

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
	// GitOps accounts, which cannot.
	DenyOrdered Action = "deny*"
	Warn        Action = "warn"
	// Audit shows only in audit annotations, metrics and reports.
	Audit Action = "audit"
	Off   Action = "off"
)

// RuleInfo describes a rule.
type RuleInfo struct {
	Rule    Rule
	Default Action
	Finds   string
}

// Rules returns every rule, in the order of the manual.
func Rules() []RuleInfo {
	return slices.Clone(rules)
}

var rules = []RuleInfo{
	{WorkflowOverride, Deny, "An override's condition or patch fails, or a gantry.admission annotation has a bad value"},
	{WorkflowResolved, Deny, "The resolved Workflow has a fault for which the controller would fail it"},
	{WorkflowMixedPlatforms, Deny, "The target nodes span platforms"},
	{WorkflowFrozen, Deny, "An update can only be made by creating the Workflow anew"},
	{RequestLimit, Deny, "The object is past a limit of size, count, depth or CEL cost"},
	{WorkflowMixedGPUs, Warn, "Target nodes are left out, or disagree about their hardware"},
	{WorkflowNoNodes, Warn, "No node matches the target"},
	{WorkflowNoEffect, Warn, "An override changes nothing, or a field would be dropped"},
	{WorkflowDeadCondition, Warn, "A condition can never hold, or is ignored"},
	{WorkflowDroppedItems, Warn, "An override replaces a list and drops named items from it"},
	{WorkflowLeftUnresolved, Warn, "Overrides are left to the controller, or it will apply one differently"},
	{WorkflowStaleRender, Warn, "The Workflow was rendered for other nodes"},
	{PreflightDryRun, Deny, "The API server refuses a dependency, the Job or the TrainJob"},
	{PreflightTrainJob, Deny, "Trainer would refuse the TrainJob or its runtime"},
	{PreflightPod, Deny, "Kubernetes would refuse a pod of the run"},
	{PreflightScope, Deny, "A dependency is in another namespace, or of a kind that the controller may not create"},
	{PreflightRuntimeMissing, DenyOrdered, "The runtime is neither a dependency nor in the cluster"},
	{PreflightKindMissing, DenyOrdered, "The cluster does not serve a kind that the run needs"},
	{PreflightReference, Warn, "A class, profile or topology label that the run names does not exist"},
	{PreflightRuntimePending, Warn, "The TrainJob was refused only because its runtime is a dependency, created later"},
	{PreflightUnknownField, Warn, "The API server would drop a field of a dependency"},
	{PreflightCollision, Warn, "The name of a workflow-scoped dependency is taken"},
	{PreflightUnverified, Warn, "Something could not be checked: no time, no permission or API server trouble"},
	{FitGPUs, DenyOrdered, "No target node has as many GPUs as a pod asks for"},
	{FitNUMA, DenyOrdered, "No NUMA zone of a target node could ever hold a pod"},
	{FitNodeCount, Warn, "The target has fewer suitable nodes than the job needs"},
	{FitBusy, Warn, "No NUMA zone has room for a pod at present"},
	{FitScheduler, Warn, "The NUMA scheduler that a pod names is not available"},
	{ImageReference, Deny, "An image is missing or malformed"},
	{ImageMutableTag, Warn, "An image has the tag latest, or none"},
	{ImageRegistry, Off, "An image is outside the policy's registries"},
	{ImageDigest, Off, "An image is not pinned by digest"},
	{CatalogVersion, Deny, "A template's version is not SemVer"},
	{CatalogModes, Deny, "A template's modes are missing, unknown, repeated or impossible"},
	{CatalogSchema, Deny, "A schema does not compile, leaves its document, loops or is past a limit"},
	{CatalogSchemaDefault, Deny, "A default breaks its own schema"},
	{CatalogSchemaLint, Warn, "A schema does not mean what it seems to, or bobrapet cannot compile it"},
	{CatalogExecution, Deny, "A quantity, duration, port, probe or delivery policy of a template is invalid"},
	{CatalogSecrets, Deny, "A secret entry of a template could not be mounted"},
	{CatalogRBAC, Deny, "A template asks for wildcards, escalate, bind or impersonate"},
	{CatalogVersionReuse, Warn, "An update lowers the version, or changes content under the same one"},
	{CatalogBreaksInstances, DenyOrdered, "Live instances would fail against the updated template"},
	{CatalogInUse, DenyOrdered, "A template is deleted while instances use it"},
	{InstanceTemplate, DenyOrdered, "The template does not exist, is being deleted, or has another version than the pin"},
	{InstanceMode, Deny, "The template does not support the instance's mode"},
	{InstanceConfig, Deny, "The instance's with breaks the template's configSchema"},
	{InstanceSecrets, Deny, "A required secret is missing, or a secret is not declared"},
	{InstanceRBAC, Deny, "An Engram or an Impulse asks for wildcards, escalate, bind or impersonate"},
}
