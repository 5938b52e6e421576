package fleet_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/yaml"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func names(nodes []*corev1.Node) string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.Name)
	}
	return strings.Join(all, " ")
}

func target(t *testing.T, text string) (parsed fleet.Target) {
	NoError(t, yaml.UnmarshalStrict([]byte(text), &parsed))
	return parsed
}

func TestSelect(t *testing.T) {
	inventory := fleet.Inventory{Nodes: []*corev1.Node{
		node(t, "b", "H100", "metadata.labels.pool: blue", "spec.taints: [{key: burn, value: hot, effect: NoSchedule}]"),
		node(t, "a", "H100", "metadata.labels.pool: red"),
		node(t, "Z", "H100"),
		node(t, "cordoned", "H100", "spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}"),
		node(t, "cpu", "", "metadata.labels: {pool: red}"),
	}}
	for text, want := range map[string]string{
		`{}`:                        "Z a b",
		`nodeSelector: {pool: red}`: "a",
		`matchExpressions: [{key: pool, operator: In, values: [blue, red]}]`: "a b",
		`matchExpressions: [{key: pool, operator: NotIn, values: [blue]}]`:   "Z a",
		`matchExpressions: [{key: pool, operator: Exists}]`:                  "a b",
		`matchExpressions: [{key: pool, operator: DoesNotExist}]`:            "Z",
		`matchExpressions: [{key: pool, operator: Gt, values: ["1"]}]`:       "",
		`matchExpressions: [{key: pool, operator: In}]`:                      "",
		`matchExpressions: [{key: pool, operator: Exists, values: [red]}]`:   "",
		`matchExpressions: [{key: "not a key", operator: DoesNotExist}]`:     "",
		`nodeNames: [b, gone]`:                                          "b",
		`{nodeNames: [b], nodeSelector: {pool: red}}`:                   "",
		`taintSelectors: [{key: burn}]`:                                 "b",
		`taintSelectors: [{key: burn, value: hot, effect: NoSchedule}]`: "b",
		`taintSelectors: [{key: burn, value: cold}]`:                    "",
		`taintSelectors: [{key: burn, effect: NoExecute}]`:              "",
		`taintSelectors: [{key: burn}, {key: other}]`:                   "",
		`taintSelectors: [{key: node.kubernetes.io/unschedulable}]`:     "cordoned",
	} {
		Equal(t, text, want, names(inventory.Select(target(t, text), "").Nodes))
	}
	Equal(t, "dropped", map[fleet.Filter][]string{fleet.ByCordon: {"cordoned"}, fleet.ByGPUPresence: {"cpu"}}, inventory.Select(fleet.Target{}, "").Dropped)
}

func TestProductIsSynthesizedFromResourceSlices(t *testing.T) {
	gpu := func(name, node, devices string) *resourcev1.ResourceSlice {
		return slice(t, name, "{driver: gpu.nvidia.com, nodeName: "+node+", devices: "+devices+"}")
	}
	inventory := fleet.Inventory{
		Nodes: []*corev1.Node{node(t, "labelled", "NVIDIA-GB300"), node(t, "bare", ""), node(t, "other-driver", "")},
		Slices: []*resourcev1.ResourceSlice{
			gpu("s2", "bare",
				`[{name: v, attributes: {productName: {string: X}, type: {string: vfio}}}, {name: g, attributes: {productName: {string: " NVIDIA  GB300 (®)"}}}]`),
			gpu("s1", "bare", `[{name: g, attributes: {productName: {string: NVIDIA H100}}}]`),
			gpu("s3", "labelled", `[{name: g, attributes: {productName: {string: NVIDIA H100}}}]`),
			slice(t, "s4", `{driver: example.com, nodeName: other-driver, devices: [{name: g, attributes: {productName: {string: NVIDIA H100}}}]}`),
		},
	}
	s := inventory.Select(fleet.Target{}, "")
	Equal(t, "synthesized", []string{"bare"}, s.Synthesized)
	Equal(t, "majority", "bare labelled", names(s.Majority))
	Equal(t, "products", []string{"NVIDIA-GB300"}, s.Products)
	Equal(t, "the inventory's own label", "", inventory.Nodes[1].Labels[fleet.LabelGPUProduct])
	Equal(t, "DRA GPUs", map[string]int{"bare": 2, "labelled": 1}, inventory.DRAGPUs())
}

func TestCheck(t *testing.T) {
	aws, gcp := "spec.providerID: aws:///z/i", "spec.providerID: gce://p/z/n"
	for name, c := range map[string]struct {
		nodes  []*corev1.Node
		target string
		want   []string
	}{
		"one kind of node is fine": {nodes: []*corev1.Node{node(t, "a", "H100", aws)}},
		"two platforms": {
			nodes: []*corev1.Node{node(t, "a", "H100", aws), node(t, "b", "H100", gcp)},
			want:  []string{`aws: "a"; gcp: "b"`, "[workflow.mixed-platforms]"},
		},
		"two architectures": {
			nodes: []*corev1.Node{node(t, "a", "A100"), node(t, "b", "H100"), node(t, "c", "H100")},
			want:  []string{`only the "h100" nodes and leaves out "a"`, "[workflow.mixed-gpus]"},
		},
		"an empty target names the filter": {
			nodes: []*corev1.Node{node(t, "a", "H100")}, target: "nodeSelector: {pool: red}",
			want: []string{"nodeSelector: 1 left out", "[workflow.no-nodes]"},
		},
		"an operator that matches nothing is explained": {
			nodes: []*corev1.Node{node(t, "a", "H100")}, target: `matchExpressions: [{key: rack, operator: Lt, values: ["4"]}]`,
			want: []string{"matchExpressions[0] can match no node", "use In, NotIn"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := fleet.Inventory{Nodes: c.nodes}.Select(target(t, c.target), "").Check()
			Equal(t, "findings", min(1, len(c.want)), len(found))
			if len(found) == 1 {
				Contains(t, found[0].String(), c.want...)
			}
		})
	}
}
