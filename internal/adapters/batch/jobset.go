package batch

import (
	"cmp"
	"fmt"
	"maps"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// JobSetVersion is the apiVersion of the JobSets that are predicted.
const JobSetVersion = "jobset.x-k8s.io/v1alpha2"

// jobSetControllers are its account in JobSet's own install, and in Trainer's.
var jobSetControllers = []types.NamespacedName{
	{Namespace: "jobset-system", Name: "jobset-controller-manager"},
	{Namespace: "kubeflow-system", Name: "jobset-controller-manager"},
}

// JobSet is one as it is created. Nothing here changes it.
type JobSet struct {
	*unstructured.Unstructured
	Locate workload.Locator
}

func (s JobSet) spec() map[string]any { return fieldpath.At[map[string]any](s.Object, "spec") }

func (s JobSet) replicatedJobs() []map[string]any {
	return untyped.ObjectsAt(s.spec(), "replicatedJobs")
}

// ExpandJobSet returns the workload of a JobSet, with a pod set for each replicated job. Its one child is the JobSet itself.
func ExpandJobSet(s JobSet) (*workload.Workload, error) {
	w := &workload.Workload{Namespace: s.GetNamespace()}
	var jobSteps []workload.Step
	awaited := s.awaitedJobs()
	for i, replicated := range s.replicatedJobs() {
		job := Job{
			Name: untyped.NameOf(replicated), Object: fieldpath.At[map[string]any](replicated, "template"),
			Replicas: countOr1(replicated["replicas"]), Locate: s.Locate.Below(fmt.Sprintf("spec.replicatedJobs[%d].template", i)),
		}
		pods, podStep, err := ExpandJob(job)
		if err != nil {
			return nil, err
		}
		pods.RunsToCompletionFirst = awaited.Has(job.Name)
		pods.Colocation = s.exclusivePlacement(replicated, job, pods)
		pods.StartsLater = len(untyped.ObjectsAt(replicated, "dependsOn")) > 0
		w.PodSets = append(w.PodSets, pods)
		step := JobStep(job, podStep, jobSetControllers, func(jobSet *unstructured.Unstructured) *unstructured.Unstructured { return firstJob(jobSet, job.Name) })
		step.Faults = CheckRestartPolicy(pods)
		jobSteps = append(jobSteps, step)
	}
	for _, volume := range sets.List(ClaimedVolumes(s.spec())) {
		w.Generated = append(w.Generated, workload.Name{Kind: workload.VolumeClaimKind.Kind, Name: claimName(volume, s.GetName())})
	}
	if fieldpath.At[any](s.spec(), "network", "enableDNSHostnames") != false {
		w.Generated = append(w.Generated, workload.Name{Kind: "Service", Name: cmp.Or(fieldpath.At[string](s.spec(), "network", "subdomain"), s.GetName())})
	}
	w.Children = []workload.Step{{
		Name: "the JobSet", Path: s.Locate.Path("spec"), Copies: 1, Faults: s.check(w.PodSets), Children: jobSteps,
		Build: func(*unstructured.Unstructured) *unstructured.Unstructured { return s.withDefaults() },
		Refusal: func(cause metav1.StatusCause) finding.Finding {
			return finding.New(finding.PreflightJobSet, s.Locate.Path(cmp.Or(cause.Field, "spec")), "the run's JobSet would be refused: %s", cause.Message)
		},
	}}
	return w, nil
}

// exclusivePlacement is JobSet's way to give each Job a domain of its own.
func (s JobSet) exclusivePlacement(replicated map[string]any, job Job, pods *workload.PodSet) workload.Colocation {
	label, locate := fieldpath.At[string](replicated, "template", "metadata", "annotations", exclusiveTopology), job.Locate
	if label == "" {
		label, locate = s.GetAnnotations()[exclusiveTopology], s.Locate
	}
	bySelector := fieldpath.At[any](replicated, "template", "metadata", "annotations", nodeSelectorStrategy) != nil || s.GetAnnotations()[nodeSelectorStrategy] != ""
	if label == "" || bySelector {
		return workload.Colocation{}
	}
	return workload.Colocation{
		Label: label, GroupSize: pods.Parallelism, IsExclusive: true,
		Annotation: exclusiveTopology, Path: locate.Path("metadata.annotations[" + exclusiveTopology + "]"),
	}
}

// awaitedJobs names those that must be complete before another starts.
func (s JobSet) awaitedJobs() sets.Set[string] {
	awaited := sets.New[string]()
	for _, replicated := range s.replicatedJobs() {
		for _, dependency := range untyped.ObjectsAt(replicated, "dependsOn") {
			if dependency["status"] == "Complete" {
				awaited.Insert(untyped.NameOf(dependency))
			}
		}
	}
	return awaited
}

// withDefaults returns one with those defaults of JobSet's webhook that reach a Job. It shares all else.
func (s JobSet) withDefaults() *unstructured.Unstructured {
	var jobs []any
	for _, written := range s.replicatedJobs() {
		replicated := map[string]any{}
		maps.Copy(replicated, written)
		setDefault(replicated, "groupName", "default")
		jobSpec := untyped.OwnChild(replicated, "template", "spec")
		setDefault(jobSpec, "completionMode", string(batchv1.IndexedCompletion))
		setDefault(untyped.OwnChild(jobSpec, "template", "spec"), "restartPolicy", string(corev1.RestartPolicyOnFailure))
		jobs = append(jobs, replicated)
	}
	defaulted := maps.Clone(s.Object)
	if jobs != nil {
		untyped.OwnChild(defaulted, "spec")["replicatedJobs"] = jobs
	}
	return &unstructured.Unstructured{Object: defaulted}
}

func setDefault(parent map[string]any, key, value string) {
	if parent[key] == nil || parent[key] == "" {
		parent[key] = value
	}
}

// ClaimedVolumes names the volumes for which JobSet makes a claim.
func ClaimedVolumes(jobSetSpec map[string]any) sets.Set[string] {
	names := sets.New[string]()
	for _, policy := range untyped.ObjectsAt(jobSetSpec, "volumeClaimPolicies") {
		names.Insert(untyped.Names(untyped.ObjectsAt(policy, "templates"))...)
	}
	return names
}

func claimName(volume, jobSet string) string { return volume + "-" + jobSet }
