package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// With topology-aware scheduling Kueue chooses the nodes itself, and admits a workload only if its pods fit on them.

// The annotations by which a pod template asks for that.
const (
	requiredTopology      = kueueGroup + "/podset-required-topology"
	preferredTopology     = kueueGroup + "/podset-preferred-topology"
	unconstrainedTopology = kueueGroup + "/podset-unconstrained-topology"
	sliceTopology         = kueueGroup + "/podset-slice-required-topology"
	sliceSize             = kueueGroup + "/podset-slice-size"
	sliceConstraints      = sliceTopology + "-constraints"
)

func annotationOf(pods *workload.PodSet, key string) string {
	return fieldpath.At[string](pods.Template, "metadata", "annotations", key)
}

func asksForTopology(pods *workload.PodSet) bool {
	keys := []string{requiredTopology, preferredTopology, unconstrainedTopology, sliceTopology, sliceConstraints}
	return slices.ContainsFunc(keys, func(key string) bool { return annotationOf(pods, key) != "" })
}

// hasOnlyTopologies reports a queue that places every pod set by topology, whether that asks for it or not.
func (q *openQueue) hasOnlyTopologies() bool {
	for _, flavor := range q.flavors {
		if flavor.Spec.TopologyName == "" {
			return false
		}
	}
	return len(q.flavors) > 0
}

// topologyMismatch says why a flavor and a pod set do not agree on topology, or is "".
func topologyMismatch(queue *openQueue, pods *workload.PodSet, flavor ResourceFlavor) string {
	name := flavor.Spec.TopologyName
	switch asks := asksForTopology(pods); {
	case asks && name == "":
		return "has no topology, which their annotation asks for"
	case !asks && name != "" && !queue.hasOnlyTopologies():
		return "takes only pods with an annotation such as " + unconstrainedTopology
	}
	levels := queue.levels[name]
	for _, key := range []string{requiredTopology, preferredTopology, sliceTopology} {
		if level := annotationOf(pods, key); level != "" && levels != nil && !slices.Contains(levels, level) {
			return fmt.Sprintf("has no level %s, but only %s", finding.Quote(level), finding.List(levels))
		}
	}
	return ""
}

// topologyOf returns nil for a flavor that has none.
func topologyOf(queue *openQueue, pods *workload.PodSet, flavor ResourceFlavor) *workload.Topology {
	if flavor.Spec.TopologyName == "" {
		return nil
	}
	topology := &workload.Topology{Name: flavor.Spec.TopologyName, Levels: queue.levels[flavor.Spec.TopologyName]}
	topology.AskedLevel = cmp.Or(annotationOf(pods, requiredTopology), annotationOf(pods, preferredTopology))
	topology.HasSlices = annotationOf(pods, sliceTopology) != "" || annotationOf(pods, sliceConstraints) != ""
	require := func(key string, groupSize int) {
		if level := annotationOf(pods, key); level != "" {
			path := pods.Locate.Path("metadata.annotations[" + key + "]")
			topology.Colocations = append(topology.Colocations, workload.Colocation{Label: level, GroupSize: groupSize, Annotation: key, Path: path})
		}
	}
	require(requiredTopology, cmp.Or(pods.PodsPerTurn, pods.Count()))
	size, err := strconv.Atoi(annotationOf(pods, sliceSize))
	if err != nil {
		size = pods.Parallelism // which is the default for a JobSet
	}
	require(sliceTopology, size)
	return topology
}

// checkTopologyWithoutFlavor reports a pod set that is to be placed by topology, but asks for nothing and so gets no flavor.
func (c *checker) checkTopologyWithoutFlavor(queue *openQueue, choice []workload.QueuedPodSet) {
	for _, pods := range choice {
		if pods.Count() > 0 && pods.Flavor.Name == "" && (asksForTopology(pods.PodSet) || queue.hasOnlyTopologies()) {
			c.Add(finding.New(finding.FitQueue, pods.LocateResources(),
				"the pods of %s ask for nothing that the ClusterQueue %s covers, so Kueue finds no topology for them and holds the run; request some cpu",
				pods, finding.Quote(queue.Name)).AsUnknown())
		}
	}
}
