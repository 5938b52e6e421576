package fleet_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/yaml"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// node returns a GPU node with edits.
func node(t *testing.T, name, product string, edits ...string) *corev1.Node {
	var n corev1.Node
	object := Object(t, fmt.Sprintf(`metadata: {name: %q, labels: {nvidia.com/gpu.present: "true", nvidia.com/gpu.product: %q}}`, name, product), edits...)
	NoError(t, yaml.Unmarshal([]byte(YAML(t, object)), &n))
	return &n
}

func slice(t *testing.T, name, spec string) *resourcev1.ResourceSlice {
	var s resourcev1.ResourceSlice
	NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: %s}, spec: %s}", name, spec), &s))
	return &s
}

func Example() {
	node, _ := fleet.Profile("gcp", "h100")
	selection := fleet.Inventory{Nodes: []*corev1.Node{node}}.Select(fleet.Target{}, "")
	fmt.Printf("%+v\n", selection.Facts)
	// Output: {Platform:gcp Architecture:h100 Fabric:tcpxo TopologyMode:simple DomainCount:0}
}

func TestPlatform(t *testing.T) {
	for _, c := range []struct{ id, label, want string }{
		{want: "onprem"},
		{label: "[kubernetes.io/hostname]: my-forge-1", want: "forge"},
		{label: `[nke.nvidia.com/site-name]: ""`, want: "forge"},
		{id: "aws:///us-east-1a/i-1", label: "[kubernetes.io/hostname]: forge", want: "aws"},
		{id: "AWS:///us-east-1a/i-1", want: "onprem"},
		{id: "gce://p/z/n", want: "gcp"},
		{id: "azure:///subscriptions/s", want: "azure"},
		{id: "ocid1.instance.oc1", want: "oci"},
		{id: "oci://ocid1.instance.oc1", want: "onprem"},
		{id: "kubevirt://vm", label: `[node-role.together.ai/worker]: ""`, want: "togetherai"},
		{id: "kubevirt://vm", want: "onprem"},
		{id: "metal3://uid", want: "mistral"},
		{id: "nscale://instance/1", want: "nscale"},
		{id: "linode://1", want: "akamai"},
		{id: "openstack:///uid", want: "onprem"},
		{id: "kind://docker/a/b", want: "onprem"},
	} {
		edits := []string{fmt.Sprintf("spec.providerID: %q", c.id)}
		if c.label != "" {
			edits = append(edits, "metadata.labels"+c.label)
		}
		Equal(t, c.id+" "+c.label, c.want, fleet.Platform(node(t, "n", "", edits...)))
	}
}

func TestArchitecture(t *testing.T) {
	for product, want := range map[string]string{
		"NVIDIA-H100-80GB-HBM3": "h100", "NVIDIA-H100-80GB-HBM3-SHARED": "h100", "NVIDIA-GB200": "gb200", "NVIDIA GB300": "gb300",
		"NVIDIA-A100-SXM4-80GB": "a100", "NVIDIA-B300-SXM6-AC": "b300", "NVIDIA-L40S": "l40s", "NVIDIA-RTX-A6000": "rtx",
		"NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition": "rtxpro6000", "NVIDIA RTX Pro 6000": "rtxpro6000",
		"Tesla-T4": "tesla", "nvidia-h100": "nvidia", "-odd-one": "-odd-one", "": "",
	} {
		Equal(t, product, want, fleet.Architecture(product))
	}
}

func TestVote(t *testing.T) {
	for products, want := range map[string]string{
		"A100,H100,H100": "h100", "H100,A100": "h100", "A100,H100,H100,A100": "a100", ",,,H100": "h100", ",": "unknown",
	} {
		var inventory fleet.Inventory
		for i, product := range strings.Split(products, ",") {
			inventory.Nodes = append(inventory.Nodes, node(t, fmt.Sprint("n", i), product))
		}
		Equal(t, products, want, inventory.Select(fleet.Target{}, "").Facts.Architecture)
	}
}

func TestDefaultFabric(t *testing.T) {
	for pair, want := range map[string]string{
		"aws-gb300": "roce", "aws-h100": "efa", "azure-h100": "ib", "forge-h100": "ib", "togetherai-b200": "ib", "mistral-gb300": "ib",
		"nscale-b200": "ib", "oci-h100": "roce", "gcp-h100": "tcpxo", "gcp-gb200": "roce", "gcp-gb300": "roce", "gcp-a100": "", "onprem-gb300": "",
		"akamai-rtxpro6000": "",
	} {
		platform, arch, _ := strings.Cut(pair, "-")
		n, err := fleet.Profile(platform, arch)
		NoError(t, err)
		Equal(t, pair, want, fleet.Inventory{Nodes: []*corev1.Node{n}}.SelectAll("").Facts.Fabric)
	}
}

