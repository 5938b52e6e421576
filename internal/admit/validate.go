package admit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kubernetes' validation of a pod cannot be imported. These are its usual refusals, for where there is no API server to ask.

type validator struct {
	pods  *workload.PodSet
	found []finding.Finding
}

func validate(pod workload.AdmittedPodSet) []finding.Finding {
	v, spec := &validator{pods: pod.PodSet}, pod.Pod.Spec
	if len(spec.Containers) == 0 {
		v.refuse("spec.containers", "there are none; add one")
	}
	v.oneOf("spec.restartPolicy", string(spec.RestartPolicy), "Always", "OnFailure", "Never")
	v.oneOf("spec.dnsPolicy", string(spec.DNSPolicy), "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	v.checkLabels("metadata.labels", pod.Pod.Labels)
	v.checkLabels("spec.nodeSelector", spec.NodeSelector)
	for i, toleration := range spec.Tolerations {
		v.checkToleration(fmt.Sprintf("spec.tolerations[%d]", i), toleration)
	}
	volumes, containers := sets.New[string](), sets.New[string]()
	for i, volume := range spec.Volumes {
		v.checkName(fmt.Sprintf("spec.volumes[%d].name", i), volume.Name, volumes)
	}
	for at, container := range workload.Containers(spec) {
		v.checkName(at+".name", container.Name, containers)
		v.checkContainer(at, container)
		v.checkPorts(at, container, spec.HostNetwork)
		v.checkMounts(at, container, volumes)
		v.checkResources(at+".resources", container.Resources, spec.ResourceClaims)
	}
	return v.found
}

func (v *validator) refuse(podField, format string, args ...any) {
	if len(v.found) < finding.MaxPerRule {
		v.found = append(v.found, v.pods.Refusal(podField, fmt.Sprintf(format, args...)))
	}
}

// oneOf takes "" for the default.
func (v *validator) oneOf(podField, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		v.refuse(podField, "%s is not a known value; %s", finding.Quote(value), finding.Hint(value, allowed, "use one of "+strings.Join(allowed, ", ")))
	}
}

// checkName adds it to the earlier ones.
func (v *validator) checkName(podField, name string, earlier sets.Set[string]) {
	switch {
	case name == "":
		v.refuse(podField, "the name is missing; add it")
	case len(validation.IsDNS1123Label(name)) > 0:
		v.refuse(podField, "%s is not a valid name; use at most 63 lower-case letters, digits and hyphens", finding.Quote(name))
	case earlier.Has(name):
		v.refuse(podField, "the name %s is used twice; rename one", finding.Quote(name))
	}
	earlier.Insert(name)
}

func (v *validator) checkLabels(podField string, labels map[string]string) {
	var invalid []string
	for key, value := range labels {
		if !isValidLabel(key, value) {
			invalid = append(invalid, key)
		}
	}
	slices.Sort(invalid)
	for _, key := range invalid {
		v.refuse(podField+"["+key+"]", "%s is not a valid label; use at most 63 letters, digits, hyphens, underscores and dots", finding.Quote(key+"="+labels[key]))
	}
}

// validLabels spares the patterns the twenty labels that controllers put on each pod.
var validLabels = untyped.NewPassed()

func isValidLabel(key, value string) bool {
	return validLabels.Check([]any{key, value}, func() bool {
		return len(validation.IsQualifiedName(key)) == 0 && len(validation.IsValidLabelValue(value)) == 0
	})
}

func (v *validator) checkToleration(at string, toleration corev1.Toleration) {
	v.oneOf(at+".operator", string(toleration.Operator), "Equal", "Exists", "Lt", "Gt")
	v.oneOf(at+".effect", string(toleration.Effect), "NoSchedule", "PreferNoSchedule", "NoExecute")
	switch exists := toleration.Operator == corev1.TolerationOpExists; {
	case exists && toleration.Value != "":
		v.refuse(at+".operator", "a toleration with the operator Exists has no value; remove the value, or use Equal")
	case !exists && toleration.Key == "":
		v.refuse(at+".operator", "a toleration with no key needs the operator Exists; add either")
	}
}

