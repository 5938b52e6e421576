package place

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those that [Check] reports.
var Rules = rule.Set{
	{
		ID: finding.FitGPUs, Default: finding.DenyOrdered,
		Finds: "The nodes do not have as many whole GPUs as the pods ask for",
	},
	{
		ID: finding.FitResources, Default: finding.DenyOrdered,
		Finds: "The pods need more CPU, memory, storage, huge pages or of an extended resource than the nodes have",
	},
	{
		ID: finding.FitPlacement, Default: finding.DenyOrdered,
		Finds: "A taint, selector, affinity, topology label, host port or ReadWriteOnce claim keeps the pods off the nodes",
	},
	{
		ID: finding.FitDevices, Default: finding.DenyOrdered,
		Finds: "The nodes' devices cannot meet the pods' DRA claims",
	},
	{
		ID: finding.FitNUMA, Default: finding.DenyOrdered,
		Finds: "No NUMA zone of a target node could ever hold a pod",
	},
	{
		ID: finding.FitNodeCount, Default: finding.Warn,
		Finds: "The target has fewer suitable nodes than the job needs, or the controller leaves some out",
	},
	{
		ID: finding.FitBusy, Default: finding.Warn,
		Finds: "The run cannot start now: resources, ports or quota are in use, or a node is down",
	},
	{
		ID: finding.FitScheduler, Default: finding.Warn,
		Finds: "The scheduler that a pod names is not available",
	},
}
