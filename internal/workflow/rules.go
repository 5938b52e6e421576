package workflow

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those about a Workflow itself. pkg/resolve and pkg/fleet report most of them.
var Rules = rule.Set{
	{
		ID: finding.WorkflowOverride, Default: finding.Deny,
		Finds: "An override's condition or patch fails, or a gantry.admission annotation has a bad value",
	},
	{
		ID: finding.WorkflowResolved, Default: finding.Deny, WithoutNodes: rule.Warns, FailsDryRun: true,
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
	{
		ID: finding.WorkflowStaleRender, Default: finding.Warn,
		Finds: "The Workflow was rendered for other nodes",
	},
	{
		ID: finding.WorkflowThresholds, Default: finding.Warn,
		Finds: "A threshold has a key that the controller does not know, or a metric that nothing measures",
	},
	{
		ID: finding.WorkflowFrozen, Default: finding.Deny,
		Finds: "An update can only be made by creating the Workflow anew",
	},
}
