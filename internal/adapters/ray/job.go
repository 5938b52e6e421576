package ray

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The ways to submit a job that take a container. The others take none.
const (
	byJob     = "K8sJobMode"
	bySidecar = "SidecarMode"
)

var submitterPath = templated.Spec.Child("submitterPodTemplate")

// Jobs is the adapter of a RayJob.
var Jobs = templated.New(jobLayout(), expandJob)

func jobLayout() templated.Layout {
	layout := layoutOf("spec.rayClusterSpec", "rayjob")
	layout.Templates = append(layout.Templates, "spec.submitterPodTemplate")
	layout.HasEnded = func(req workload.Request) bool {
		status := fieldpath.At[string](req.Object, "status", "jobDeploymentStatus")
		return req.IsStored() && (status == "Complete" || status == "Failed")
	}
	return layout
}

func expandJob(_ context.Context, _ cluster.View, o *templated.Object, spec *jobSpec) workload.Expansion {
	checkJob(o, spec)
	mode := cmp.Or(spec.SubmissionMode, byJob)
	if spec.RayClusterSpec == nil || len(spec.ClusterSelector) > 0 {
		if spec.SubmitterPodTemplate == nil || mode != byJob {
			return templated.Workloads(o.NewWorkload())
		}
		return templated.Workloads(o.NewWorkload(submitterStep(o, spec, nil)))
	}
	c := rayCluster{Object: o, clusterSpec: spec.RayClusterSpec, name: o.GetName() + clusterSuffix, path: templated.Spec.Child("rayClusterSpec")}
	c.check()
	submitter := &corev1.Container{
		Name: "ray-job-submitter", Image: c.HeadGroupSpec.main().Image,
		Resources: corev1.ResourceRequirements{Requests: templated.CPUAndMemory("500m", "200Mi"), Limits: templated.CPUAndMemory("1", "1Gi")},
	}
	var further []workload.Step
	switch mode {
	case byJob:
		further = append(further, submitterStep(o, spec, submitter))
	case bySidecar:
		c.submitter = submitter
	}
	return c.withImages(templated.Workloads(c.workload(further...)))
}

// submitterStep is the Job that starts once the cluster is ready. Without a template its pod has only the usual container, and no toleration.
func submitterStep(o *templated.Object, spec *jobSpec, usual *corev1.Container) workload.Step {
	var pods *workload.PodSet
	if written := spec.SubmitterPodTemplate; written != nil {
		pods = o.PodSet("job", "submitter", submitterPath, written.Spec, 1)
		batch.RequireRestartPolicy(o, pods)
	} else {
		template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{*usual}, RestartPolicy: corev1.RestartPolicyNever}}
		pods = o.PodSet("job", "submitter", submitterPath, template.Spec, 1)
		pods.Template = untyped.From(&template)
		pods.Locate = func(string) (*field.Path, string) { return submitterPath, "KubeRay's default for it" }
	}
	pods.StartsLater = true
	atTemplate := func(string) (*field.Path, string) { return submitterPath, "" }
	job := batch.Job{Name: pods.Name, Replicas: 1, Locate: atTemplate, RefusalRule: finding.WorkloadSpec}
	return batch.JobStep(job, batch.PodStep(pods), operators, func(*unstructured.Unstructured) *unstructured.Unstructured {
		return workload.FromTemplate(map[string]any{"spec": map[string]any{"template": pods.Template}}, "batch/v1", "Job", o.GetName(), o.Unstructured)
	})
}

func checkJob(o *templated.Object, spec *jobSpec) {
	o.CheckName(maxClusterName-len(clusterSuffix), "or KubeRay never acts on it")
	o.RefuseNegative(templated.Spec.Child("backoffLimit"), spec.BackoffLimit)
	o.RefuseNegative(templated.Spec.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished)
	shutdown := templated.Spec.Child("shutdownAfterJobFinishes")
	switch {
	case spec.ShutdownAfterJobFinishes:
	case spec.Suspend:
		o.Refuse(shutdown, "must be true in a job that is suspended, or KubeRay never acts on it; set it")
	case o.GetLabels()[queue.LabelKueueQueue] != "" && spec.RayClusterSpec != nil && !o.Request.IsAdmitted():
		o.Doubt(shutdown, "must be true in a job that Kueue takes; set it")
	case ptr.Deref(spec.TTLSecondsAfterFinished, 0) > 0:
		o.Doubt(templated.Spec.Child("ttlSecondsAfterFinished"), "needs shutdownAfterJobFinishes, or a recent KubeRay never acts on the job; set that to true")
	}
	if spec.SubmissionMode == bySidecar && spec.SubmitterPodTemplate != nil {
		o.Refuse(submitterPath, "cannot be set with the submissionMode %s, %s; remove it", bySidecar, ignored)
	}
	if yaml.Unmarshal([]byte(spec.RuntimeEnvYAML), &map[string]any{}) != nil {
		o.Refuse(templated.Spec.Child("runtimeEnvYAML"), "is not a YAML mapping, %s; mend its syntax", ignored)
	}
}
