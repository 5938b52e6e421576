package rule

// These are spelled as pkg/finding's actions, which this package cannot import.
const (
	deny        = "deny"
	denyOrdered = "deny*"
	warn        = "warn"
	off         = "off"
)

// Builtin are Gantry's own rules, in the order of the manual.
var Builtin = Set{
	{
		ID: "workflow.override", Default: deny, SpeaksFor: []string{"workflow.overrides"},
		Finds: "An override's condition or patch fails, or a gantry.admission annotation has a bad value",
	},
	{
		ID: "workflow.resolved", Default: deny, SpeaksFor: []string{"workflow.*"}, WithoutNodes: Warns, FailsDryRun: true,
		Finds: "The resolved Workflow has a fault for which the controller would fail it",
	},
	{
		ID: "workflow.mixed-platforms", Default: deny,
		Finds: "The target nodes span platforms",
	},
	{
		ID: "workflow.frozen", Default: deny,
		Finds: "An update can only be made by creating the Workflow anew",
	},
	{
		ID: "request.limit", Default: deny, Limit: true,
		Finds: "The object is past a limit of size, count, depth or CEL cost",
	},
	{
		ID: "workflow.mixed-gpus", Default: warn,
		Finds: "Target nodes are left out, or disagree about their hardware",
	},
	{
		ID: "workflow.no-nodes", Default: warn,
		Finds: "No node matches the target",
	},
	{
		ID: "workflow.no-effect", Default: warn,
		Finds: "An override changes nothing, or a field would be dropped",
	},
	{
		ID: "workflow.dead-condition", Default: warn,
		Finds: "A condition can never hold, or is ignored",
	},
	{
		ID: "workflow.dropped-items", Default: warn,
		Finds: "An override replaces a list and drops named items from it",
	},
	{
		ID: "workflow.left-unresolved", Default: warn,
		Finds: "Overrides are left to the controller, or it will apply one differently",
	},
	{
		ID: "workflow.stale-render", Default: warn,
		Finds: "The Workflow was rendered for other nodes",
	},

	{
		ID: "preflight.dry-run", Default: deny, WithoutNodes: WarnsIfOverridden,
		Finds: "The API server refuses a dependency, the Job or the TrainJob",
	},
	{
		ID: "preflight.trainjob", Default: deny, WithoutNodes: Warns,
		Finds: "Trainer would refuse the TrainJob or its runtime",
	},
	{
		ID: "preflight.pod", Default: deny, WithoutNodes: Warns,
		Finds: "Kubernetes would refuse a pod of the run",
	},
	{
		ID: "preflight.scope", Default: deny, Guard: true,
		Finds: "A dependency is in another namespace, or of a kind that the controller may not create",
	},
	{
		ID: "preflight.runtime-missing", Default: denyOrdered, WithoutNodes: Warns,
		Finds: "The runtime is neither a dependency nor in the cluster",
	},
	{
		ID: "preflight.kind-missing", Default: denyOrdered,
		Finds: "The cluster does not serve a kind that the run needs",
	},
	{
		ID: "preflight.reference", Default: warn,
		Finds: "A class, profile or topology label that the run names does not exist",
	},
	{
		ID: "preflight.runtime-pending", Default: warn,
		Finds: "The TrainJob was refused only because its runtime is a dependency, created later",
	},
	{
		ID: "preflight.unknown-field", Default: warn,
		Finds: "The API server would drop a field of a dependency",
	},
	{
		ID: "preflight.collision", Default: warn,
		Finds: "The name of a workflow-scoped dependency is taken",
	},
	{
		ID: "preflight.unverified", Default: warn,
		Finds: "Something could not be checked: no time, no permission or API server trouble",
	},

	{
		ID: "fit.gpus", Default: denyOrdered,
		Finds: "No target node has as many GPUs as a pod asks for",
	},
	{
		ID: "fit.numa", Default: denyOrdered,
		Finds: "No NUMA zone of a target node could ever hold a pod",
	},
	{
		ID: "fit.node-count", Default: warn,
		Finds: "The target has fewer suitable nodes than the job needs",
	},
	{
		ID: "fit.busy", Default: warn,
		Finds: "No NUMA zone has room for a pod at present",
	},
	{
		ID: "fit.scheduler", Default: warn,
		Finds: "The NUMA scheduler that a pod names is not available",
	},

	{
		ID: "image.reference", Default: deny, Guard: true, SpeaksFor: []string{"template.image"}, FailsDryRun: true,
		Finds: "An image is missing or malformed",
	},
	{
		ID: "image.mutable-tag", Default: warn, Guard: true,
		Finds: "An image has the tag latest, or none",
	},
	{
		ID: "image.registry", Default: off, Guard: true,
		Finds: "An image is outside the policy's registries",
	},
	{
		ID: "image.digest", Default: off, Guard: true,
		Finds: "An image is not pinned by digest",
	},

	{
		ID: "catalog.version", Default: deny, SpeaksFor: []string{"template.version"},
		Finds: "A template's version is not SemVer",
	},
	{
		ID: "catalog.modes", Default: deny, SpeaksFor: []string{"template.supportedModes"},
		Finds: "A template's modes are missing, unknown, repeated or impossible",
	},
	{
		ID: "catalog.schema", Default: deny,
		Finds: "A schema does not compile, leaves its document, loops or is past a limit",
	},
	{
		ID: "catalog.schema-default", Default: deny,
		Finds: "A default breaks its own schema",
	},
	{
		ID: "catalog.schema-lint", Default: warn,
		Finds: "A schema does not mean what it seems to, or bobrapet cannot compile it",
	},
	{
		ID: "catalog.execution", Default: deny, SpeaksFor: []string{"template.*"},
		Finds: "A quantity, duration, port, probe or delivery policy of a template is invalid",
	},
	{
		ID: "catalog.secrets", Default: deny, SpeaksFor: []string{"template.secretSchema"},
		Finds: "A secret entry of a template could not be mounted",
	},
	{
		ID: "catalog.rbac", Default: deny, Guard: true,
		Finds: "A template asks for wildcards, escalate, bind or impersonate",
	},
	{
		ID: "catalog.version-reuse", Default: warn,
		Finds: "An update lowers the version, or changes content under the same one",
	},
	{
		ID: "catalog.breaks-instances", Default: denyOrdered,
		Finds: "Live instances would fail against the updated template",
	},
	{
		ID: "catalog.in-use", Default: denyOrdered,
		Finds: "A template is deleted while instances use it",
	},

	{
		ID: "instance.template", Default: denyOrdered, SpeaksFor: []string{"instance.templateRef"},
		Finds: "The template does not exist, is being deleted, or has another version than the pin",
	},
	{
		ID: "instance.mode", Default: deny, SpeaksFor: []string{"instance.mode", "instance.workload"},
		Finds: "The template does not support the instance's mode",
	},
	{
		ID: "instance.config", Default: deny, SpeaksFor: []string{"instance.*"},
		Finds: "The instance's with breaks the template's configSchema",
	},
	{
		ID: "instance.secrets", Default: deny, SpeaksFor: []string{"instance.secrets"},
		Finds: "A required secret is missing, or a secret is not declared",
	},
	{
		ID: "instance.rbac", Default: deny, Guard: true,
		Finds: "An Engram or an Impulse asks for wildcards, escalate, bind or impersonate",
	},
}
