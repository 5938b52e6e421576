package run

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

const (
	jobSetVersion   = "jobset.x-k8s.io/v1alpha2"
	jobSetPrefix    = "jobset.sigs.k8s.io/"
	completionIndex = batchv1.JobCompletionIndexAnnotation
	// AnyUID stands for that of an object which does not exist yet.
	AnyUID = "00000000-0000-0000-0000-000000000000"
	// anySuffix stands for the random end of a pod's name.
	anySuffix = "xxxxx"
)

// JobSet returns the JobSet that Trainer makes, with the defaults of JobSet's webhook that reach a Job.
func (r *Run) JobSet() *unstructured.Unstructured {
	template := fieldpath.At[map[string]any](r.runtimeObject, "spec", "template")
	spec := map[string]any{}
	maps.Copy(spec, fieldpath.At[map[string]any](template, "spec"))
	delete(spec, "replicatedJobs")
	spec = runtime.DeepCopyJSON(spec)
	spec["suspend"] = ptr.Deref(r.TrainJob.Suspend, false)
	var jobs []any
	for _, pod := range r.Pods {
		jobs = append(jobs, pod.defaultedJob())
	}
	spec["replicatedJobs"] = jobs

	jobSet := r.owned(jobSetVersion, "JobSet", r.Name, spec)
	copyMetadata(jobSet.Object, r.jobSetMetadata())
	setOwner(jobSet, trainer.APIVersion, "TrainJob", r.Name)
	return jobSet
}

// jobSetMetadata returns an object with the JobSet's labels and annotations.
func (r *Run) jobSetMetadata() map[string]any {
	merged := map[string]any{}
	copyMetadata(merged, fieldpath.At[map[string]any](r.runtimeObject, "spec", "template"))
	for _, patch := range objectsAt(r.Spec, "runtimePatches") {
		copyMetadata(merged, fieldpath.At[map[string]any](patch, "trainingRuntimeSpec", "template"))
	}
	return merged
}

// JobSetLabel returns the value of one, or "".
func (r *Run) JobSetLabel(key string) string {
	return fieldpath.At[string](r.jobSetMetadata(), "metadata", "labels", key)
}

func (p *Pod) defaultedJob() map[string]any {
	job := runtime.DeepCopyJSON(p.replicatedJob)
	spec := Child(job, "template", "spec")
	job["name"], job["replicas"] = p.Job, int64(p.Replicas)
	spec["parallelism"] = int64(p.Parallelism)
	spec["completions"] = int64(p.Parallelism)
	setDefault(job, "groupName", "default")
	setDefault(spec, "completionMode", string(batchv1.IndexedCompletion))
	setDefault(Child(spec, "template", "spec"), "restartPolicy", "OnFailure")
	return job
}

func setDefault(parent map[string]any, key, value string) {
	if parent[key] == nil || parent[key] == "" {
		parent[key] = value
	}
}

