package queue

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those that [Check] reports.
var Rules = rule.Set{
	{
		ID: finding.FitQuota, Default: finding.DenyOrdered, WithoutNodes: rule.Warns,
		Finds: "The pods need more than a ResourceQuota could ever allow",
	},
	{
		ID: finding.FitQueue, Default: finding.DenyOrdered, WithoutNodes: rule.Warns,
		Finds: "A Kueue or KAI queue is missing, or could never admit the run",
	},
}
