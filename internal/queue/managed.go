package queue

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A queue binds a workload only if Kueue manages its kind and its namespace. Kueue's configuration
// says so. Without that, a dry-run of a Job shows whether Kueue's webhook suspends it.

// isManagedBy is true where the namespace's labels are not known.
func (c *checker) isManagedBy(config *kueueConfig) (isManaged, isUnreadable bool) {
	if isIntegrated := config.integrates(c.Queue.Integrations); !isIntegrated || config.ManagedJobsNamespaceSelector == nil {
		return isIntegrated, false
	}
	return c.selectsNamespace(config.ManagedJobsNamespaceSelector)
}

// checkNeverResumed is for a workload that Kueue's controller leaves alone. Its webhook may cover more namespaces than that.
func (c *checker) checkNeverResumed(config *kueueConfig) {
	if c.Queue.Name != "" && config.integrates(c.Queue.Integrations) && c.suspendsJobs() {
		c.Add(finding.New(finding.FitQueue, c.Queue.Path,
			"Kueue suspends a run with this label, but does not manage the namespace %s, so nothing resumes it; remove the label, or have the namespace added to Kueue's managedJobsNamespaceSelector",
			finding.Quote(c.Namespace)).AsUnknown())
		return
	}
	c.checkSuspended()
}

// suspendsJobs is true only if a dry-run shows it.
func (c *checker) suspendsJobs() bool {
	isSuspended, err := c.probeJob()
	return err == nil && isSuspended
}

// isKueueRunning reports whether a controller has been at one of the ClusterQueues.
func (c *checker) isKueueRunning() bool {
	objects, err := c.cluster.List(c.ctx, kueueKind("ClusterQueue"), "")
	return workload.IsUnreadable(err) || slices.ContainsFunc(untyped.ConvertAll[ClusterQueue](objects), ClusterQueue.isReconciled)
}

// probeJob sends a Job with the workload's queue and its first pod template, which the namespace's policies are likeliest to allow.
func (c *checker) probeJob() (isSuspended bool, _ error) {
	template := workload.FromTemplate(c.PodSets[0].Template, "v1", "Pod", "", &unstructured.Unstructured{})
	spec := untyped.Child(template.Object, "spec")
	spec["restartPolicy"] = string(corev1.RestartPolicyNever)
	job := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "batch/v1", "kind": "Job", "spec": map[string]any{"template": map[string]any{"spec": spec}},
	}}
	job.SetNamespace(c.Namespace)
	job.SetName("gantry-queue-probe")
	job.SetLabels(labels.Merge(c.Labels, labels.Set{LabelKueueQueue: cmp.Or(c.Queue.Name, defaultQueue)}))
	admitted, err := c.cluster.Admit(c.ctx, job)
	if err != nil {
		return false, err
	}
	return fieldpath.At[bool](admitted.Object, "spec", "suspend"), nil
}

// selectsNamespace is true where the namespace's labels are not known.
func (c *checker) selectsNamespace(written *metav1.LabelSelector) (isSelected, isUnreadable bool) {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil || selector.Empty() {
		return true, false
	}
	var namespace corev1.Namespace
	if err := c.read(workload.NamespaceKind, c.Namespace, c.Queue.Path, &namespace); err != nil {
		return true, workload.IsUnreadable(err)
	}
	return selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: c.Namespace})), false
}
