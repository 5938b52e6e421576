package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
)

// Every request reads a few attributes of each device, and a claim's selector may read any of one node's.
// Decoded, all of them would take several times the room. So a cached slice has the few, and the rest packed.

// packedSpec is an annotation of a cached slice, which holds its whole spec as protobuf.
const packedSpec = "gantry.admission/packed"

func stripSlice(slice *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	if _, isStripped := slice.Annotations[packedSpec]; isStripped && slice.UID == "" {
		return slice
	}
	packed, _ := slice.Spec.Marshal() // it fails for no value of this type
	stripped := &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: slice.Name, ResourceVersion: slice.ResourceVersion, Annotations: map[string]string{packedSpec: string(packed)}},
		Spec:       resourcev1.ResourceSliceSpec{Driver: slice.Spec.Driver, Pool: slice.Spec.Pool, NodeName: slice.Spec.NodeName},
	}
	for _, device := range slice.Spec.Devices {
		kept := resourcev1.Device{Name: device.Name, Taints: device.Taints, Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{}}
		for _, name := range []resourcev1.QualifiedName{"productName", "type", "dra.vpc.amazonaws.com/deviceType"} {
			if attribute, ok := device.Attributes[name]; ok {
				kept.Attributes[name] = attribute
			}
		}
		stripped.Spec.Devices = append(stripped.Spec.Devices, kept)
	}
	return stripped
}

// wholeSlice returns a slice with all of its spec, and none of its metadata but its name.
func wholeSlice(slice *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	whole := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: slice.Name}}
	packed, isStripped := slice.Annotations[packedSpec]
	if !isStripped || slice.UID != "" || whole.Spec.Unmarshal([]byte(packed)) != nil {
		whole.Spec = slice.Spec
	}
	return whole
}

func stripDeviceClass(class *resourcev1.DeviceClass) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{
		ObjectMeta: metav1.ObjectMeta{Name: class.Name, ResourceVersion: class.ResourceVersion},
		Spec:       resourcev1.DeviceClassSpec{Selectors: class.Spec.Selectors, ExtendedResourceName: class.Spec.ExtendedResourceName},
	}
}

// stripClaim keeps which devices it holds.
func stripClaim(claim *resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	stripped := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name, ResourceVersion: claim.ResourceVersion}}
	if allocation := claim.Status.Allocation; allocation != nil {
		stripped.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: allocation.Devices.Results}}
	}
	return stripped
}

// Devices returns what DRA drivers publish, and which of it is in use.
func (r reader) Devices(ctx context.Context) (hardware.Devices, error) {
	inv, err := r.inventory(ctx)
	if err != nil || inv.SlicesUnknown || inv.slicesUnserved {
		return hardware.Devices{}, cmp.Or(err, answer.ErrNotChecked)
	}
	byNode, _ := derive(inv.targets, "slices", unchanging, func() (map[string][]*resourcev1.ResourceSlice, error) {
		byNode := map[string][]*resourcev1.ResourceSlice{}
		for _, slice := range inv.Slices {
			node := ptr.Deref(slice.Spec.NodeName, "")
			byNode[node] = append(byNode[node], slice)
		}
		return byNode, nil
	})
	return hardware.Devices{
		Allocated: r.allocatedDevices(ctx),
		Shape:     func(node string) string { return shapeOf(byNode[node]) },
		Slices: func(node string) (whole []*resourcev1.ResourceSlice) {
			for _, slice := range slices.Concat(byNode[node], byNode[""]) {
				whole = append(whole, wholeSlice(slice))
			}
			return whole
		},
	}, nil
}

func shapeOf(published []*resourcev1.ResourceSlice) string {
	var parts []string
	for _, slice := range published {
		for _, device := range slice.Spec.Devices {
			kind := device.Attributes["type"].StringValue
			product := device.Attributes["productName"].StringValue
			parts = append(parts, fmt.Sprint(slice.Spec.Driver, ptr.Deref(kind, ""), ptr.Deref(product, ""), len(device.Taints)))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// allocatedDevices returns nil where that is not known.
func (r reader) allocatedDevices(ctx context.Context) sets.Set[structured.DeviceID] {
	allocated, _ := derive(r.derived, "allocated", r.source.version(ctx, claimFact), func() (sets.Set[structured.DeviceID], error) {
		claims, err := listAs[*resourcev1.ResourceClaim](ctx, r.source, claimFact)
		if err != nil {
			return nil, err
		}
		held := sets.New[structured.DeviceID]()
		for _, claim := range claims {
			held.Insert(hardware.HeldDevices(claim.Status.Allocation)...)
		}
		return held, nil
	})
	return allocated
}