func (v *validator) checkContainer(at string, container corev1.Container) {
	if container.Image == "" {
		v.refuse(at+".image", "the image is missing; add it")
	}
	v.oneOf(at+".imagePullPolicy", string(container.ImagePullPolicy), "Always", "IfNotPresent", "Never")
	for i, variable := range container.Env {
		switch at := fmt.Sprintf("%s.env[%d]", at, i); {
		case variable.Name == "":
			v.refuse(at+".name", "the name is missing; add it")
		case variable.Value != "" && variable.ValueFrom != nil:
			v.refuse(at+".valueFrom", "a variable has a value or a valueFrom, and not both; remove one")
		}
	}
}

func (v *validator) checkPorts(at string, container corev1.Container, isOnHost bool) {
	for i, port := range container.Ports {
		at := fmt.Sprintf("%s.ports[%d]", at, i)
		v.oneOf(at+".protocol", string(port.Protocol), "TCP", "UDP", "SCTP")
		switch {
		case len(validation.IsValidPortNum(int(port.ContainerPort))) > 0:
			v.refuse(at+".containerPort", "%d is not a port; use one from 1 to 65535", port.ContainerPort)
		case port.Name != "" && len(validation.IsValidPortName(port.Name)) > 0:
			v.refuse(at+".name", "%s is not a valid name of a port; use at most 15 lower-case letters, digits and hyphens", finding.Quote(port.Name))
		case isOnHost && port.HostPort != 0 && port.HostPort != port.ContainerPort:
			v.refuse(at+".hostPort", "on the host's network it must be the containerPort; remove it")
		}
	}
}

func (v *validator) checkMounts(at string, container corev1.Container, volumes sets.Set[string]) {
	paths := sets.New[string]()
	for i, mount := range container.VolumeMounts {
		switch at := fmt.Sprintf("%s.volumeMounts[%d]", at, i); {
		case !volumes.Has(mount.Name):
			v.refuse(at+".name", "there is no volume %s; %s", finding.Quote(mount.Name), finding.Hint(mount.Name, sets.List(volumes), "add it under volumes"))
		case mount.MountPath == "":
			v.refuse(at+".mountPath", "the path is missing; add it")
		case paths.Has(mount.MountPath):
			v.refuse(at+".mountPath", "two volumes are mounted at %s; change one", finding.Quote(mount.MountPath))
		}
		paths.Insert(mount.MountPath)
	}
}

var standardResources = []string{string(corev1.ResourceCPU), string(corev1.ResourceMemory), string(corev1.ResourceEphemeralStorage)}

func (v *validator) checkResources(at string, resources corev1.ResourceRequirements, podClaims []corev1.PodResourceClaim) {
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) { // which has the limits too by now
		amount, list := resources.Requests[name], "requests"
		if _, isLimited := resources.Limits[name]; isLimited {
			list = "limits"
		}
		isStandard := slices.Contains(standardResources, string(name)) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		switch at := fmt.Sprintf("%s.%s[%s]", at, list, name); {
		case !isStandard && !strings.Contains(string(name), "/"):
			v.refuse(at, "%s is no resource; %s", finding.Quote(string(name)), hintAtResource(string(name)))
		case amount.Sign() < 0:
			v.refuse(at, "the amount is negative; ask for 0 or more")
		case hardware.IsExtended(name) && hardware.Thousandths(amount)%1000 != 0:
			v.refuse(at, "%s comes only in whole numbers; round it up", name)
		}
	}
	for i, claim := range resources.Claims {
		if !slices.ContainsFunc(podClaims, func(ofPod corev1.PodResourceClaim) bool { return ofPod.Name == claim.Name }) {
			v.refuse(fmt.Sprintf("%s.claims[%d].name", at, i), "there is no claim %s; add it under resourceClaims", finding.Quote(claim.Name))
		}
	}
}

func hintAtResource(name string) string {
	if strings.Contains(strings.ToLower(name), "gpu") {
		return "name its vendor, as in " + string(hardware.ResourceGPU)
	}
	return finding.Hint(name, standardResources, "use cpu, memory, or a name with a vendor's domain")
}
