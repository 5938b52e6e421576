package diagnose

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
)

// maxOwners is more than the chain from a pod through Job, JobSet, TrainJob and Job to its Workflow.
const maxOwners = 8

var (
	workflowKind = schema.GroupKind{Group: nvcre.Group, Kind: "Workflow"}
	jobKind      = schema.GroupKind{Group: nvcre.Group, Kind: "Job"}
)

// Doctor reads one namespace.
type Doctor struct {
	Cluster   *cluster.Live
	Namespace string
	// Scheduler, if set, is the one that was meant to place the pods.
	Scheduler string

	workflows map[owner]string
}

type owner struct {
	kind schema.GroupKind
	name string
}

// Pod returns the one diagnosis of a pod.
func (d *Doctor) Pod(ctx context.Context, name string) ([]Diagnosis, error) {
	var pod corev1.Pod
	if err := d.Cluster.Client().Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: name}, &pod); err != nil {
		return nil, err
	}
	return d.explain(ctx, []corev1.Pod{pod}, client.MatchingFields{"involvedObject.uid": string(pod.UID)})
}

// Workflow returns a diagnosis for each pod of a Workflow.
func (d *Doctor) Workflow(ctx context.Context, name string) ([]Diagnosis, error) {
	if _, err := d.Cluster.Get(ctx, workflowKind, d.Namespace, name); err != nil {
		return nil, fmt.Errorf("reading the Workflow: %w", err)
	}
	return d.podsWhere(ctx, func(pod *corev1.Pod) bool { return d.workflowOf(ctx, pod, maxOwners) == name })
}

// Run returns a diagnosis for each pod of a TrainJob, or of the Workflows of a WorkloadRun or a Certification.
func (d *Doctor) Run(ctx context.Context, kind schema.GroupKind, name string) ([]Diagnosis, error) {
	if kind.Group == trainer.Group {
		return d.podsWhere(ctx, func(pod *corev1.Pod) bool { return pod.Labels["jobset.sigs.k8s.io/jobset-name"] == name })
	}
	children := sets.New[string]()
	err := d.Cluster.Each(ctx, nvcre.WorkflowKind, d.Namespace, func(workflow *unstructured.Unstructured) error {
		if slices.ContainsFunc(workflow.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.Kind == kind.Kind && ref.Name == name }) {
			children.Insert(workflow.GetName())
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the Workflows: %w", err)
	}
	return d.podsWhere(ctx, func(pod *corev1.Pod) bool { return children.Has(d.workflowOf(ctx, pod, maxOwners)) })
}

func (d *Doctor) podsWhere(ctx context.Context, isOwn func(*corev1.Pod) bool) ([]Diagnosis, error) {
	var pods corev1.PodList
	if err := d.Cluster.Client().List(ctx, &pods, client.InNamespace(d.Namespace)); err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !isOwn(&pod) })
	return d.explain(ctx, own, client.MatchingFields{"involvedObject.kind": "Pod"})
}

func (d *Doctor) explain(ctx context.Context, pods []corev1.Pod, about client.MatchingFields) ([]Diagnosis, error) {
	var events corev1.EventList
	if err := d.Cluster.Client().List(ctx, &events, client.InNamespace(d.Namespace), about); err != nil {
		return nil, fmt.Errorf("listing the events: %w", err)
	}
	numa := d.Cluster.Scheduler(ctx)
	diagnoses := make([]Diagnosis, len(pods))
	for i := range pods {
		diagnoses[i] = explain(&pods[i], events.Items, d.Scheduler, numa)
		diagnoses[i].Workflow = d.workflowOf(ctx, &pods[i], maxOwners)
	}
	return diagnoses, nil
}

// workflowOf follows the controller's labels and the owners. It returns "" where that leads nowhere.
func (d *Doctor) workflowOf(ctx context.Context, object metav1.Object, steps int) string {
	if name := object.GetLabels()[nvcre.Group+"/workflow"]; name != "" || steps == 0 {
		return name
	}
	var owners []owner
	if job := object.GetLabels()[nvcre.Group+"/job"]; job != "" {
		owners = append(owners, owner{kind: jobKind, name: job})
	}
	for _, ref := range object.GetOwnerReferences() {
		owners = append(owners, owner{kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), name: ref.Name})
	}
	if d.workflows == nil {
		d.workflows = map[owner]string{}
	}
	for _, o := range owners {
		if o.kind == workflowKind {
			return o.name
		}
		if _, seen := d.workflows[o]; !seen {
			d.workflows[o] = ""
			if found, err := d.Cluster.Get(ctx, o.kind, d.Namespace, o.name); err == nil {
				d.workflows[o] = d.workflowOf(ctx, &unstructured.Unstructured{Object: found}, steps-1)
			}
		}
		if d.workflows[o] != "" {
			return d.workflows[o]
		}
	}
	return ""
}
