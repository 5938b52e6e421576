package fit

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those that this package reports.
var Rules = rule.Set{
	{
		ID: finding.FitGPUs, Default: finding.DenyOrdered,
		Finds: "No target node has as many GPUs as a pod asks for",
	},
	{
		ID: finding.FitNUMA, Default: finding.DenyOrdered,
		Finds: "No NUMA zone of a target node could ever hold a pod",
	},
	{
		ID: finding.FitNodeCount, Default: finding.Warn,
		Finds: "The target has fewer suitable nodes than the job needs",
	},
	{
		ID: finding.FitBusy, Default: finding.Warn,
		Finds: "No NUMA zone has room for a pod at present",
	},
	{
		ID: finding.FitScheduler, Default: finding.Warn,
		Finds: "The NUMA scheduler that a pod names is not available",
	},
}
