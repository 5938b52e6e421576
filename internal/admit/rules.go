package admit

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those about the objects that are created for a workload.
var Rules = rule.Set{
	{
		ID: finding.PreflightDryRun, Default: finding.Deny, WithoutNodes: rule.WarnsIfOverridden,
		Finds: "The API server refuses a dependency, the Job or the TrainJob",
	},
	{
		ID: finding.PreflightTrainJob, Default: finding.Deny, WithoutNodes: rule.Warns,
		Finds: "Trainer would refuse the TrainJob or its runtime, or ignore or misuse a setting",
	},
	{
		ID: finding.PreflightPod, Default: finding.Deny, WithoutNodes: rule.Warns,
		Finds: "Kubernetes would refuse a pod of the run",
	},
	{
		ID: finding.PreflightJobSet, Default: finding.Deny, WithoutNodes: rule.Warns,
		Finds: "JobSet or Kubernetes would refuse the JobSet or one of its Jobs",
	},
	{
		ID: finding.PreflightAdmission, Default: finding.DenyOrdered, WithoutNodes: rule.Warns,
		Finds: "The namespace would refuse the pods: Pod Security, a LimitRange, a policy, a missing account or class",
	},
	{
		ID: finding.PreflightScope, Default: finding.Deny, Guard: true,
		Finds: "A dependency is in another namespace, or of a kind that the controller may not create",
	},
	{
		ID: finding.PreflightRuntimeMissing, Default: finding.DenyOrdered, WithoutNodes: rule.Warns,
		Finds: "The runtime is not in the cluster, nor a dependency",
	},
	{
		ID: finding.PreflightKindMissing, Default: finding.DenyOrdered,
		Finds: "The cluster does not serve a kind that the run needs",
	},
	{
		ID: finding.PreflightReference, Default: finding.Warn,
		Finds: "A claim, claim template, ConfigMap, Secret, key, class or profile that the run names does not exist",
	},
	{
		ID: finding.PreflightRuntimePending, Default: finding.Audit,
		Finds: "The TrainJob was refused only because its runtime is a dependency, created later",
	},
	{
		ID: finding.PreflightUnknownField, Default: finding.Warn,
		Finds: "The API server would drop a field of a dependency",
	},
	{
		ID: finding.PreflightCollision, Default: finding.Warn,
		Finds: "The name of a workflow-scoped dependency is taken",
	},
	{
		ID: finding.WorkloadWaste, Default: finding.Warn,
		Finds: "The pods would start and then waste their GPUs: memory in the wrong unit, or more processes than GPUs",
	},
	{
		ID: finding.PreflightUnverified, Default: finding.Warn,
		Finds: "Something could not be checked: no time, no permission or API server trouble",
	},
}

// askedRules are those that a call which was cut off could have denied by.
var askedRules = []finding.Rule{finding.PreflightDryRun, finding.PreflightPod, finding.PreflightJobSet, finding.PreflightAdmission}
