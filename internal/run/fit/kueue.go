package fit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/kueue"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kueue holds a run back until its queue admits it, and says why only in an object of its own.

func kueueKind(kind string) schema.GroupKind { return schema.GroupKind{Group: kueue.Group, Kind: kind} }

var (
	localQueueKind = kueueKind("LocalQueue")
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
)

// defaultQueue takes the runs that name none, in a namespace that has it.
const defaultQueue = "default"

func queueOf(r *run.Run) string {
	return cmp.Or(r.Labels[kueue.LabelQueue], r.JobSetLabel(kueue.LabelQueue))
}

// checkKueue returns the ways in which the run's queue could admit it, the likeliest first. There are none without a queue.
func (c *checker) checkKueue() []flavors {
	name := queueOf(c.Run)
	queue := c.findClusterQueue(name)
	if queue == nil {
		if name == "" && ptr.Deref(c.Run.TrainJob.Suspend, false) {
			c.Add(finding.New(finding.FitBusy, c.Run.Path.Child("suspend"), "is true and the run is in no queue, so it waits until someone resumes it; remove it"))
		}
		return nil
	}
	if class := c.Run.Labels[kueue.LabelPriorityClass]; class != "" {
		kind := kueueKind("WorkloadPriorityClass")
		path := c.Run.LabelsPath.Key(kueue.LabelPriorityClass)
		if apierrors.IsNotFound(c.read(kind, class, path, &struct{}{})) {
			c.Add(finding.New(finding.FitQueue, path, "there is no WorkloadPriorityClass %s; %s", finding.Quote(class), c.nearest(kind, class, "create it, or name one that exists")))
		}
	}
	return c.assignFlavors(queue)
}

func (c *checker) queuePath() *field.Path {
	if c.Run.Labels[kueue.LabelQueue] == "" && c.Run.JobSetLabel(kueue.LabelQueue) != "" {
		return c.Run.LocateJobSet("metadata.labels[" + kueue.LabelQueue + "]")
	}
	return c.Run.LabelsPath.Key(kueue.LabelQueue)
}

func (c *checker) refuseQueue(format string, args ...any) {
	c.Add(finding.New(finding.FitQueue, c.queuePath(), format, args...))
}

// findClusterQueue returns nil where there is none, or none that takes the run.
func (c *checker) findClusterQueue(name string) *kueue.ClusterQueue {
	fields, err := c.cluster.Get(c.ctx, localQueueKind, c.Run.Namespace, cmp.Or(name, defaultQueue))
	var local kueue.LocalQueue
	switch {
	case err == nil && run.Decode(fields, &local) == nil:
	case name == "":
		return nil
	case apierrors.IsNotFound(err):
		c.refuseQueue("the namespace has no LocalQueue %s, so Kueue never admits the run; %s",
			finding.Quote(name), c.nearest(localQueueKind, name, "create it, or name a queue that exists"))
		return nil
	default:
		c.isQueueUnknown = !errors.Is(err, answer.ErrNoKind)
		c.NoteUnanswered("LocalQueue/"+name, c.queuePath(), err)
		return nil
	}

	queue := &kueue.ClusterQueue{}
	err = c.read(kueueKind("ClusterQueue"), local.Spec.ClusterQueue, c.queuePath(), queue)
	leads := fmt.Sprintf("the LocalQueue %s leads to the ClusterQueue %s", finding.Quote(cmp.Or(name, defaultQueue)), finding.Quote(local.Spec.ClusterQueue))
	switch {
	case apierrors.IsNotFound(err):
		c.refuseQueue("%s, which does not exist; create it, or use another queue", leads)
		return nil
	case err != nil:
		return nil
	case !c.selectsNamespace(queue):
		c.refuseQueue("%s, whose namespaceSelector does not select this namespace; use another queue, or have the namespace added", leads)
		return nil
	case strings.HasPrefix(local.Spec.StopPolicy, "Hold") || strings.HasPrefix(queue.Spec.StopPolicy, "Hold"):
		c.Add(finding.New(finding.FitBusy, c.queuePath(), "%s, and one of the two is on hold; wait until its stopPolicy is lifted, or use another queue", leads))
	}
	return queue
}

// selectsNamespace is true where the namespace's labels are not known.
func (c *checker) selectsNamespace(queue *kueue.ClusterQueue) bool {
	selector, err := metav1.LabelSelectorAsSelector(queue.Spec.NamespaceSelector)
	if queue.Spec.NamespaceSelector == nil || err != nil || selector.Empty() {
		return queue.Spec.NamespaceSelector != nil
	}
	var namespace corev1.Namespace
	if c.read(namespaceKind, c.Run.Namespace, c.queuePath(), &namespace) != nil {
		return true
	}
	return selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: c.Run.Namespace}))
}
