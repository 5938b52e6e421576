package fleet

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// gpuDriver is the DRA driver that publishes NVIDIA GPUs.
const gpuDriver = "gpu.nvidia.com"

var notInProduct = regexp.MustCompile(`[^A-Za-z0-9\-_. ]`)

// withProducts fills in the product label from ResourceSlices, for clusters
// that publish their GPUs only through DRA. It returns the names it filled in.
func (inv Inventory) withProducts(nodes []*corev1.Node) (_ []*corev1.Node, synthesized []string) {
	if !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return n.Labels[LabelGPUProduct] == "" }) {
		return nodes, nil
	}
	products := inv.DRAProducts()
	for i, node := range nodes {
		if product := products[node.Name]; product != "" && node.Labels[LabelGPUProduct] == "" {
			labelled := *node
			labelled.Labels = maps.Clone(node.Labels)
			labelled.Labels[LabelGPUProduct] = product
			nodes[i] = &labelled
			synthesized = append(synthesized, node.Name)
		}
	}
	return nodes, synthesized
}

// DRAProducts returns, by node, the GPU product that the ResourceSlices name, spelled as a label.
func (inv Inventory) DRAProducts() map[string]string {
	products := map[string]string{}
	for _, slice := range sortedByName(inv.Slices) {
		if product := productOf(slice); product != "" {
			products[*slice.Spec.NodeName] = product
		}
	}
	return products
}

func productOf(slice *resourcev1.ResourceSlice) string {
	if slice.Spec.Driver != gpuDriver || slice.Spec.NodeName == nil {
		return ""
	}
	for _, device := range slice.Spec.Devices {
		if name := attribute(device, "productName"); name != "" && attribute(device, "type") != "vfio" {
			return strings.Join(strings.Fields(notInProduct.ReplaceAllString(name, "")), "-")
		}
	}
	return ""
}

func attribute(device resourcev1.Device, name resourcev1.QualifiedName) string {
	if value := device.Attributes[name].StringValue; value != nil {
		return *value
	}
	return ""
}

// currentDevices returns, by node, the devices that a driver publishes in the
// newest generation of each pool.
func currentDevices(all []*resourcev1.ResourceSlice, driver string) map[string][]resourcev1.Device {
	newest := map[string]int64{}
	for _, slice := range all {
		if pool := slice.Spec.Pool; slice.Spec.Driver == driver {
			newest[pool.Name] = max(newest[pool.Name], pool.Generation)
		}
	}
	devices := map[string][]resourcev1.Device{}
	for _, slice := range all {
		if spec := slice.Spec; spec.Driver == driver && spec.NodeName != nil && spec.Pool.Generation == newest[spec.Pool.Name] {
			devices[*spec.NodeName] = append(devices[*spec.NodeName], spec.Devices...)
		}
	}
	return devices
}

// DRAGPUs returns, by node, how many whole GPUs the ResourceSlices publish.
func (inv Inventory) DRAGPUs() map[string]int {
	counts := map[string]int{}
	for node, devices := range currentDevices(inv.Slices, gpuDriver) {
		for _, device := range devices {
			// MIG and vfio devices are other views of a GPU that is listed already.
			if kind := attribute(device, "type"); kind == "" || kind == "gpu" {
				counts[node]++
			}
		}
	}
	return counts
}
