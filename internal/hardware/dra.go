package hardware

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"
)

// Devices is what DRA drivers publish.
type Devices struct {
	// Slices returns the whole ResourceSlices that a node may use.
	Slices func(node string) []*resourcev1.ResourceSlice
	// Shape is the same for nodes whose devices are of the same kinds and numbers.
	Shape func(node string) string
	// Allocated are the devices in use. It is nil where that is not known.
	Allocated sets.Set[structured.DeviceID]
}

// HeldDevices returns those of an allocation that no other claim can have.
func HeldDevices(allocation *resourcev1.AllocationResult) (ids []structured.DeviceID) {
	for _, result := range ptr.Deref(allocation, resourcev1.AllocationResult{}).Devices.Results {
		if !ptr.Deref(result.AdminAccess, false) && result.ShareID == nil {
			ids = append(ids, structured.MakeDeviceID(result.Driver, result.Pool, result.Device))
		}
	}
	return ids
}
