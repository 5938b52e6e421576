package place

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	gpuDeviceClass = "gpu.nvidia.com"
	// maxClaims bounds the claim templates that are read for one pod.
	maxClaims = 16
)

// claims are the DRA claims that are made for each pod of a set.
type claims struct {
	ofOnePod []*resourcev1.ResourceClaim
	path     *field.Path
	// gpus counts the whole GPUs among them.
	gpus     int64
	gpusPath *field.Path
	// classes is nil if one of them, or the devices, are not known.
	classes deviceClasses
	devices hardware.Devices

	// pods is how many make these claims.
	pods     int
	rooms    map[allocation]int
	tries    int
	deadline time.Time
	// unproven says that some nodes were not tried, and err that a try did not end.
	unproven bool
	err      error
}

func newClaims(pods int) *claims { return &claims{pods: pods, rooms: map[allocation]int{}} }

// claimsOf returns nil for a pod that has none. It leaves out the templates that do not exist yet, such as a ComputeDomain's.
func (c *checker) claimsOf(pod workload.AdmittedPodSet) *claims {
	wanted := newClaims(pod.Count())
	hasStoredTemplate := false
	for i, claim := range pod.Spec.ResourceClaims[:min(len(pod.Spec.ResourceClaims), maxClaims)] {
		name := ptr.Deref(claim.ResourceClaimTemplateName, "")
		if name == "" || c.Generates(workload.ClaimTemplateKind.Kind, name) {
			continue
		}
		if own := c.Dependency(workload.ClaimTemplateKind, name); own != nil {
			wanted.add(claim.Name, own.Sent.Object, func(request int) *field.Path {
				return own.Locate.Path("spec.spec.devices.requests").Index(request)
			})
		} else if template, err := c.cluster.Get(c.ctx, workload.ClaimTemplateKind, c.Namespace, name); err == nil { // pre-flight reports any other
			hasStoredTemplate = true
			wanted.add(claim.Name, template, func(int) *field.Path { return pod.Locate.Path(fmt.Sprintf("spec.resourceClaims[%d]", i)) })
		}
	}
	if wanted.path == nil {
		return nil
	}
	c.readDevices(wanted, hasStoredTemplate)
	return wanted
}

// readDevices reads the devices and their classes. Pre-flight reports a missing class only if a dependency names it.
func (c *checker) readDevices(wanted *claims, isStored bool) {
	var err error
	wanted.devices, err = c.cluster.Devices(c.ctx)
	if err == nil {
		wanted.classes, err = c.classesOf(wanted)
	}
	if err != nil && (isStored || !apierrors.IsNotFound(err)) {
		c.Add(finding.NotChecked("the DRA claims, beyond their number of GPUs"))
	}
	wanted.deadline = time.Now().Add(allocationTime)
}

// add applies the API server's defaults, which a dependency does not have yet.
func (w *claims) add(name string, template map[string]any, locateRequest func(int) *field.Path) {
	spec := map[string]any{}
	maps.Copy(spec, runtime.DeepCopyJSON(fieldpath.At[map[string]any](template, "spec", "spec")))
	requests := fieldpath.At[[]any](spec, "devices", "requests")
	for i, item := range requests {
		if request, _ := item.(map[string]any); request["deviceClassName"] != nil {
			requests[i] = map[string]any{"name": request["name"], "exactly": request} // before v1beta2 these fields are the request's own
		}
	}
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if len(requests) > resourcev1.DeviceRequestsMaxSize || untyped.Convert(spec, &claim.Spec) != nil {
		return // its dry-run reports it
	}
	withDefaults := func(mode *resourcev1.DeviceAllocationMode, count *int64) {
		*mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount)
		if *mode == resourcev1.DeviceAllocationModeExactCount {
			*count = min(max(1, *count), 1<<32)
		}
	}
	for i, request := range claim.Spec.Devices.Requests {
		w.path = cmp.Or(w.path, locateRequest(i))
		for j := range request.FirstAvailable {
			withDefaults(&request.FirstAvailable[j].AllocationMode, &request.FirstAvailable[j].Count)
		}
		if exactly := request.Exactly; exactly != nil {
			withDefaults(&exactly.AllocationMode, &exactly.Count)
			if exactly.DeviceClassName == gpuDeviceClass && exactly.Count > 0 && !ptr.Deref(exactly.AdminAccess, false) && exactly.Capacity == nil {
				w.gpus, w.gpusPath = w.gpus+exactly.Count, locateRequest(i)
			}
		}
	}
	w.ofOnePod = append(w.ofOnePod, claim)
}

