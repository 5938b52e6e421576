package cluster

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func read(t *testing.T, text string) *Offline {
	nodes, err := ReadNodes("-", strings.NewReader(text))
	NoError(t, err)
	return NewOffline(nodes, &Files{})
}

// testdata/snapshot-v1alpha1.yaml is the output of the first release. It must never change.
func TestAReleasedSnapshotOpensWhole(t *testing.T) {
	text := File(t, "testdata/snapshot-v1alpha1.yaml")
	offline := read(t, text)
	inventory, err := offline.Inventory(t.Context())
	NoError(t, err)
	again, err := offline.Snapshot(t.Context(), Describe(inventory, offline.NUMA(t.Context())))
	NoError(t, err)
	Equal(t, "the snapshot of it", text, YAML(t, again))
}

func TestWhatANodesFileSaysOfATarget(t *testing.T) {
	type seen struct {
		Nodes         []string
		SlicesUnknown bool
	}
	node := func(name string) string {
		return "{kind: Node, metadata: {name: " + name + ", labels: {nvidia.com/gpu.present: 'true'}}}"
	}
	both := node("a") + ", " + node("b")
	for name, c := range map[string]struct {
		text string
		want seen
	}{
		"kubectl's list is a cluster":       {text: "{kind: List, items: [" + both + "]}", want: seen{Nodes: []string{"b"}, SlicesUnknown: true}},
		"a bare list is the target already": {text: "[" + both + "]", want: seen{Nodes: []string{"a", "b"}, SlicesUnknown: true}},
		"a snapshot knows of no slices":     {text: "{kind: NodeSnapshotList, items: [" + both + "]}", want: seen{Nodes: []string{"b"}}},
		"other kinds are skipped":           {text: "{kind: List, items: [" + both + ", {kind: Pod}, {kind: ResourceSlice}]}", want: seen{Nodes: []string{"b"}}},
	} {
		t.Run(name, func(t *testing.T) {
			offline := read(t, c.text)
			inventory, err := offline.Inventory(t.Context())
			NoError(t, err)
			target, err := offline.Fleet(t.Context(), fleet.Target{NodeNames: []string{"b"}}, "", false)
			NoError(t, err)
			got := seen{SlicesUnknown: inventory.SlicesUnknown}
			for _, node := range target.Nodes {
				got.Nodes = append(got.Nodes, node.Name)
			}
			Equal(t, "what is seen", c.want, got)
		})
	}
}

func TestANodesFileThatCannotBeRead(t *testing.T) {
	for text, want := range map[string]string{
		"kind: Pod":  "has no Node",
		"kind: node": ":1: is not a Node",
		"kind: Node\nmetadata:\n  labels:\n    a: 1": `:4: the label "a" must be a string`,
	} {
		_, err := ReadNodes("-", strings.NewReader(text))
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestTheManifestsLieOnTopOfAnySource(t *testing.T) {
	namespace := func(name, env string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: Object(t, "{apiVersion: v1, kind: Namespace}", "metadata.name: "+name, "metadata.labels.env: "+env)}
	}
	stored := func(name string) client.Object {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"env": "old"}}}
	}
	below := Nodes{objects: map[*fact][]client.Object{namespaceFact: {stored("both"), stored("stored")}}}
	files := &Files{}
	files.Hold(namespace("both", "new"))
	view := reader{source: overlay{source: below, files: files}}
	for name, want := range map[string]labels.Set{"both": {"env": "new"}, "stored": {"env": "old"}, "unknown": {}} {
		got, err := view.NamespaceLabels(t.Context(), name)
		NoError(t, err)
		Equal(t, name, labels.Merge(want, labels.Set{"kubernetes.io/metadata.name": name}), got)
	}

	got, err := NewHybrid(&Live{}, files).NamespaceLabels(t.Context(), "both")
	NoError(t, err)
	Equal(t, "in a hybrid", "new", got["env"])
}