func TestFabricOfAWSGB300IsReadFromTheNodes(t *testing.T) {
	roce := func(name string, generation int, kind string) *resourcev1.ResourceSlice {
		return slice(t, fmt.Sprint(name, generation), fmt.Sprintf(`{driver: dra.networking.k8s.aws, nodeName: %[1]s, pool: {name: %[1]s, generation: %d},
  devices: [{name: d, attributes: {dra.vpc.amazonaws.com/deviceType: {string: %s}}}]}`, name, generation, kind))
	}
	for name, c := range map[string]struct {
		efa     [2]int
		slices  []*resourcev1.ResourceSlice
		unknown bool
		fabric  string
		doubt   bool
	}{
		"no signal gives the default silently": {fabric: "roce"},
		"EFA on all nodes":                     {efa: [2]int{1, 2}, fabric: "efa"},
		"RoCE on all nodes":                    {slices: []*resourcev1.ResourceSlice{roce("a", 1, "roce"), roce("b", 1, "roce")}, fabric: "roce"},
		"EFA on some nodes":                    {efa: [2]int{1, 0}, fabric: "roce", doubt: true},
		"both signals":                         {efa: [2]int{1, 1}, slices: []*resourcev1.ResourceSlice{roce("a", 1, "roce")}, fabric: "roce", doubt: true},
		"RoCE only in an old generation":       {efa: [2]int{1, 1}, slices: []*resourcev1.ResourceSlice{roce("a", 1, "roce"), roce("a", 2, "efa")}, fabric: "efa"},
		"slices that cannot be read":           {efa: [2]int{1, 1}, unknown: true, fabric: "roce", doubt: true},
	} {
		t.Run(name, func(t *testing.T) {
			inventory := fleet.Inventory{Slices: c.slices, SlicesUnknown: c.unknown}
			for i, name := range []string{"a", "b"} {
				inventory.Nodes = append(inventory.Nodes, node(t, name, "NVIDIA-GB300", "spec.providerID: aws:///z/i", fmt.Sprintf("status.allocatable[vpc.amazonaws.com/efa]: %d", c.efa[i])))
			}
			s := inventory.Select(fleet.Target{}, "")
			Equal(t, "fabric and doubt", []any{c.fabric, c.doubt}, []any{s.Facts.Fabric, s.FabricDoubt != ""})
		})
	}
}

func TestDomainsAreDistinctNonEmptyValues(t *testing.T) {
	var inventory fleet.Inventory
	for i, rack := range []string{"a", "b", "a", `""`} {
		inventory.Nodes = append(inventory.Nodes, node(t, fmt.Sprint("n", i), "H100", "metadata.labels.rack: "+rack))
	}
	Equal(t, "with a key", fleet.Facts{Platform: "onprem", Architecture: "h100", TopologyMode: "topology", DomainCount: 2}, inventory.Select(fleet.Target{}, "rack").Facts)
	Equal(t, "without", fleet.Facts{Platform: "onprem", Architecture: "h100", TopologyMode: "simple"}, inventory.Select(fleet.Target{}, "").Facts)
	Equal(t, "forced", fleet.Facts{Platform: "gcp", Architecture: "h100", Fabric: "tcpxo", TopologyMode: "simple"}, inventory.Select(fleet.Target{}, "").Forced("gcp"))
}

func TestProfilesDetectBackAsThemselves(t *testing.T) {
	Equal(t, "well-known profiles", 21, len(fleet.Profiles()))
	pairs := fleet.Profiles()
	for _, platform := range fleet.Platforms() {
		pairs = append(pairs, platform+"-h200", platform+"-a100")
	}
	for _, pair := range pairs {
		platform, arch, _ := strings.Cut(pair, "-")
		n, err := fleet.Profile(platform, arch)
		NoError(t, err)
		facts := fleet.Inventory{Nodes: []*corev1.Node{n}}.Select(fleet.Target{}, "").Facts
		Equal(t, "detected", pair, facts.Platform+"-"+facts.Architecture)
	}
	Equal(t, "synthetic IDs", []string{"aws://synthetic/render", "ocid1.synthetic.render", "linode://synthetic/render", ""},
		[]string{fleet.SyntheticProviderID("aws"), fleet.SyntheticProviderID("oci"), fleet.SyntheticProviderID("akamai"), fleet.SyntheticProviderID("forge")})
}

func TestProfileRefusesWhatCannotBeDetected(t *testing.T) {
	for pair, want := range map[[2]string]string{
		{"AWS", "h100"}: `did you mean "aws"?`, {"eks", "h100"}: "use one of akamai", {"aws", "H100"}: `did you mean "h100"?`,
		{"aws", "h100-sxm"}: "one lower-case word", {"aws", ""}: "one lower-case word",
	} {
		_, err := fleet.Profile(pair[0], pair[1])
		Contains(t, fmt.Sprint(err), want)
	}
}