// requests yields each class that is asked for, and how many devices of it. 0 stands for all.
func (w *claims) requests(yield func(class string, count int64) bool) {
	for _, claim := range w.ofOnePod {
		for _, request := range claim.Spec.Devices.Requests {
			if request.Exactly != nil && !yield(request.Exactly.DeviceClassName, request.Exactly.Count) {
				return
			}
			for _, choice := range request.FirstAvailable {
				if !yield(choice.DeviceClassName, choice.Count) {
					return
				}
			}
		}
	}
}

func (w *claims) describe() string {
	var parts []string
	for class, count := range w.requests {
		amount := "all devices"
		if count > 0 {
			amount = finding.Plural(int(count), "device")
		}
		parts = append(parts, amount+" of the class "+finding.Quote(class))
	}
	return strings.Join(parts, ", ")
}

func (c *checker) classesOf(wanted *claims) (deviceClasses, error) {
	classes := deviceClasses{}
	for name := range wanted.requests {
		if classes[name] != nil {
			continue
		}
		classes[name] = &resourcev1.DeviceClass{}
		fields, err := c.cluster.Get(c.ctx, workload.DeviceClassKind, "", name)
		if err == nil {
			err = untyped.Convert(fields, classes[name])
		}
		if err != nil {
			return nil, err
		}
	}
	return classes, nil
}

// deviceClasses is what the allocator reads them from.
type deviceClasses map[string]*resourcev1.DeviceClass

func (d deviceClasses) List() ([]*resourcev1.DeviceClass, error) {
	return slices.Collect(maps.Values(d)), nil
}

func (d deviceClasses) Get(name string) (*resourcev1.DeviceClass, error) { return d[name], nil }

// readDeviceClassOf gives a pod set the claim that the scheduler makes for an extended resource, if a DeviceClass provides that.
func (c *checker) readDeviceClassOf(set *podSet, name corev1.ResourceName) {
	class, isImplicit := strings.CutPrefix(string(name), resourcev1.ResourceDeviceClassPrefix)
	classes, err := c.list(workload.DeviceClassKind)
	providesIt := func(class map[string]any) bool {
		return fieldpath.At[string](class, "spec", "extendedResourceName") == string(name)
	}
	switch i := slices.IndexFunc(classes, providesIt); {
	case isImplicit:
	case i >= 0:
		class = fieldpath.At[string](classes[i], "metadata", "name")
	case err != nil && name == hardware.ResourceGPU && slices.ContainsFunc(c.samples(), c.hasGPUsOnlyThroughDRA):
		class = gpuDeviceClass
	case workload.IsUnreadable(err):
		set.doubtful = append(set.doubtful, name)
		return
	default:
		return
	}
	request := map[string]any{"name": "extended", "exactly": map[string]any{"deviceClassName": class, "count": set.requests[name] / 1000}}
	template := map[string]any{}
	untyped.Child(template, "spec", "spec", "devices")["requests"] = []any{request}
	wanted := newClaims(set.Count())
	wanted.add("extended", template, func(int) *field.Path { return set.LocateRequest(name) })
	c.readDevices(wanted, true)
	set.throughDRA[name] = wanted
}

// mayBeOn reports a node that publishes any device, or of which that is not known.
func (w *claims) mayBeOn(node *corev1.Node, nodes *hardware.Fleet) bool {
	if w.classes == nil {
		return w.gpus == 0 || nodes.DRAGPUs(node) > 0
	}
	return len(w.devices.Slices(node.Name)) > 0
}
