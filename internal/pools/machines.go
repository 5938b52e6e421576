package pools

import (
	"cmp"
	_ "embed"
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// No object says how large an instance type is. That comes from a node of the type, from a table, or from a pool's requirements.

//go:embed machines.csv
var machineTable string

// listed is a row of the table.
type listed struct {
	cloud, name, gpuName  string
	cpus, memoryGiB, gpus int64
}

var table = sync.OnceValue(func() (rows []listed) {
	reader := csv.NewReader(strings.NewReader(machineTable))
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil {
		panic(err) // the file is embedded
	}
	number := func(text string) int64 {
		n, _ := strconv.ParseInt(text, 10, 64) // likewise
		return n
	}
	for _, r := range records {
		rows = append(rows, listed{cloud: r[0], name: r[1], cpus: number(r[2]), memoryGiB: number(r[3]), gpus: number(r[4]), gpuName: r[5]})
	}
	return rows
})

// HasGPUs reports an instance type that the table has.
func HasGPUs(instanceType string) bool {
	_, isListed := fromTable(instanceType)
	return isListed
}

// awsPrefixes start the labels that Karpenter and EKS Auto Mode know of a type.
var awsPrefixes = []string{"karpenter.k8s.aws/instance-", "eks.amazonaws.com/instance-"}

const azurePrefix = "karpenter.azure.com/sku-"

func fromTable(instanceType string) (_ Machine, isListed bool) {
	i := slices.IndexFunc(table(), func(row listed) bool { return row.name == instanceType })
	if i < 0 {
		return Machine{}, false
	}
	row := table()[i]
	capacity := hardware.Amounts{corev1.ResourceCPU: row.cpus * 1000, corev1.ResourceMemory: row.memoryGiB << 30 * 1000, hardware.ResourceGPU: row.gpus * 1000}
	// The system takes some of every machine. These are less than any cloud's default takes.
	allocatable := maps.Clone(capacity)
	allocatable[corev1.ResourceCPU] -= 50
	allocatable[corev1.ResourceMemory] -= capacity[corev1.ResourceMemory] / 50
	capacity[corev1.ResourceMemory] -= capacity[corev1.ResourceMemory] / 10 // Karpenter counts less than the cloud says
	return Machine{Type: row.name, Labels: Requirements{}.WithLabels(row.labels()), Capacity: capacity, Allocatable: allocatable}, true
}

func (row listed) labels() map[string]string {
	all := map[string]string{corev1.LabelInstanceTypeStable: row.name, corev1.LabelArchStable: "amd64"}
	add := func(prefix string, values map[string]any) {
		for key, value := range values {
			all[prefix+key] = fmt.Sprint(value)
		}
	}
	ofGPUs := map[string]any{"gpu-name": row.gpuName, "gpu-count": row.gpus, "gpu-manufacturer": "nvidia", "cpu": row.cpus}
	switch family, size, _ := strings.Cut(row.name, "."); row.cloud {
	case "aws":
		generation := strings.IndexAny(family, "0123456789")
		for _, prefix := range awsPrefixes {
			add(prefix, ofGPUs)
			add(prefix, map[string]any{
				"family": family, "size": size, "category": family[:generation], "generation": family[generation : generation+1], "memory": row.memoryGiB << 10,
			})
		}
	case "azure":
		add(azurePrefix, ofGPUs)
		add(azurePrefix, map[string]any{"name": row.name, "family": "N"})
	}
	return all
}

// describesType reports a label that is the same on every machine of a type.
func describesType(key string) bool {
	_, name, _ := strings.Cut(key, "/")
	return key == corev1.LabelArchStable || strings.HasPrefix(name, "instance-") || strings.HasPrefix(name, "sku-")
}

// sizes returns a machine whose type is known as it is. Of any other it returns each size that the requirements allow.
func (m Machine) sizes(selection Requirements) []Machine {
	if m.Allocatable != nil {
		return []Machine{m}
	}
	both := m.Labels.and(selection)
	withGPUs := func(count int64) Machine {
		sized := m
		sized.Capacity, sized.Allocatable = hardware.Amounts{hardware.ResourceGPU: count * 1000}, hardware.Amounts{hardware.ResourceGPU: count * 1000}
		return sized
	}
	if !mayHaveGPUs(both) {
		return []Machine{withGPUs(0)}
	}
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if !strings.HasSuffix(key, "-gpu-count") || both.mayBeAbsent(key) {
			continue
		}
		counts, areListed := both.values(key)
		if _, most := both.bounds(key); !areListed && most <= maxGPUs {
			counts = slices.DeleteFunc([]string{"1", "2", "4", "8", "16"}, func(count string) bool { return !both.allows(key, count) })
		}
		var sized []Machine
		for _, count := range counts {
			number, _ := strconv.ParseInt(count, 10, 32) // a count that is no number is none
			sized = append(sized, withGPUs(number))
		}
		if sized != nil {
			return sized
		}
	}
	return []Machine{m}
}

// maxGPUs is the most that a cloud's machine has had.
const maxGPUs = 16

