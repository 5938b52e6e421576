package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster"
)

// maxOwners is more than the chain from a pod through Job, JobSet, TrainJob and Job to its Workflow.
const maxOwners = 8

// Doctor reads one namespace.
type Doctor struct {
	Cluster   *cluster.Live
	Namespace string
	// Scheduler, if set, is the one that was meant to place the pods.
	Scheduler string
	// Unread has the kinds that it could not list.
	Unread []string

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
	events, err := d.events(ctx, client.MatchingFields{"involvedObject.uid": string(pod.UID)})
	if err != nil {
		return nil, err
	}
	found := d.explain(ctx, []corev1.Pod{pod}, events)
	if found[0].Cause == Queued {
		found[0].Message = cmp.Or(d.whyQueued(ctx, &pod), found[0].Message)
	}
	return found, nil
}

// whyQueued returns the word of the Workload that stands for a pod, or for its Job.
func (d *Doctor) whyQueued(ctx context.Context, pod *corev1.Pod) string {
	for _, workload := range d.list(ctx, workloadKind) {
		isOfOwner := slices.ContainsFunc(pod.OwnerReferences, func(ref metav1.OwnerReference) bool { return isOwnedBy(workload, ref.UID) })
		if isOfOwner || isOwnedBy(workload, pod.UID) {
			return stopInQueue(workload).message
		}
	}
	return ""
}

// Workflow is [Doctor.Run] for that kind.
func (d *Doctor) Workflow(ctx context.Context, name string) ([]Diagnosis, error) {
	return d.Run(ctx, workflowKind, name)
}

// Run returns a diagnosis for each pod that has come of an object, and for each object on the way that holds it up.
func (d *Doctor) Run(ctx context.Context, kind schema.GroupKind, name string) ([]Diagnosis, error) {
	fields, err := d.Cluster.Get(ctx, kind, d.Namespace, name)
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", kind.Kind, err)
	}
	root := &unstructured.Unstructured{Object: fields}
	var pods corev1.PodList
	if err := d.Cluster.Client().List(ctx, &pods, client.InNamespace(d.Namespace)); err != nil {
		return nil, err
	}
	run := stages{objects: []*unstructured.Unstructured{root}}
	run.events, err = d.events(ctx)
	if err != nil {
		return nil, err
	}

	family := newFamily(root)
	addStage := func(next schema.GroupKind) {
		for _, object := range d.list(ctx, next) {
			if family.has(object) {
				family.add(object)
				run.objects = append(run.objects, object)
			}
		}
	}
	for _, next := range stagesAfter(kind) {
		addStage(next)
	}
	run.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return !family.has(&pod) && !family.names[labelWorkflow].Has(d.workflowOf(ctx, &pod, maxOwners))
	})
	for _, pod := range run.pods {
		family.uids.Insert(pod.UID) // Kueue gives some kinds a Workload for each pod
	}
	addStage(workloadKind)
	return append(run.stops(), d.explain(ctx, run.pods, run.events)...), nil
}

// list has none of a kind that is not served, or that the user may not list.
func (d *Doctor) list(ctx context.Context, kind schema.GroupKind) (objects []*unstructured.Unstructured) {
	mapping, err := d.Cluster.Client().RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil
	}
	err = d.Cluster.Each(ctx, mapping.GroupVersionKind, d.Namespace, func(object *unstructured.Unstructured) error {
		objects = append(objects, object)
		return nil
	})
	if err != nil && !slices.Contains(d.Unread, kind.String()) {
		d.Unread = append(d.Unread, kind.String())
	}
	return objects
}

func (d *Doctor) events(ctx context.Context, about ...client.ListOption) ([]corev1.Event, error) {
	var events corev1.EventList
	if err := d.Cluster.Client().List(ctx, &events, append(about, client.InNamespace(d.Namespace))...); err != nil {
		return nil, fmt.Errorf("listing the events: %w", err)
	}
	return events.Items, nil
}

func (d *Doctor) explain(ctx context.Context, pods []corev1.Pod, events []corev1.Event) []Diagnosis {
	numa := d.Cluster.Scheduler(ctx)
	diagnoses := make([]Diagnosis, len(pods))
	for i := range pods {
		diagnoses[i] = explain(&pods[i], events, d.Scheduler, numa)
		diagnoses[i].Workflow = d.workflowOf(ctx, &pods[i], maxOwners)
	}
	return diagnoses
}

// workflowOf follows the controller's labels and the owners. It returns "" where that leads nowhere.
func (d *Doctor) workflowOf(ctx context.Context, object metav1.Object, steps int) string {
	if name := object.GetLabels()[labelWorkflow]; name != "" || steps == 0 {
		return name
	}
	var owners []owner
	if job := object.GetLabels()[labelJob]; job != "" {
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
