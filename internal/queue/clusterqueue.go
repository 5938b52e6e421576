package queue

import (
	"cmp"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The controllers of the admission checks that change where a workload runs.
const (
	multiKueueController   = kueueGroup + "/multikueue"
	provisioningController = kueueGroup + "/provisioning-request"
)

// openQueue is a ClusterQueue that takes the workload's namespace, with all that it refers to.
type openQueue struct {
	*ClusterQueue
	// flavors lacks those that could not be read, and levels the Topologies that could not.
	flavors map[string]ResourceFlavor
	levels  map[string][]string
	// controllers are those of its admission checks.
	controllers     sets.Set[string]
	hasUnknownCheck bool
	// isWhole says that all that it refers to has been read, and hasMissingPart that something does not exist.
	isWhole, hasMissingPart bool
}

// readClusterQueue returns nil where there is none that could admit the workload, or that is not known.
func (c *checker) readClusterQueue(local *LocalQueue) (*openQueue, error) {
	queue := &ClusterQueue{}
	err := c.read(kueueKind("ClusterQueue"), local.Spec.ClusterQueue, c.Queue.Path, queue)
	leads := fmt.Sprintf("the LocalQueue %s leads to the ClusterQueue %s", finding.Quote(cmp.Or(c.Queue.Name, defaultQueue)), finding.Quote(local.Spec.ClusterQueue))
	if apierrors.IsNotFound(err) {
		c.refuseQueue("%s, which does not exist; create it, or use another queue", leads)
	}
	if err != nil {
		return nil, err
	}
	isSelected := false
	if selector := queue.Spec.NamespaceSelector; selector != nil {
		isSelected, _ = c.selectsNamespace(selector)
	}
	if !isSelected {
		c.refuseQueue("%s, whose namespaceSelector does not select this namespace; use another queue, or have the namespace added", leads)
		return nil, nil
	}
	open := c.readParts(queue)
	if open.hasMissingPart {
		return nil, nil
	}
	if strings.HasPrefix(local.Spec.StopPolicy, "Hold") || strings.HasPrefix(queue.Spec.StopPolicy, "Hold") {
		c.waitInQueue("%s, and one of the two is on hold; wait until its stopPolicy is lifted, or use another queue", leads)
	}
	c.checkActive(open)
	return open, nil
}

// readParts refuses a queue that names a missing object, since that makes all of it inactive.
func (c *checker) readParts(queue *ClusterQueue) *openQueue {
	open := &openQueue{ClusterQueue: queue, flavors: map[string]ResourceFlavor{}, levels: map[string][]string{}, controllers: sets.New[string](), isWhole: true}
	read := func(kind, name string, into any) error {
		err := c.read(kueueKind(kind), name, c.Queue.Path, into)
		if apierrors.IsNotFound(err) {
			open.hasMissingPart = true
			c.refuseQueue("the ClusterQueue %s is inactive, because its %s %s does not exist; create it, or use another queue", finding.Quote(queue.Name), kind, finding.Quote(name))
		}
		open.isWhole = open.isWhole && err == nil
		return err
	}
	for _, name := range queue.flavorNames() {
		var flavor ResourceFlavor
		if read("ResourceFlavor", name, &flavor) != nil {
			continue
		}
		open.flavors[name] = flavor
		var topology Topology
		if name := flavor.Spec.TopologyName; name != "" && open.levels[name] == nil && read("Topology", name, &topology) == nil {
			open.levels[name] = topology.labels()
		}
	}
	for _, name := range queue.checkNames() {
		var check AdmissionCheck
		err := read("AdmissionCheck", name, &check)
		if check.Spec.ControllerName != provisioningController || !c.onlyLooksForRoom(check) {
			open.controllers.Insert(check.Spec.ControllerName)
		}
		if err == nil && queue.isReconciled() && !meta.IsStatusConditionTrue(check.Status.Conditions, "Active") {
			c.waitInQueue("the ClusterQueue %s is inactive until its AdmissionCheck %s is active; wait for that, or use another queue", finding.Quote(queue.Name), finding.Quote(name))
		}
		open.hasUnknownCheck = open.hasUnknownCheck || err != nil
	}
	return open
}

// onlyLooksForRoom reports a provisioning check that is known to add no nodes.
func (c *checker) onlyLooksForRoom(check AdmissionCheck) bool {
	config, _ := c.cluster.Get(c.ctx, kueueKind("ProvisioningRequestConfig"), "", check.Spec.Parameters.Name)
	return strings.HasPrefix(fieldpath.At[string](config, "spec", "provisioningClassName"), "check-capacity.")
}

// checkActive believes what Kueue says of the queue, unless that is older than what has just been read.
func (c *checker) checkActive(queue *openQueue) {
	active := meta.FindStatusCondition(queue.Status.Conditions, "Active")
	if active == nil || active.Status != metav1.ConditionFalse || queue.isReconciled() && active.ObservedGeneration < queue.Generation {
		return
	}
	says := fmt.Sprintf("Kueue says that the ClusterQueue %s is inactive: %s", finding.Quote(queue.Name), finding.Quote(active.Message))
	switch isOfMissingPart := strings.HasSuffix(active.Reason, "NotFound"); {
	case active.Reason == "Stopped", isOfMissingPart && queue.isWhole:
	case isOfMissingPart, strings.Contains(active.Reason, "MultiKueue"):
		c.refuseQueue("%s; have it mended, or use another queue", says)
	default:
		c.waitInQueue("%s; wait until it is active, or use another queue", says)
	}
}
