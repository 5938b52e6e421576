// Package kubeflow has the adapters of the MPI Operator's MPIJob and the Training Operator's PyTorchJob.
package kubeflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const labelPrefix = "training.kubeflow.org/"

// replicaSpec is the pods of one role.
type replicaSpec struct {
	Replicas      *int32                 `json:"replicas"`
	RestartPolicy string                 `json:"restartPolicy"`
	Template      corev1.PodTemplateSpec `json:"template"`
}

type runPolicy struct {
	CleanPodPolicy          *string `json:"cleanPodPolicy"`
	TTLSecondsAfterFinished *int32  `json:"ttlSecondsAfterFinished"`
	ActiveDeadlineSeconds   *int64  `json:"activeDeadlineSeconds"`
	BackoffLimit            *int32  `json:"backoffLimit"`
	Suspend                 *bool   `json:"suspend"`
	ManagedBy               string  `json:"managedBy"`
	SchedulingPolicy        struct {
		MinAvailable           *int32              `json:"minAvailable"`
		MinResources           corev1.ResourceList `json:"minResources"`
		PriorityClass          string              `json:"priorityClass"`
		Queue                  string              `json:"queue"`
		ScheduleTimeoutSeconds *int32              `json:"scheduleTimeoutSeconds"`
	} `json:"schedulingPolicy"`
}

var runPolicyPath = templated.Spec.Child("runPolicy")

// layoutOf returns that of a kind whose roles are at a field of its spec.
func layoutOf(roles fieldpath.Pattern, operator, integration string) templated.Layout {
	return templated.Layout{
		Templates: []fieldpath.Pattern{roles + ".%.template"}, Counts: []fieldpath.Pattern{roles + ".%.replicas"},
		Suspend: "spec.runPolicy.suspend", ManagedBy: "spec.runPolicy.managedBy", OwnController: "kubeflow.org/" + operator,
		Integrations: []string{"kubeflow.org/" + integration}, HasEnded: templated.EndsWith("Succeeded", "Failed"),
	}
}

// describe adds what both kinds say alike.
func (p runPolicy) describe(o *templated.Object, w *workload.Workload) {
	if name := p.SchedulingPolicy.Queue; name != "" {
		w.VolcanoQueue = workload.NamedQueue{Name: name, Path: runPolicyPath.Child("schedulingPolicy", "queue")}
	}
	if o.Request.IsUpdate() {
		w.OwnPods = labels.SelectorFromValidatedSet(labels.Set{labelPrefix + "job-name": o.GetName()})
	}
}

// podsOfRole leads from the pods' restartPolicy to the role's, which takes its place.
func podsOfRole(o *templated.Object, rolesPath *field.Path, role string, spec replicaSpec, count int32) *workload.PodSet {
	pods := o.PodSet("role", role, rolesPath.Child(role, "template"), spec.Template.Spec, int(count))
	inTemplate := pods.Locate
	pods.Locate = func(podField string) (*field.Path, string) {
		if podField == "spec.restartPolicy" {
			return rolesPath.Child(role, "restartPolicy"), ""
		}
		return inTemplate(podField)
	}
	return pods
}

// restartPolicyOr returns that of the role's pods.
func (r replicaSpec) restartPolicyOr(byDefault corev1.RestartPolicy) string {
	if r.RestartPolicy == "ExitCode" {
		return string(corev1.RestartPolicyNever)
	}
	return cmp.Or(r.RestartPolicy, string(byDefault))
}

// checkRoles reports a role that the kind does not have.
func checkRoles(o *templated.Object, path *field.Path, written map[string]replicaSpec, known ...string) {
	for _, role := range slices.Sorted(maps.Keys(written)) {
		if !slices.Contains(known, role) {
			o.Refuse(path.Child(role), "is not a role of a %s, so it gets no pods; %s", o.GetKind(), finding.Hint(role, known, "use "+strings.Join(known, " or ")))
		}
	}
}
