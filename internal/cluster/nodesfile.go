package cluster

import (
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// ReadNodes reads a nodes file. A bare list is nvcrectl's form, and holds the
// target nodes. Anything else is taken as a cluster, such as kubectl prints:
// Nodes, with any ResourceSlices and NUMA objects.
func ReadNodes(name string, stdin io.Reader) (Nodes, error) {
	documents, err := manifest.ReadFile(name, stdin)
	if err != nil {
		return Nodes{}, err
	}
	var nodes Nodes
	if len(documents) == 1 {
		_, nodes.Targeted = documents[0].Value.([]any)
	}
	for _, d := range manifest.Flatten(documents) {
		if err := nodes.add(d); err != nil {
			return Nodes{}, err
		}
	}
	if len(nodes.Nodes) == 0 {
		return Nodes{}, &manifest.Error{File: name, Message: "has no Node; make one with `kubectl get nodes -o yaml`"}
	}
	nodes.SlicesUnknown = nodes.Slices == nil && documents[0].Kind() != SnapshotKind
	return nodes, nil
}

func (n *Nodes) add(d manifest.Document) error {
	name := fieldpath.At[string](d.Object(), "metadata", "name")
	switch kind := d.Kind(); {
	case d.Object() == nil:
		return d.Errorf("", "is not a Node; make the file with `kubectl get nodes -o yaml`")
	case kind == nodeKind.Kind || kind == "" && (d.Object()["metadata"] != nil || d.Object()["spec"] != nil):
		node := &corev1.Node{}
		n.Nodes = append(n.Nodes, node)
		return decodeDocument(d, node)
	case kind == sliceKind.Kind:
		slice := &resourcev1.ResourceSlice{}
		n.Slices = append(n.Slices, slice)
		return decodeDocument(d, slice)
	case kind == topologyKind.Kind:
		if n.NUMA.Topologies == nil {
			n.NUMA.Topologies = map[string]*fit.Topology{}
		}
		n.NUMA.Topologies[name] = fit.ReadTopology(d.Object())
	case kind == schedulerKind.Kind:
		n.NUMA.Scheduler = fit.ReadScheduler(d.Object())
	case kind == "" || strings.EqualFold(kind, nodeKind.Kind):
		return d.Errorf("kind", "is not a Node; it needs kind: Node, and metadata with its labels")
	}
	return nil
}

func decodeDocument(d manifest.Document, into any) error {
	for key, value := range fieldpath.At[map[string]any](d.Object(), "metadata", "labels") {
		if _, ok := value.(string); !ok && value != nil {
			return d.Errorf("metadata.labels."+key, "the label %s must be a string; put its value in quotes", finding.Quote(key))
		}
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object(), into); err != nil {
		return d.Errorf("", "this object has a field of the wrong type: %v", err)
	}
	return nil
}
