package cluster

import (
	"context"
	"io"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Nodes stands in for a cluster's hardware. The zero value has none.
type Nodes struct {
	// Targeted says that these are the target nodes already, and not a whole cluster.
	Targeted bool
	// MadeUp marks a profile. Given, if set, are the facts that it stands for.
	MadeUp bool
	Given  *fleet.Facts

	objects map[*fact][]client.Object
	// partial says that a kind with no objects may only have been left out.
	partial bool
	// autoscaled says that a snapshot's cluster runs an autoscaler.
	autoscaled bool
	// recorded is nil unless they are from `gantry snapshot`.
	recorded *recorded
	derived  *memo
}

// CRDs returns those of a snapshot, or else the stand-ins.
func (n Nodes) CRDs() *crd.Set {
	if n.recorded == nil {
		return crd.StandIns
	}
	return &n.recorded.crds
}

// Profile returns the one made-up node of a platform and an architecture.
func Profile(platform, arch string) (Nodes, error) {
	node, err := fleet.Profile(platform, arch)
	return Nodes{objects: map[*fact][]client.Object{nodeFact: {node}}, Targeted: true, MadeUp: true}, err
}

// AnyNodes returns a made-up node that stands for those of any cluster.
func AnyNodes() Nodes {
	nodes, _ := Profile("onprem", fleet.UnknownArchitecture) // any word is an architecture
	nodes.Given = &fleet.Facts{Platform: "onprem", Architecture: fleet.UnknownArchitecture}
	return nodes
}

func (n Nodes) version(context.Context, *fact) string {
	if n.derived == nil {
		return "" // nothing is worth keeping of one node
	}
	return unchanging
}

func (n Nodes) list(_ context.Context, f *fact) ([]client.Object, error) {
	if n.partial && n.objects[f] == nil {
		return nil, answer.ErrNotChecked
	}
	return n.objects[f], nil
}

func (n Nodes) get(_ context.Context, f *fact, name string) (client.Object, error) {
	for _, object := range n.objects[f] {
		if object.GetName() == name {
			return object, nil
		}
	}
	if f.offline == manifests && n.recorded != nil {
		return n.recorded.objects.fact(f, name)
	}
	return nil, answer.ErrNotChecked
}

// ReadNodes reads a snapshot or a nodes file. A bare list is nvcrectl's form, and holds the
// target nodes. Anything else is taken as a cluster, such as kubectl prints:
// Nodes, with any ResourceSlices and NUMA objects.
func ReadNodes(name string, stdin io.Reader) (Nodes, error) {
	documents, err := manifest.ReadFile(name, stdin)
	if err != nil {
		return Nodes{}, err
	}
	nodes := Nodes{objects: map[*fact][]client.Object{}, derived: newMemo(len(allFacts))}
	if len(documents) == 1 {
		_, nodes.Targeted = documents[0].Value.([]any)
	}
	for _, d := range manifest.Flatten(documents) {
		if err := nodes.add(d); err != nil {
			return Nodes{}, err
		}
	}
	if len(documents) > 0 && documents[0].Kind() == ClusterSnapshotKind {
		nodes.recorded, err = readRecorded(documents[0])
	} else if len(nodes.objects[nodeFact]) == 0 {
		err = &manifest.Error{File: name, Message: "has no Node; make one with `gantry snapshot`, or with `kubectl get nodes -o yaml`"}
	}
	if err != nil {
		return Nodes{}, err
	}
	nodes.partial = documents[0].Kind() != SnapshotKind && nodes.recorded.coverageOf(SliceKind) != Listed
	nodes.autoscaled = documents[0].Object()[snapshotAutoscaled] == true
	return nodes, nil
}

// add skips the kinds that are no facts of hardware.
func (n Nodes) add(d manifest.Document) error {
	if d.Object() == nil {
		return d.Errorf("", "is not a Node; make the file with `kubectl get nodes -o yaml`")
	}
	kind := d.Kind()
	if kind == "" && (d.Object()["metadata"] != nil || d.Object()["spec"] != nil) {
		kind = nodeFact.kind.Kind
	}
	for _, f := range allFacts {
		if f.offline == nodesFile && f.kind.Kind == kind {
			object := f.newObject()
			n.objects[f] = append(n.objects[f], object)
			if slice, isSlice := object.(*resourcev1.ResourceSlice); isSlice {
				return decodeSlice(d, slice)
			}
			return decodeDocument(d, object)
		}
	}
	if kind == "" || strings.EqualFold(kind, nodeFact.kind.Kind) {
		return d.Errorf("kind", "is not a Node; it needs kind: Node, and metadata with its labels")
	}
	return nil
}

func decodeDocument(d manifest.Document, into client.Object) error {
	if untyped, isUntyped := into.(*unstructured.Unstructured); isUntyped {
		untyped.Object = d.Object()
		return nil
	}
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
