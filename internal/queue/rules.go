package queue

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those that [Check] reports.
var Rules = rule.Set{
	{
		ID: finding.FitQuota, Default: finding.DenyOrdered, WithoutNodes: rule.Warns,
		Finds: "The pods, claims or other objects need more than a ResourceQuota could ever allow",
	},
	{
		ID: finding.FitQueue, Default: finding.DenyOrdered, WithoutNodes: rule.Warns,
		Finds: "A Kueue, KAI or Volcano queue is missing, or could never admit the run",
	},
}
