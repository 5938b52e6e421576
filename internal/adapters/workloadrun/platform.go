package workloadrun

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// The controller puts overrides of its own before the run's. Those that hold for the nodes are applied here.

// builtIn is the place of what they add.
var builtIn = place{
	path: parent.TargetPath,
	fix:  "the controller adds this on such nodes, so install what provides it, target other nodes, or change it in an override",
}

var resourceLists = []string{"limits", "requests"}

func (d *draft) addPlatform() {
	known, facts := upstream.Known(), d.Facts()
	if facts.FabricVaries() {
		facts.Fabric = cmp.Or(string(d.spec.Fabric), facts.Fabric)
	}
	additions := slices.DeleteFunc(slices.Clone(known.WorkloadRun.Additions), func(a upstream.Addition) bool { return !a.Where.Selects(facts) })
	d.requestGPUs(additions)
	if d.assumes {
		d.addAssumptions(additions, facts)
	} else {
		d.tolerateEveryKnownTaint()
	}
	for i, attachment := range d.spec.NetworkAttachments {
		d.request(string(attachment.ResourceName), 1, place{path: specPath.Child("networkAttachments").Index(i).Child("resourceName")})
	}
}

func (d *draft) requestGPUs(additions []upstream.Addition) {
	const gpu = string(hardware.ResourceGPU)
	replacement := ""
	for _, addition := range additions {
		replacement = cmp.Or(addition.GPURequest, replacement)
	}
	if _, isSet := d.ownGPUs(); isSet && replacement == "" {
		return
	}
	for _, list := range resourceLists {
		delete(fieldpath.At[map[string]any](d.workers.container, "resources", list), gpu)
	}
	if replacement != "none" && (d.assumes || d.spec.GPUsPerNode != nil) {
		d.request(gpu, d.GPUsPerNode(d.spec.GPUsPerNode), place{path: specPath.Child("gpusPerNode")})
	}
}

// request sets an amount of an extended resource, or adds to one that it has set before.
func (d *draft) request(name string, count int64, from place) {
	if count <= 0 {
		return
	}
	d.requested[name] += count
	for _, list := range resourceLists {
		untyped.Child(d.workers.container, "resources", list)[name] = fmt.Sprint(d.requested[name])
		d.places.set(d.workers.containerPath.Child("resources", list, name), from)
	}
}

// tolerateEveryKnownTaint stands for any release, which may tolerate on one platform what this one does on another.
func (d *draft) tolerateEveryKnownTaint() {
	keys := sets.New[string]()
	for _, addition := range upstream.Known().WorkloadRun.Additions {
		for _, toleration := range addition.Tolerations {
			keys.Insert(toleration.Key)
		}
	}
	for _, key := range sets.List(keys) {
		appendTo(d.workers.spec, "tolerations", map[string]any{"key": key, "operator": string(corev1.TolerationOpExists)})
	}
}

func (d *draft) addAssumptions(additions []upstream.Addition, facts fleet.Facts) {
	capabilities := sets.New[string]()
	if d.isMPI() {
		capabilities.Insert(upstream.Known().WorkloadRun.MPICapabilities...)
	}
	if upstream.Known().ComputeDomains.Selects(facts) {
		d.addComputeDomain()
	}
	for _, addition := range additions {
		capabilities.Insert(addition.Capabilities...)
		d.apply(addition)
	}
	if capabilities.Len() > 0 {
		d.workers.container["securityContext"] = map[string]any{"capabilities": map[string]any{"add": list(sets.List(capabilities))}}
	}
}

func (d *draft) apply(addition upstream.Addition) {
	for _, name := range slices.Sorted(maps.Keys(addition.Resources)) {
		d.request(name, d.count(addition.Resources[name], name), builtIn)
	}
	if name := cmp.Or(string(d.spec.NICResourceName), addition.NICResource); addition.RequestsNICs && name != "" {
		d.request(name, d.nicsPerNode(), place{path: specPath.Child("mlnxPerNode"), fix: "set mlnxPerNode and nicResourceName to what the nodes have"})
	}
	for _, claim := range addition.Claims {
		d.addClaimTemplate(claim)
	}
	for _, toleration := range addition.Tolerations {
		fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&toleration) // core types always convert
		appendTo(d.workers.spec, "tolerations", fields)
	}
	if addition.TopologyKey != "" {
		untyped.Child(d.workflowSpec, "orchestration")["topology"] = map[string]any{"topologyKey": addition.TopologyKey}
		d.places.set(orchestrationPath.Child("topology"), place{path: parent.TargetPath, fix: "use placement Unpinned, or have the nodes labelled"})
	}
}

func (d *draft) nicsPerNode() int64 {
	if d.spec.MlnxPerNode != nil {
		return int64(*d.spec.MlnxPerNode)
	}
	return upstream.Known().HardwareOf(d.Facts()).NICs
}

// count works out an amount of the facts' file.
func (d *draft) count(amount intstr.IntOrString, resource string) int64 {
	gpus := d.GPUsPerNode(d.spec.GPUsPerNode)
	switch amount.StrVal {
	case "gpus":
		return gpus
	case "half of the gpus":
		return (gpus + 1) / 2
	case "nics":
		return d.nicsPerNode()
	case "what every node has":
		nodes, _ := d.Eligible(gpus)
		return leastOf(nodes, corev1.ResourceName(resource))
	}
	return int64(amount.IntVal)
}

func leastOf(nodes []*corev1.Node, name corev1.ResourceName) (least int64) {
	for i, node := range nodes {
		if amount := node.Status.Allocatable.Name(name, "").Value(); i == 0 || amount < least {
			least = amount
		}
	}
	return least
}

func (d *draft) addComputeDomain() {
	channel := d.Name + "-channel"
	spec := map[string]any{"numNodes": d.nodesPerJob(), "channel": map[string]any{"resourceClaimTemplate": map[string]any{"name": channel}}}
	d.addDependency("resource.nvidia.com/v1beta1", "ComputeDomain", d.Name+"-compute-domain", map[string]any{"spec": spec}, builtIn)
	d.claim("compute-domain", channel)
}

func (d *draft) addClaimTemplate(claim upstream.Claim) {
	count, name := d.count(claim.Count, ""), d.Name+"-"+claim.Name
	if count <= 0 {
		return
	}
	request := map[string]any{"name": claim.Name, "exactly": map[string]any{"deviceClassName": claim.DeviceClass, "count": count}}
	d.addDependency("resource.k8s.io/v1", "ResourceClaimTemplate", name, map[string]any{"spec": map[string]any{"spec": map[string]any{"devices": map[string]any{"requests": []any{request}}}}}, builtIn)
	d.claim(claim.Name, name)
}

func (d *draft) claim(name, template string) {
	appendTo(d.workers.spec, "resourceClaims", map[string]any{"name": name, "resourceClaimTemplateName": template})
	appendTo(untyped.Child(d.workers.container, "resources"), "claims", map[string]any{"name": name})
	d.places.set(d.workers.path.Child("spec", "resourceClaims"), builtIn)
}
