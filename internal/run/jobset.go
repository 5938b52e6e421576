package run

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Trainer admits a TrainJob whose JobSet or Jobs are refused, and retries for ever.
// These are the usual reasons, which need no cluster. The dry-runs find the others.

// CheckJobSet reports what JobSet and Kubernetes refuse in the JobSet and its Jobs.
func (r *Run) CheckJobSet() []finding.Finding {
	return slices.Concat(r.checkNameLength(), r.checkJobs())
}

func (r *Run) checkJobs() (found []finding.Finding) {
	refuse := func(path *field.Path, format string, args ...any) {
		if len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.PreflightJobSet, path, format, args...))
		}
	}
	var jobs []string
	for i, pod := range r.Pods {
		for j, dependency := range objectsAt(pod.replicatedJob, "dependsOn") {
			path := r.LocateJob(pod, fmt.Sprintf("dependsOn[%d].name", j))
			if name := nameOf(dependency); !slices.Contains(jobs, name) {
				refuse(path, "the job %s depends on %s, which is not a job before it, so JobSet refuses it; %s",
					finding.Quote(pod.Job), finding.Quote(name), finding.Hint(name, jobs, "name an earlier job, or reorder them"))
			}
		}
		jobs = append(jobs, pod.Job)
		if len(validation.IsDNS1123Label(pod.Job)) > 0 {
			refuse(r.LocateJob(pod, "name"), "%s becomes a part of the name of a Job; use lower-case letters, digits and hyphens", finding.Quote(pod.Job))
		}
		if r.spec.Template.Spec.ReplicatedJobs[i].Template.Spec.PodFailurePolicy != nil && pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			path, _ := pod.Locate("spec.restartPolicy")
			refuse(path, `the job %s has a podFailurePolicy, which needs the restartPolicy "Never", and JobSet's default is "OnFailure"; set it`, finding.Quote(pod.Job))
		}
	}

	checkTargets := func(policy map[string]any, path *field.Path) {
		for i, item := range fieldpath.At[[]any](policy, "targetReplicatedJobs") {
			if name, _ := item.(string); !slices.Contains(jobs, name) && len(found) < finding.MaxPerRule {
				refuse(r.LocateJobSet(path.Child("targetReplicatedJobs").Index(i).String()), "the runtime has no job %s, so JobSet refuses it; %s",
					finding.Quote(name), finding.Hint(name, jobs, "it has "+finding.List(jobs)))
			}
		}
	}
	spec := fieldpath.At[map[string]any](r.runtimeObject, "spec", "template", "spec")
	checkTargets(fieldpath.At[map[string]any](spec, "successPolicy"), field.NewPath("spec", "successPolicy"))
	for i, rule := range objectsAt(spec, "failurePolicy", "rules") {
		checkTargets(rule, field.NewPath("spec", "failurePolicy", "rules").Index(i))
	}
	return found
}

// checkNameLength reports the longest name of a pod, if it is past the limit.
func (r *Run) checkNameLength() []finding.Finding {
	var longest, job string
	for i, pod := range r.Pods {
		name := fmt.Sprintf("%s-%s-%d", r.Name, pod.Job, pod.Replicas-1)
		if mode := r.spec.Template.Spec.ReplicatedJobs[i].Template.Spec.CompletionMode; ptr.Deref(mode, batchv1.IndexedCompletion) == batchv1.IndexedCompletion {
			name += fmt.Sprintf("-%d-%s", pod.Parallelism-1, anySuffix)
		}
		if len(name) > len(longest) {
			longest, job = name, pod.Job
		}
	}
	if len(longest) <= validation.DNS1035LabelMaxLength {
		return nil
	}
	return []finding.Finding{finding.New(finding.PreflightJobSet, r.NamePath,
		"leads to the pod name %s, of %d characters, and JobSet refuses more than %d; shorten it, or the name of the job %s",
		finding.Quote(longest), len(longest), validation.DNS1035LabelMaxLength, finding.Quote(job))}
}
