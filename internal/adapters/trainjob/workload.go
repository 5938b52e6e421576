package trainjob

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Expand returns the workload of a TrainJob wherever it is written, and the faults that need no dry-run to be sure of.
func Expand(ctx context.Context, from cluster.Reader, written Written) (*workload.Workload, []finding.Finding) {
	return newRun(written, findRuntime(ctx, from, written)).expand(ctx, from)
}

// expand adds what Trainer knows to the workload of the JobSet.
func (r *Run) expand(ctx context.Context, from cluster.Reader) (*workload.Workload, []finding.Finding) {
	w := r.ofJobSet
	w.Path, w.Sizes = r.Path, []workload.Size{{Path: r.Path.Child("trainer", "numNodes")}}
	w.Labels, w.LabelsPath = r.Labels, r.LabelsPath
	w.Gap = r.gap()
	w.RunsElsewhere = r.runsElsewhere()
	w.Queue, w.KAIQueue, w.VolcanoQueue = r.kueueQueue(), r.kaiQueue(), r.volcanoQueue()
	w.Placement = workload.Placement{Path: r.Path, LauncherTakesNode: r.launcherIsNode()}
	w.WrittenNames = r.WrittenNames
	w.Sources = []map[string]any{r.Spec, r.Runtime.Object}
	w.Dependencies, w.Parents = r.dryRuns(from)
	w.ChildSources = []*field.Path{r.Path}
	if r.Runtime.Path != nil {
		w.ChildSources = append(w.ChildSources, r.Runtime.Path)
	}
	if r.policy().MPI != nil {
		w.Generated = append(w.Generated,
			workload.Name{Kind: "Secret", Name: r.Name + "-" + sshVolume}, workload.Name{Kind: "ConfigMap", Name: r.Name + "-" + hostfileVolume})
	}
	if r.Unreadable != nil {
		return w, nil
	}

	w.Children[0].Creators = controllers
	for i, pod := range r.Pods {
		pod.describe(w.PodSets[i])
		if pod.Trains {
			w.Nodes = int64(ptr.Deref(r.settings().NumNodes, 0))
			w.Sizes[0] = r.sizeOf(w.PodSets[i])
			if given := r.settings().NumProcPerNode; given != nil && r.policy().Torch != nil {
				w.PodSets[i].Processes = workload.Processes{Count: int64(*given), Path: r.Path.Child("trainer", "numProcPerNode")}
			}
		}
	}
	return w, r.checkPodGroup(ctx, from)
}

// sizeOf takes the pods that train. A launcher that is a node counts, and has a worker beside it even at numNodes: 1.
func (r *Run) sizeOf(trainers *workload.PodSet) workload.Size {
	launchers := 0
	if r.launcherIsNode() {
		launchers = 1
	}
	size := workload.Gang(r.Path.Child("trainer", "numNodes"), "numNodes", trainers.Parallelism+launchers, trainers)
	size.Smallest = 1 + launchers
	return size
}

func (p *Pod) describe(pods *workload.PodSet) {
	pods.IsMain = p.Trains
	pods.MainContainer = node
	pods.RunsToCompletionFirst = pods.RunsToCompletionFirst || p.isInitializer()
	// Kueue sets tolerations through a runtime patch, and so replaces those of the template.
	// JobSet merges the two in the Jobs that exist by then, but not in those that follow.
	pods.QueueReplacesTolerations = pods.StartsLater
	pods.DoubtfulRequests = p.MergedOnly
	pods.Doubt = "Trainer 2.2 drops this request for resourcesPerNode, and 2.3 keeps it"
}

// gap says why the pods have only the trainer's own settings, or are missing.
func (r *Run) gap() finding.Gap {
	switch why := answer.Unanswered(r.Runtime.Err); {
	case r.Unreadable != nil:
		return finding.Gap{Cause: finding.Unanswered, Why: "its pods cannot be predicted: " + r.Unreadable.Error()}
	case r.Runtime.Object != nil:
		return finding.Gap{}
	case why != "":
		return finding.Gap{Cause: finding.Unanswered, Why: r.Runtime.name() + " could not be read: " + why}
	case errors.Is(r.Runtime.Err, answer.ErrNotChecked):
		return finding.Gap{Cause: finding.NotAsked, Why: "it needs " + r.Runtime.name()}
	}
	return finding.Gap{Cause: finding.Absent, Why: r.Runtime.name() + " does not exist"}
}

// checkPodGroup reports a runtime for which Trainer makes a PodGroup of a kind that is not served.
func (r *Run) checkPodGroup(ctx context.Context, from cluster.Reader) []finding.Finding {
	kind := schema.GroupKind{Group: "scheduling.volcano.sh", Kind: "PodGroup"}
	switch {
	case r.runsElsewhere():
		return nil
	case r.podGroup("volcano"):
	case r.podGroup("coscheduling"):
		kind.Group = "scheduling.x-k8s.io"
	default:
		return nil
	}
	switch lacks, isKnown := cluster.LacksKind(ctx, from, kind); {
	case !isKnown:
		return []finding.Finding{finding.NotChecked("whether the pods' scheduler is installed")}
	case lacks:
		return []finding.Finding{finding.New(finding.FitScheduler, r.inRuntime(field.NewPath("spec", "podGroupPolicy")),
			"needs a %s, which the cluster does not serve, so Trainer creates nothing; install that scheduler, or remove the policy", kind)}
	}
	if i := slices.IndexFunc(r.ofJobSet.PodSets, func(pods *workload.PodSet) bool { return pods.StartsLater }); i >= 0 {
		return []finding.Finding{finding.New(finding.FitScheduler, r.inRuntime(field.NewPath("spec", "podGroupPolicy")),
			"makes one gang of all pods, but those of %s are created only after others have started, so the gang never fills; remove the policy, or the job's dependsOn",
			r.ofJobSet.PodSets[i]).AsUnknown()}
	}
	return nil
}
