package workload

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A pod has three forms, and each judge sees its own. Kueue sees the template, admission
// sees the template with what Kueue adds, and the scheduler sees the admitted pod.

// PodSet is the pods that are made from one template.
type PodSet struct {
	// Noun is what the kind calls a pod set, such as "job".
	Noun, Name string
	// Template is the whole template, and Spec a typed view of its spec.
	Template map[string]any
	Spec     corev1.PodSpec
	// Locate leads from a field of the template back to the manifest.
	Locate Locator
	// Replicas is the number of groups of its pods, such as Jobs, and Parallelism the number of pods in each.
	Replicas, Parallelism int
	// PodsPerTurn is how many of its pods a queue admits at a time. It is 0 where that admits all together.
	PodsPerTurn int
	// Claims are those that its controller makes for each pod.
	Claims []OwnClaim
	// RefusalRule is for what Kubernetes refuses in its pods. Without one it is preflight.pod.
	RefusalRule finding.Rule

	// Processes is set where its controller tells each pod how many to start.
	Processes Processes

	// IsMain says that the set has one pod for each of the workload's nodes.
	IsMain bool
	// MainContainer names the container that does the work. Without one it is the first.
	MainContainer string
	// RunsToCompletionFirst says that its pods end before the other sets need their room, as an initializer's do.
	RunsToCompletionFirst bool
	// StartsLater says that its pods are created only when another set has reached some state.
	StartsLater bool
	// QueueReplacesTolerations says that the tolerations of Kueue's flavor take the place of its own, and are not added to them.
	QueueReplacesTolerations bool
	// Colocation is set where its controller keeps groups of its pods together.
	Colocation Colocation
	// DoubtfulRequests are those that only some releases of its controller keep. Doubt says which releases.
	DoubtfulRequests []corev1.ResourceName
	Doubt            string
}

// Processes is a number of them for each pod, and where that is written.
type Processes struct {
	Count int64
	Path  *field.Path
}

// String names the set in a message, as in `job "node"`.
func (p *PodSet) String() string { return p.Noun + " " + finding.Quote(p.Name) }

// Count returns the number of its pods.
func (p *PodSet) Count() int { return p.Replicas * p.Parallelism }

// GPUs returns how many one pod asks for, of any vendor, as extended resources. A shared one counts as whole.
func (p *PodSet) GPUs() (gpus float64) {
	pod := &corev1.Pod{Spec: p.Spec}
	amounts := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	for name, limit := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if limit.Cmp(amounts[name]) > 0 {
			amounts[name] = limit
		}
	}
	for name, amount := range amounts {
		_, kind, _ := strings.Cut(string(name), "/")
		if kind == "gpu" || kind == "gpu.shared" || strings.HasPrefix(kind, "mig-") {
			gpus += max(0, amount.AsApproximateFloat64())
		}
	}
	return gpus
}

// LocateResources returns the place of the main container's resources.
func (p *PodSet) LocateResources() *field.Path {
	main := max(0, slices.IndexFunc(p.Spec.Containers, func(c corev1.Container) bool { return c.Name == p.MainContainer }))
	return p.Locate.Path(fmt.Sprintf("spec.containers[%d].resources", main))
}

// LocateRequest returns the place of the largest request for a resource.
func (p *PodSet) LocateRequest(name corev1.ResourceName) *field.Path {
	podField, most := "spec", int64(0)
	consider := func(amounts corev1.ResourceList, amountsField string) {
		if amount := hardware.Thousandths(amounts[name]); amount > most {
			podField, most = fmt.Sprintf("%s[%s]", amountsField, name), amount
		}
	}
	for containerField, container := range Containers(p.Spec) {
		consider(container.Resources.Limits, containerField+".resources.limits")
		consider(container.Resources.Requests, containerField+".resources.requests")
	}
	return p.Locate.Path(podField)
}

// OwnClaim is a volume claim that each pod has for itself.
type OwnClaim struct {
	Volume string
	Spec   corev1.PersistentVolumeClaimSpec
	Path   *field.Path
}

// OwnClaims returns those of its controller, and those of its ephemeral volumes.
func (p *PodSet) OwnClaims() []OwnClaim {
	claims := slices.Clip(p.Claims)
	for i, volume := range p.Spec.Volumes {
		if ephemeral := volume.Ephemeral; ephemeral != nil && ephemeral.VolumeClaimTemplate != nil {
			claims = append(claims, OwnClaim{Volume: volume.Name, Spec: ephemeral.VolumeClaimTemplate.Spec, Path: p.Locate.Path(fmt.Sprintf("spec.volumes[%d].ephemeral", i))})
		}
	}
	return claims
}

// Refusal returns the finding for a field that Kubernetes refuses in the pods.
func (p *PodSet) Refusal(podField, problem string) finding.Finding {
	path, heldBy := p.Locate(podField)
	if heldBy != "" {
		problem = "in " + heldBy + ", " + podField + ": " + problem
	}
	return finding.New(cmp.Or(p.RefusalRule, finding.PreflightPod), path, "Kubernetes would refuse the pods of %s: %s", p, problem)
}

// Containers yields the containers of a pod and then its init containers, each with its field.
func Containers(spec corev1.PodSpec) iter.Seq2[string, corev1.Container] {
	return func(yield func(string, corev1.Container) bool) {
		for i, container := range spec.Containers {
			if !yield(fmt.Sprintf("spec.containers[%d]", i), container) {
				return
			}
		}
		for i, container := range spec.InitContainers {
			if !yield(fmt.Sprintf("spec.initContainers[%d]", i), container) {
				return
			}
		}
	}
}

// Colocation keeps each group of some pods within one value of a node label. The zero value keeps nothing together.
type Colocation struct {
	Label     string
	GroupSize int
	// IsExclusive says that no two groups share a value.
	IsExclusive bool
	// Unit, if set, is the same for the pod sets that make up each group together.
	Unit string
	// Annotation is the one that asks for it, and Path its place in the manifest.
	Annotation string
	Path       *field.Path
}

// AdmittedPodSet is a pod set, and one of its pods as admission leaves it.
type AdmittedPodSet struct {
	QueuedPodSet
	// Pod has its requests defaulted.
	Pod    *corev1.Pod
	Source Source
	// HasAllTolerations says of a pod that is Derived that a snapshot has shown which tolerations admission adds.
	HasAllTolerations bool
	// IsRefused says that the API server has given its own reason to refuse the pod.
	IsRefused bool
}

// KnowsTolerations reports that admission adds no further ones.
func (a AdmittedPodSet) KnowsTolerations() bool { return a.Source == DryRun || a.HasAllTolerations }

// Source says how well an admitted pod is known.
type Source int

// The sources.
const (
	// DryRun is the API server's own answer.
	DryRun Source = iota
	// Derived lacks what webhooks and optional plugins add, and so may have any toleration.
	Derived
	// Partial also lacks a part of its template or its RuntimeClass.
	Partial
)
