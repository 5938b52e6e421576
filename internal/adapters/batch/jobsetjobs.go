package batch

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

const (
	jobSetPrefix         = "jobset.sigs.k8s.io/"
	exclusiveTopology    = "alpha." + jobSetPrefix + "exclusive-topology"
	nodeSelectorStrategy = "alpha." + jobSetPrefix + "node-selector"
)

// firstJob returns the first Job that JobSet makes for a replicated job, or nil if it has no such job.
func firstJob(jobSet *unstructured.Unstructured, name string) *unstructured.Unstructured {
	spec := fieldpath.At[map[string]any](jobSet.Object, "spec")
	jobs := untyped.ObjectsAt(spec, "replicatedJobs")
	index := slices.IndexFunc(jobs, func(job map[string]any) bool { return job["name"] == name })
	if index < 0 {
		return nil
	}
	template := fieldpath.At[map[string]any](jobs[index], "template")
	job := workload.SharingTemplate(template, "batch/v1", "Job", jobSet.GetName()+"-"+name+"-0", jobSet)

	marks := jobSetMarks(jobSet, jobs, index, job)
	podTemplate := untyped.OwnChild(job.Object, "spec", "template")
	untyped.OwnChild(podTemplate, "metadata")
	untyped.CopyMetadata(job.Object, marks)
	untyped.CopyMetadata(podTemplate, marks)

	podSpec := untyped.OwnChild(podTemplate, "spec")
	if network := fieldpath.At[map[string]any](spec, "network"); network["enableDNSHostnames"] != false {
		podSpec["subdomain"] = cmp.Or(fieldpath.At[string](network, "subdomain"), jobSet.GetName())
	}
	if annotations := job.GetAnnotations(); annotations[exclusiveTopology] != "" && annotations[nodeSelectorStrategy] != "" {
		toleration := map[string]any{"key": "alpha." + jobSetPrefix + "no-schedule", "operator": "Exists", "effect": "NoSchedule"}
		podSpec["tolerations"] = append(slices.Clip(fieldpath.At[[]any](podSpec, "tolerations")), toleration)
		// Each Job selects its own nodes, and this one's pod stands for those of all.
		if jobs[index]["replicas"] == int64(1) {
			untyped.OwnChild(podSpec, "nodeSelector")["alpha."+jobSetPrefix+"namespaced-job"] = job.GetNamespace() + "_" + job.GetName()
		}
	}
	for _, volume := range sets.List(ClaimedVolumes(spec).Intersection(untyped.MountedVolumes(podSpec))) {
		claim := map[string]any{"claimName": claimName(volume, jobSet.GetName())}
		podSpec["volumes"] = append(slices.Clip(fieldpath.At[[]any](podSpec, "volumes")), map[string]any{"name": volume, "persistentVolumeClaim": claim})
	}
	return job
}

// jobSetMarks returns the metadata that JobSet adds to a Job and to its pods.
func jobSetMarks(jobSet *unstructured.Unstructured, jobs []map[string]any, index int, job *unstructured.Unstructured) map[string]any {
	group := fieldpath.At[string](jobs[index], "groupName")
	replicas := func(jobs []map[string]any, onlyGroup bool) string {
		var sum int64
		for _, job := range jobs {
			if !onlyGroup || job["groupName"] == group {
				sum += fieldpath.At[int64](job, "replicas")
			}
		}
		return fmt.Sprint(sum)
	}
	labels := map[string]any{}
	for key, value := range map[string]string{
		"jobset-name": jobSet.GetName(), "jobset-uid": workload.AnyUID, "restart-attempt": "0",
		"replicatedjob-name": untyped.NameOf(jobs[index]), "replicatedjob-replicas": replicas(jobs[index:index+1], false),
		"job-index": "0", "job-key": fmt.Sprintf("%x", sha1.Sum([]byte(job.GetNamespace()+"/"+job.GetName()))),
		"global-replicas": replicas(jobs, false), "job-global-index": replicas(jobs[:index], false),
		"group-name": group, "group-replicas": replicas(jobs, true), "job-group-index": replicas(jobs[:index], true),
	} {
		labels[jobSetPrefix+key] = value
	}
	annotations := maps.Clone(labels)
	for _, key := range []string{exclusiveTopology, nodeSelectorStrategy} {
		if value := cmp.Or(job.GetAnnotations()[key], jobSet.GetAnnotations()[key]); value != "" {
			annotations[key] = value
		}
	}
	return map[string]any{"metadata": map[string]any{"labels": labels, "annotations": annotations}}
}
