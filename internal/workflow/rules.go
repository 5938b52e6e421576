package workflow

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// resolveRules are reported by pkg/resolve and pkg/fleet.
var resolveRules = rule.Set{
	{
		ID: finding.WorkflowOverride, Default: finding.Deny, SpeaksFor: []string{"workflow.overrides"},
		Finds: "An override's condition or patch fails, or a gantry.admission annotation has a bad value",
	},
	{
		ID: finding.WorkflowResolved, Default: finding.Deny, SpeaksFor: []string{"workflow.*"}, WithoutNodes: rule.Warns, FailsDryRun: true,
		Finds: "The resolved Workflow has a fault for which the controller would fail it",
	},
	{
		ID: finding.WorkflowMixedPlatforms, Default: finding.Deny,
		Finds: "The target nodes span platforms",
	},
	{
		ID: finding.WorkflowMixedGPUs, Default: finding.Warn,
		Finds: "Target nodes are left out, or disagree about their hardware",
	},
	{
		ID: finding.WorkflowNoNodes, Default: finding.Warn,
		Finds: "No node matches the target",
	},
	{
		ID: finding.WorkflowNoEffect, Default: finding.Warn,
		Finds: "An override changes nothing, or a field would be dropped",
	},
	{
		ID: finding.WorkflowDeadCondition, Default: finding.Warn,
		Finds: "A condition can never hold, or is ignored",
	},
	{
		ID: finding.WorkflowDroppedItems, Default: finding.Warn,
		Finds: "An override replaces a list and drops named items from it",
	},
	{
		ID: finding.WorkflowLeftUnresolved, Default: finding.Warn,
		Finds: "Overrides are left to the controller, or it will apply one differently",
	},
}