// FirstJob returns the first Job that JobSet makes for a replicated job, or nil if it has no such job.
func (r *Run) FirstJob(jobSet *unstructured.Unstructured, p *Pod) *unstructured.Unstructured {
	jobs := objectsAt(jobSet.Object, "spec", "replicatedJobs")
	index := slices.IndexFunc(jobs, func(job map[string]any) bool { return job["name"] == p.Job })
	if index < 0 {
		return nil
	}
	template := map[string]any{}
	maps.Copy(template, runtime.DeepCopyJSON(fieldpath.At[map[string]any](jobs[index], "template")))
	job := r.owned("batch/v1", "Job", r.Name+"-"+p.Job+"-0", Child(template, "spec"))
	copyMetadata(job.Object, template)
	setOwner(job, jobSetVersion, "JobSet", r.Name)

	marks := jobSetMarks(jobSet, jobs, index, job)
	podTemplate := Child(job.Object, "spec", "template")
	copyMetadata(job.Object, marks)
	copyMetadata(podTemplate, marks)

	podSpec := Child(podTemplate, "spec")
	if network := fieldpath.At[map[string]any](jobSet.Object, "spec", "network"); network["enableDNSHostnames"] != false {
		podSpec["subdomain"] = cmp.Or(fieldpath.At[string](network, "subdomain"), r.Name)
	}
	for _, name := range sets.List(r.claimPolicyNames().Intersection(mountedVolumes(podSpec))) {
		podSpec["volumes"] = append(fieldpath.At[[]any](podSpec, "volumes"), map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": name + "-" + r.Name}})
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
		"jobset-name": jobSet.GetName(), "jobset-uid": AnyUID, "restart-attempt": "0",
		"replicatedjob-name": nameOf(jobs[index]), "replicatedjob-replicas": replicas(jobs[index:index+1], false),
		"job-index": "0", "job-key": fmt.Sprintf("%x", sha1.Sum([]byte(job.GetNamespace()+"/"+job.GetName()))),
		"global-replicas": replicas(jobs, false), "job-global-index": replicas(jobs[:index], false),
		"group-name": group, "group-replicas": replicas(jobs, true), "job-group-index": replicas(jobs[:index], true),
	} {
		labels[jobSetPrefix+key] = value
	}
	annotations := maps.Clone(labels)
	for _, key := range []string{"alpha." + jobSetPrefix + "exclusive-topology", "alpha." + jobSetPrefix + "node-selector"} {
		if value := cmp.Or(job.GetAnnotations()[key], jobSet.GetAnnotations()[key]); value != "" {
			annotations[key] = value
		}
	}
	return map[string]any{"metadata": map[string]any{"labels": labels, "annotations": annotations}}
}

// FirstPod returns the pod of index 0 that the Job controller makes.
func (r *Run) FirstPod(job *unstructured.Unstructured) *unstructured.Unstructured {
	template := map[string]any{}
	maps.Copy(template, runtime.DeepCopyJSON(fieldpath.At[map[string]any](job.Object, "spec", "template")))
	name, spec := job.GetName(), Child(template, "spec")
	indexed := fieldpath.At[string](job.Object, "spec", "completionMode") == string(batchv1.IndexedCompletion)
	if indexed {
		name += "-0"
	}
	pod := r.owned("v1", "Pod", name+"-"+anySuffix, spec)
	pod.SetGenerateName(name + "-")
	copyMetadata(pod.Object, template)
	setOwner(pod, "batch/v1", "Job", job.GetName())
	labels := Child(pod.Object, "metadata", "labels")
	maps.Copy(labels, map[string]any{batchv1.JobNameLabel: job.GetName(), "job-name": job.GetName(), batchv1.ControllerUidLabel: AnyUID, "controller-uid": AnyUID})
	if !indexed {
		return pod
	}

	spec["hostname"], labels[completionIndex] = name, "0"
	Child(pod.Object, "metadata", "annotations")[completionIndex] = "0"
	const variable = "JOB_COMPLETION_INDEX"
	for _, container := range containersOf(spec) {
		env := fieldpath.At[[]any](container, "env")
		if container != nil && !slices.ContainsFunc(env, func(v any) bool { return nameOf(v) == variable }) {
			container["env"] = append(env, map[string]any{"name": variable, "valueFrom": map[string]any{"fieldRef": map[string]any{"fieldPath": "metadata.labels['" + completionIndex + "']"}}})
		}
	}
	return pod
}

func (r *Run) owned(apiVersion, kind, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": r.Namespace, "name": name}, "spec": spec,
	}}
}

func setOwner(owned *unstructured.Unstructured, apiVersion, kind, name string) {
	owned.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: AnyUID, Controller: new(true)}})
}

// claimPolicyNames names the volumes for which JobSet makes a claim.
func (r *Run) claimPolicyNames() sets.Set[string] {
	names := sets.New[string]()
	for _, policy := range objectsAt(r.runtimeObject, "spec", "template", "spec", "volumeClaimPolicies") {
		for _, template := range objectsAt(policy, "templates") {
			names.Insert(fieldpath.At[string](template, "metadata", "name"))
		}
	}
	return names
}

// Brings reports whether an object that a pod names is made along the way, by Trainer, JobSet or a ComputeDomain.
func (r *Run) Brings(kind, name string) bool {
	switch kind {
	case "Secret":
		return r.policy().MPI != nil && name == r.Name+"-"+sshVolume
	case "ConfigMap":
		return r.policy().MPI != nil && name == r.Name+"-"+hostfileVolume
	case "PersistentVolumeClaim":
		volume, isOurs := strings.CutSuffix(name, "-"+r.Name)
		return isOurs && r.claimPolicyNames().Has(volume)
	case "ResourceClaimTemplate":
		return slices.ContainsFunc(r.Dependencies, func(d Dependency) bool { return d.Channel() == name })
	}
	return false
}

// Channel returns the name of the claim template that a ComputeDomain makes, and "" for another kind.
func (d Dependency) Channel() string {
	if d.Object["kind"] != "ComputeDomain" {
		return ""
	}
	return fieldpath.At[string](d.Object, "spec", "channel", "resourceClaimTemplate", "name")
}
