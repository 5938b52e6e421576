package batch

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// jobSetSpec has the fields of JobSet 0.13.
type jobSetSpec struct {
	ReplicatedJobs []replicatedJob `json:"replicatedJobs"`
	Network        *struct {
		EnableDNSHostnames       *bool  `json:"enableDNSHostnames"`
		Subdomain                string `json:"subdomain"`
		PublishNotReadyAddresses *bool  `json:"publishNotReadyAddresses"`
	} `json:"network"`
	SuccessPolicy *struct {
		Operator             string   `json:"operator" enum:"All Any" schema:"required"`
		TargetReplicatedJobs []string `json:"targetReplicatedJobs"`
	} `json:"successPolicy"`
	FailurePolicy *struct {
		MaxRestarts     int32    `json:"maxRestarts"`
		RestartStrategy string   `json:"restartStrategy"`
		Rules           crd.Open `json:"rules"`
	} `json:"failurePolicy"`
	StartupPolicy *struct {
		StartupPolicyOrder string `json:"startupPolicyOrder" enum:"AnyOrder InOrder" schema:"required"`
	} `json:"startupPolicy"`
	Coordinator *struct {
		ReplicatedJob string `json:"replicatedJob" schema:"required"`
		JobIndex      int32  `json:"jobIndex"`
		PodIndex      int32  `json:"podIndex"`
	} `json:"coordinator"`
	Suspend                 *bool    `json:"suspend"`
	ManagedBy               string   `json:"managedBy"`
	ActiveDeadlineSeconds   *int64   `json:"activeDeadlineSeconds"`
	TTLSecondsAfterFinished *int32   `json:"ttlSecondsAfterFinished"`
	VolumeClaimPolicies     crd.Open `json:"volumeClaimPolicies"`
	Scheduling              crd.Open `json:"scheduling"`
}

type replicatedJob struct {
	Name      string                  `json:"name" schema:"required"`
	GroupName string                  `json:"groupName"`
	Replicas  *int32                  `json:"replicas"`
	Template  batchv1.JobTemplateSpec `json:"template" schema:"required"`
	DependsOn []struct {
		Name   string `json:"name" schema:"required"`
		Status string `json:"status" enum:"Ready Complete" schema:"required"`
	} `json:"dependsOn"`
}

// JobSets is the adapter of a JobSet that is applied by itself.
var JobSets = templated.New(templated.Layout{
	Templates: []fieldpath.Pattern{"spec.replicatedJobs.*.template.spec.template"},
	Counts: []fieldpath.Pattern{
		"spec.replicatedJobs.*.replicas", "spec.replicatedJobs.*.template.spec.parallelism", "spec.replicatedJobs.*.template.spec.completions",
	},
	Adjustments: []fieldpath.Pattern{"spec.ttlSecondsAfterFinished"},
	Suspend:     "spec.suspend", ManagedBy: "spec.managedBy", OwnController: jobSetPrefix + "jobset-controller",
	Integrations: []string{queue.OfJobSets}, HasEnded: templated.EndsWith("Completed", "Failed"),
}, expandPlainJobSet)

func expandPlainJobSet(_ context.Context, _ cluster.View, o *templated.Object, spec *jobSetSpec) workload.Expansion {
	w, _ := ExpandJobSet(JobSet{Unstructured: asCreated(o), Locate: workload.At(nil)}) // its templates have been read once already
	o.Describe(w, nil)
	w.Children[0].IsAdmitted = o.Request.IsAdmitted()
	for i, job := range spec.ReplicatedJobs {
		w.Sizes = append(w.Sizes, sizeOfReplicatedJob(templated.Spec.Child("replicatedJobs").Index(i), job, w.PodSets[i]))
	}
	w.Sizes = templated.LargestFirst(w.Sizes)
	return templated.Workloads(w).Translated(func(found []finding.Finding) []finding.Finding {
		for i := range found {
			if found[i].Rule == finding.PreflightJobSet {
				found[i].Rule = finding.WorkloadSpec
			}
		}
		return found
	})
}

// asCreated leaves out what only a stored object has.
func asCreated(o *templated.Object) *unstructured.Unstructured {
	created := cluster.NewObject(o.GroupVersionKind())
	created.SetNamespace(o.GetNamespace())
	created.SetName(o.GetName())
	created.Object["spec"] = o.Object["spec"]
	untyped.CopyMetadata(created.Object, o.Object)
	return created
}

// sizeOfReplicatedJob counts the Jobs where there are several, and otherwise the pods of the one.
func sizeOfReplicatedJob(path *field.Path, job replicatedJob, pods *workload.PodSet) workload.Size {
	if pods.Replicas > 1 {
		size := workload.Gang(path.Child("replicas"), "replicas", pods.Replicas, pods)
		size.CountsGroups = true
		return size
	}
	size := workload.Gang(path.Child("template", "spec", "parallelism"), "parallelism", pods.Parallelism, pods)
	size.Companion, size.CompanionValue = "completions", int(ptr.Deref(job.Template.Spec.Completions, 0))
	return size
}
