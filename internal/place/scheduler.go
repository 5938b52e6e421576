package place

// A pod that names a scheduler which is not running stays Pending, with no event.

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// wellKnown has for each scheduler a kind that it cannot run without. No API lists
// schedulers, and any other name may be a profile of kube-scheduler.
var wellKnown = map[string]schema.GroupKind{
	"kai-scheduler":               workload.KAIQueueKind,
	"runai-scheduler":             workload.KAIQueueKind,
	"volcano":                     {Group: "scheduling.volcano.sh", Kind: "PodGroup"},
	"scheduler-plugins-scheduler": {Group: "scheduling.x-k8s.io", Kind: "PodGroup"},
}

func (c *checker) checkSchedulers(numa hardware.NUMA) {
	for _, pods := range c.PodSets {
		name := pods.Spec.SchedulerName
		if kind, isWellKnown := wellKnown[name]; isWellKnown {
			c.checkInstalled(pods, kind)
		}
		if numa.Scheduler == nil && numa.Scheduler.Schedules(name) {
			c.Add(finding.NotChecked("whether the NUMA scheduler is available"))
		}
		c.Add(checkNUMAScheduler(numa.Scheduler, pods)...)
	}
}

func (c *checker) checkInstalled(pods *workload.PodSet, neededKind schema.GroupKind) {
	switch lacks, isKnown := cluster.LacksKind(c.ctx, c.cluster, neededKind); {
	case !isKnown:
		c.Add(finding.NotChecked("whether the pods' scheduler is installed"))
	case lacks:
		c.Add(finding.New(finding.FitScheduler, pods.Locate.Path("spec.schedulerName"),
			"the scheduler %s is not installed (the cluster does not serve %s), so the pods would stay Pending; install it, or remove the name",
			finding.Quote(pods.Spec.SchedulerName), neededKind))
	}
}

func checkNUMAScheduler(s *hardware.NUMAScheduler, pods *workload.PodSet) []finding.Finding {
	name := pods.Spec.SchedulerName
	switch {
	case s == nil:
	case name == s.Name && s.Problem != "":
		return []finding.Finding{finding.New(finding.FitScheduler, pods.Locate.Path("spec.schedulerName"),
			"the NUMA scheduler %s is not available (%s), so the pods would stay Pending; see `kubectl describe numaresourcesscheduler`",
			finding.Quote(name), s.Problem).AsNotNow()}
	case name == hardware.DefaultNUMASchedulerName && name != s.Name:
		return []finding.Finding{finding.New(finding.FitScheduler, pods.Locate.Path("spec.schedulerName"), "the NUMA scheduler of this cluster is named %s; use that name", finding.Quote(s.Name))}
	}
	return nil
}