var (
	awsType        = regexp.MustCompile(`^[a-z]+-?\d[a-z\d-]*\.(nano|micro|small|medium|\d*x?large|metal.*)$`)
	awsFamilyOfGPU = regexp.MustCompile(`^(g|gr|p|u-p)(\d|$)`)
)

// mayHaveGPUs is false where the requirements allow only a cloud's families that have none.
func mayHaveGPUs(r Requirements) bool {
	onlyWithout := func(key string, hasNone func(value string) bool) bool {
		allowed, areListed := r.values(key)
		return areListed && !slices.ContainsFunc(allowed, func(value string) bool { return !hasNone(value) })
	}
	isAWSWithout := func(family string) bool { return !awsFamilyOfGPU.MatchString(family) }
	for _, prefix := range awsPrefixes {
		if onlyWithout(prefix+"category", isAWSWithout) || onlyWithout(prefix+"family", isAWSWithout) {
			return false
		}
	}
	for _, prefix := range append(slices.Clip(awsPrefixes), azurePrefix) {
		if !r.mayBePresent(prefix+"gpu-count") || !r.mayBePresent(prefix+"gpu-name") || !r.mayBePresent(prefix+"gpu-manufacturer") {
			return false
		}
	}
	return !onlyWithout(azurePrefix+"family", func(family string) bool { return !strings.HasPrefix(family, "N") }) &&
		!onlyWithout(corev1.LabelInstanceTypeStable, func(name string) bool {
			return awsType.MatchString(name) && isAWSWithout(name) || strings.HasPrefix(name, "Standard_") && !strings.HasPrefix(name, "Standard_N")
		})
}

// likeNodes returns a machine for each kind among some nodes, with the labels that all of that kind share, and their lasting taints.
func likeNodes(nodes []*corev1.Node) (machines []Machine) {
	byKind := map[string][]*corev1.Node{}
	for _, node := range nodes {
		kind := fmt.Sprint(node.Labels[corev1.LabelInstanceTypeStable], node.Labels[fleet.LabelGPUProduct], groupOf(node), hardware.AllocatableGPUs(node),
			node.Status.Allocatable.Cpu(), lastingTaints(node))
		byKind[kind] = append(byKind[kind], node)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		machines = append(machines, like(byKind[kind]))
	}
	return machines
}

// like lets a label that differs between the nodes, such as their zone, have any value.
func like(nodes []*corev1.Node) Machine {
	first := nodes[0]
	shared, varying, allocatable := maps.Clone(first.Labels), sets.New[string](), hardware.Amounts{}
	for _, node := range nodes {
		for key, value := range node.Labels {
			if first.Labels[key] != value {
				varying.Insert(key)
			}
		}
		maps.DeleteFunc(shared, func(key, value string) bool { return node.Labels[key] != value })
		for name, amount := range hardware.AmountsOf(node.Status.Allocatable) {
			allocatable[name] = max(allocatable[name], amount, hardware.Thousandths(node.Status.Capacity[name]))
		}
	}
	delete(shared, corev1.LabelHostname)
	maps.DeleteFunc(shared, func(key, _ string) bool { return cmp.Or(aliases[key], key) == corev1.LabelTopologyZone })
	machine := Machine{
		Type: first.Labels[corev1.LabelInstanceTypeStable], Labels: Requirements{}.WithLabels(shared), Taints: lastingTaints(first),
		Capacity: allocatable, Allocatable: allocatable, ListsDevices: hardware.HasKubelet(first),
		MayHave: func(key string) bool {
			_, isOfFirst := first.Labels[key]
			return key != corev1.LabelHostname && (varying.Has(key) || isOfFirst || key == corev1.LabelTopologyZone)
		},
	}
	if allocatable[hardware.ResourceGPU] == 0 && SeemsToHaveGPUs(first) { // its device plugin has not started yet
		delete(allocatable, hardware.ResourceGPU)
		machine.ListsDevices = false
	}
	return machine
}

func lastingTaints(node *corev1.Node) (taints []corev1.Taint) {
	for _, taint := range node.Spec.Taints {
		taint.TimeAdded = nil
		if !hardware.IsPassing(taint) {
			taints = append(taints, taint)
		}
	}
	return taints
}

// gpuLabels are on a node with GPUs before its device plugin lists any.
var gpuLabels = []string{
	fleet.LabelGPUPresent, fleet.LabelGPUProduct, "feature.node.kubernetes.io/pci-10de.present", "feature.node.kubernetes.io/pci-0302_10de.present",
	"karpenter.k8s.aws/instance-gpu-name", "eks.amazonaws.com/instance-gpu-name", azurePrefix + "gpu-name", "k8s.amazonaws.com/accelerator",
	"kubernetes.azure.com/accelerator", "accelerator", labelGKEAccelerator, "cluster-api/accelerator",
}

// SeemsToHaveGPUs goes by a node's labels.
func SeemsToHaveGPUs(node *corev1.Node) bool {
	return slices.ContainsFunc(gpuLabels, func(key string) bool { return node.Labels[key] != "" }) || HasGPUs(node.Labels[corev1.LabelInstanceTypeStable])
}
