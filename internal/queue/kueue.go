package queue

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kueue holds a run back until its queue admits it, and says why only in an object of its own.

func kueueKind(kind string) schema.GroupKind { return schema.GroupKind{Group: kueueGroup, Kind: kind} }

var localQueueKind = kueueKind("LocalQueue")

// Kueue's names for its integrations of the kinds that others are made of.
const (
	OfJobs    = "batch/job"
	OfJobSets = "jobset.x-k8s.io/jobset"
)

// defaultQueue takes the workloads that name none, in a namespace that has it.
const defaultQueue = "default"

// awaitKueue returns what Kueue does with the workload, and reports what keeps that in its queue.
func (c *checker) awaitKueue() workload.Turn {
	var local LocalQueue
	localErr := cluster.GetInto(c.ctx, c.cluster, localQueueKind, c.Namespace, cmp.Or(c.Queue.Name, defaultQueue), &local)
	if localErr != nil && !apierrors.IsNotFound(localErr) {
		return c.inUnknownQueue(localErr)
	}
	config, isUnreadable := c.readConfig()
	if config != nil {
		var isManaged bool
		isManaged, isUnreadable = c.isManagedBy(config)
		if !isManaged {
			c.checkNeverResumed(config)
			return workload.Unqueued(c.Workload)
		}
	}

	var turn workload.Turn
	if localErr == nil {
		turn = c.inQueue(&local, config)
	} else {
		turn = c.inNoQueue(config)
	}
	// Whether Kueue takes the workload matters only if something would be denied for it.
	mayDeny := slices.ContainsFunc(c.Findings, workload.StopsObject) || narrowsNodes(turn)
	if mayDeny && (isUnreadable || config == nil && c.isKueueRunning() && (c.Queue.IsUnproven || !c.suspendsJobs())) {
		c.doubtAll("unless Kueue is set up to leave this run alone")
		turn.HasUnknownChoices = true
	}
	return turn
}

func narrowsNodes(turn workload.Turn) bool {
	return slices.ContainsFunc(turn.Choices[0], func(pods workload.QueuedPodSet) bool {
		return len(pods.Flavor.NodeLabels) > 0 || pods.Flavor.Topology != nil
	})
}

func (c *checker) inQueue(local *LocalQueue, config *kueueConfig) workload.Turn {
	var ofRelease []finding.Finding
	calls := cluster.NewCalls(c.cluster)
	calls.Go(func() { ofRelease = c.checkRelease() })
	turn := c.inAnyQueue()
	queue, err := c.readClusterQueue(local)
	turn.MayRunElsewhere = workload.IsUnreadable(err)
	if queue != nil {
		turn = c.assignFlavors(queue, config)
	}
	calls.Wait()
	c.Add(ofRelease...)
	return turn
}

// inAnyQueue is the turn of a workload whose queue may add anything.
func (c *checker) inAnyQueue() workload.Turn {
	turn := workload.Unqueued(c.Workload)
	turn.HasUnknownChoices = true
	return turn
}

func (c *checker) inUnknownQueue(err error) workload.Turn {
	if c.Queue.Name == "" {
		c.checkSuspended()
	} else {
		c.Add(workload.Unanswered("LocalQueue/"+c.Queue.Name, c.Queue.Path, err)...)
	}
	turn := workload.Unqueued(c.Workload)
	turn.HasUnknownChoices = c.Queue.Name != "" || workload.IsUnreadable(err)
	turn.MayRunElsewhere = c.Queue.Name != "" && workload.IsUnreadable(err)
	return turn
}

// inNoQueue is for a namespace that lacks the LocalQueue.
func (c *checker) inNoQueue(config *kueueConfig) workload.Turn {
	switch {
	case c.Queue.Name != "":
		c.refuseQueue("the namespace %s has no LocalQueue %s, so Kueue never admits the run; %s",
			finding.Quote(c.Namespace), finding.Quote(c.Queue.Name), c.otherQueues())
		return c.inAnyQueue()
	case config != nil && config.ManageJobsWithoutQueueName:
		c.refuseQueue("is not set, and Kueue is set up to hold every run that names no queue; %s", c.otherQueues())
		return c.inAnyQueue()
	}
	c.checkSuspended()
	return workload.Unqueued(c.Workload)
}

// otherQueues is the fix for a queue that is missing.
func (c *checker) otherQueues() string {
	others, _ := c.cluster.List(c.ctx, localQueueKind, c.Namespace) // the hint can do without
	names := untyped.Names(others)
	if len(names) == 0 {
		return "have a LocalQueue created there"
	}
	return finding.Hint(c.Queue.Name, names, "use one that it has: "+finding.List(names))
}

func (c *checker) checkSuspended() {
	if c.Queue.SuspendPath != nil {
		c.Add(finding.New(finding.FitBusy, c.Queue.SuspendPath, "is true and the run is in no queue, so it waits until someone resumes it; remove it").AsNotNow())
	}
}

func (c *checker) refuseQueue(format string, args ...any) {
	c.Add(finding.New(finding.FitQueue, c.Queue.Path, format, args...))
}

func (c *checker) waitInQueue(format string, args ...any) {
	c.Add(finding.New(finding.FitBusy, c.Queue.Path, format, args...).AsNotNow())
}

// doubtAll makes every fault so far a warning.
func (c *checker) doubtAll(note string) {
	for i, f := range c.Findings {
		if f.Certainty == finding.Never {
			c.Findings[i] = f.WithNote("%s", note).AsUnknown()
		}
	}
}
