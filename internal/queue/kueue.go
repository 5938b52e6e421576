package queue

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

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kueue holds a run back until its queue admits it, and says why only in an object of its own.

func kueueKind(kind string) schema.GroupKind { return schema.GroupKind{Group: kueueGroup, Kind: kind} }

var localQueueKind = kueueKind("LocalQueue")

// defaultQueue takes the workloads that name none, in a namespace that has it.
const defaultQueue = "default"

// kueueState is a ClusterQueue that takes the workload, with all that it refers to.
type kueueState struct {
	quotas  queueQuotas
	flavors map[string]ResourceFlavor
}

// readKueue reports what keeps the workload out of its queue, whatever its pods ask for.
func (c *checker) readKueue() (_ *kueueState, isUnknown bool) {
	local, isUnknown := c.readLocalQueue()
	if local == nil {
		if c.Queue.Name == "" && c.Queue.SuspendPath != nil {
			c.Add(finding.New(finding.FitBusy, c.Queue.SuspendPath, "is true and the run is in no queue, so it waits until someone resumes it; remove it").AsNotNow())
		}
		return nil, isUnknown
	}
	queue := c.readClusterQueue(local)
	if queue == nil {
		return nil, false
	}
	c.checkPriorityClass()
	flavors, areAllKnown := c.readFlavors(queue)
	if !areAllKnown {
		return nil, false
	}
	return &kueueState{quotas: c.quotasOf(queue), flavors: flavors}, false
}

func (c *checker) checkPriorityClass() {
	kind, class := kueueKind("WorkloadPriorityClass"), c.Labels[labelPriorityClass]
	path := c.LabelsPath.Key(labelPriorityClass)
	if class != "" && apierrors.IsNotFound(c.read(kind, class, path, &struct{}{})) {
		c.Add(finding.New(finding.FitQueue, path, "there is no WorkloadPriorityClass %s; %s",
			finding.Quote(class), c.hintAtName(kind, class, "create it, or name one that exists")))
	}
}

func (c *checker) refuseQueue(format string, args ...any) {
	c.Add(finding.New(finding.FitQueue, c.Queue.Path, format, args...))
}

// readLocalQueue returns nil where the workload has none.
func (c *checker) readLocalQueue() (_ *LocalQueue, isUnknown bool) {
	name, local := c.Queue.Name, &LocalQueue{}
	err := cluster.GetInto(c.ctx, c.cluster, localQueueKind, c.Namespace, cmp.Or(name, defaultQueue), local)
	switch {
	case err == nil:
		return local, false
	case name == "":
		return nil, false
	case apierrors.IsNotFound(err):
		c.refuseQueue("the namespace has no LocalQueue %s, so Kueue never admits the run; %s",
			finding.Quote(name), c.hintAtName(localQueueKind, name, "create it, or name a queue that exists"))
		return nil, false
	}
	c.Add(workload.Unanswered("LocalQueue/"+name, c.Queue.Path, err)...)
	return nil, !errors.Is(err, answer.ErrNoKind)
}

// readClusterQueue returns nil where there is none that takes the workload.
func (c *checker) readClusterQueue(local *LocalQueue) *ClusterQueue {
	queue := &ClusterQueue{}
	err := c.read(kueueKind("ClusterQueue"), local.Spec.ClusterQueue, c.Queue.Path, queue)
	leads := fmt.Sprintf("the LocalQueue %s leads to the ClusterQueue %s", finding.Quote(cmp.Or(c.Queue.Name, defaultQueue)), finding.Quote(local.Spec.ClusterQueue))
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
		c.Add(finding.New(finding.FitBusy, c.Queue.Path, "%s, and one of the two is on hold; wait until its stopPolicy is lifted, or use another queue", leads).AsNotNow())
	}
	return queue
}

// selectsNamespace is true where the namespace's labels are not known.
func (c *checker) selectsNamespace(queue *ClusterQueue) bool {
	selector, err := metav1.LabelSelectorAsSelector(queue.Spec.NamespaceSelector)
	if queue.Spec.NamespaceSelector == nil || err != nil || selector.Empty() {
		return queue.Spec.NamespaceSelector != nil
	}
	var namespace corev1.Namespace
	if c.read(workload.NamespaceKind, c.Namespace, c.Queue.Path, &namespace) != nil {
		return true
	}
	return selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: c.Namespace}))
}
