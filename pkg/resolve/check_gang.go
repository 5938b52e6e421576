package resolve

// A gang scheduler places the pods of a run together only if every one of them
// names it and its queue. The controller checks that and repairs none of it.

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	trainerGroup = "trainer.kubeflow.org"
	kindRuntime  = "TrainingRuntime"
)

type gang struct{ scheduler, queue, label string }

func gangOf(spec map[string]any) (gang, bool) {
	settings := at[map[string]any](spec, "gangScheduler")
	g := gang{scheduler: at[string](settings, "schedulerName")}
	g.label, g.queue = nvcre.GangScheduler{Queue: at[string](settings, "queue"), QueueLabelKey: at[string](settings, "queueLabelKey")}.QueueLabel()
	return g, g.scheduler != ""
}

// withQueueLabel is the one change to a spec that no override asks for.
func withQueueLabel(spec map[string]any) map[string]any {
	g, ok := gangOf(spec)
	if !ok || workloadLabels(spec)[g.label] != nil || g.checkSettings() != nil {
		return spec
	}
	return with(spec, g.queue, "jobTemplate", "spec", "workloadMetadata", "labels", g.label)
}

func (g gang) checkSettings() []finding.Finding {
	path := specPath.Child("gangScheduler")
	return slices.Concat(checkLabelKey(g.label, path.Child("queueLabelKey")), checkLabelValue(g.queue, path.Child("queue")))
}

func checkGang(spec map[string]any) []finding.Finding {
	g, ok := gangOf(spec)
	trainJob := nvcre.TrainJobOf(spec)
	if !ok || trainJob == nil {
		return nil
	}
	if found := g.checkSettings(); found != nil {
		return found
	}
	found := g.checkQueue(workloadLabels(spec)[g.label], workloadLabelsPath)

	ref := at[map[string]any](trainJob, "runtimeRef")
	refPath := trainJobPath.Child("runtimeRef")
	if group, set := ref["apiGroup"]; set && group != trainerGroup || ref["kind"] != kindRuntime {
		return append(found, unresolvable(refPath, "gangScheduler needs a runtime among the dependencies; set kind: %s and apiGroup: %s",
			kindRuntime, trainerGroup)...)
	}
	dependencies := at[[]any](spec, "dependencies")
	i := slices.IndexFunc(dependencies, func(dependency any) bool {
		id := identityOf(dependency)
		return id.kind == kindRuntime && id.name == at[string](ref, "name") && strings.HasPrefix(id.apiVersion, trainerGroup+"/")
	})
	if i < 0 {
		return append(found, unresolvable(refPath.Child("name"), "gangScheduler needs the %s %s among the dependencies; add it",
			kindRuntime, finding.Quote(at[string](ref, "name")))...)
	}
	runtime, _ := dependencies[i].(map[string]any)
	jobsPath := dependenciesPath.Index(i).Child("spec", "template", "spec", "replicatedJobs")
	jobs := at[[]any](runtime, "spec", "template", "spec", "replicatedJobs")
	if jobs == nil {
		return append(found, unresolvable(jobsPath, "must be a list of the jobs that gangScheduler is to place")...)
	}
	if past := pastLimit(jobsPath, "replicated jobs", len(jobs), maxReplicatedJobs, "give one job several replicas"); past != nil {
		return past
	}
	for j, item := range jobs {
		job, _ := item.(map[string]any)
		found = append(found, g.checkJob(job, trainJob, jobsPath.Index(j))...)
	}
	return found
}

func (g gang) checkJob(job, trainJob map[string]any, path *field.Path) []finding.Finding {
	podPath := path.Child("template", "spec", "template")
	if at[map[string]any](job, "template", "spec", "template") == nil {
		return unresolvable(podPath, "is missing; gangScheduler needs a pod template in every replicated job")
	}
	found := slices.Concat(
		g.checkJobQueue(job, trainJob, path, "template", "metadata", "labels"),
		g.checkJobQueue(job, trainJob, path, "template", "spec", "template", "metadata", "labels"),
	)
	if scheduler := at[string](job, "template", "spec", "template", "spec", "schedulerName"); scheduler != g.scheduler {
		found = append(found, unresolvable(podPath.Child("spec", "schedulerName"), "is %s; set it to gangScheduler's %s",
			finding.Quote(scheduler), finding.Quote(g.scheduler))...)
	}
	return found
}

// checkJobQueue judges the labels at a place in a replicated job, as the last
// runtime patch to set the queue leaves them.
func (g gang) checkJobQueue(job, trainJob map[string]any, path *field.Path, labels ...string) []finding.Finding {
	queue := at[map[string]any](job, labels...)[g.label]
	for i, item := range at[[]any](trainJob, "runtimePatches") {
		patch, _ := item.(map[string]any)
		for j, item := range at[[]any](patch, "trainingRuntimeSpec", "template", "spec", "replicatedJobs") {
			if patched, _ := item.(map[string]any); nameOf(patched) == nameOf(job) && at[map[string]any](patched, labels...)[g.label] != nil {
				queue = at[map[string]any](patched, labels...)[g.label]
				path = trainJobPath.Child("runtimePatches").Index(i).Child("trainingRuntimeSpec", "template", "spec", "replicatedJobs").Index(j)
			}
		}
	}
	return g.checkQueue(queue, path.Child(labels[0], labels[1:]...))
}

func (g gang) checkQueue(value any, labels *field.Path) []finding.Finding {
	switch queue, set := value.(string); {
	case !set:
		return unresolvable(labels.Key(g.label), "is missing; set it to gangScheduler's queue %s", finding.Quote(g.queue))
	case queue != g.queue:
		return unresolvable(labels.Key(g.label), "is %s; set it to gangScheduler's queue %s", finding.Quote(queue), finding.Quote(g.queue))
	}
	return nil
}
