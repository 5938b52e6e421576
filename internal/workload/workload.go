// Package workload is the one form in which Gantry predicts anything that ends in pods.
// An [Adapter] expands an object to workloads. The stages that follow know no kind.
package workload

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Workload is pods that start together, and the objects that controllers create on the way to them.
type Workload struct {
	Namespace string
	// Path is its place in the manifest.
	Path *field.Path
	// Sizes are the numbers that the user would change to resize it, the likeliest first. One with no pod sets is only a place.
	Sizes []Size
	// Labels are those that a queue reads, and LabelsPath their place.
	Labels     map[string]string
	LabelsPath *field.Path
	// Nodes is the number of nodes that the manifest asks for, or 0 where it does not say.
	Nodes int64

	PodSets []*PodSet
	// Gap says why the pod sets are missing, or have only what the manifest itself sets.
	Gap finding.Gap

	// Dependencies are created beside the pods, which may name them.
	Dependencies []Object
	// Parents are created as they are, and lead to the Children.
	Parents []Object
	// Children are what controllers then create, each from the one before, down to a Pod.
	Children []Step
	// ChildSources are the parts of the manifest that the Children are made from.
	// A fault in one of those is not reported again for the Children.
	ChildSources []*field.Path
	// Generated are further objects that controllers make, so that a pod may name them.
	Generated []Name
	// References are the objects that it names outside its pods.
	References []Reference

	// Queue is its queue in Kueue. KAIQueue and VolcanoQueue are set where it names one for all of its pods.
	Queue                  QueueRef
	KAIQueue, VolcanoQueue NamedQueue
	Placement              Placement

	// IsStored says that it may have pods already, so that what is in use now tells nothing.
	IsStored bool
	// RunsLater says that its pods are made on a schedule. What is in use now tells nothing of those, but a node that is down may.
	RunsLater bool
	// OwnPods, if set, selects the pods of a stored one. What is in use beside those does tell something.
	OwnPods labels.Selector
	// IsBound says that its pods have their nodes already. Only the guards judge it.
	IsBound bool
	// IsTrial says that it is not what was applied, but a question about that.
	IsTrial bool
	// RunsElsewhere says that its pods are for another cluster. Only the guards and its queue judge those.
	RunsElsewhere bool
	// WrittenNames has the manifest's name for each dependency that its controller renames.
	WrittenNames map[string]string
	// Sources are the objects that it is made from. A message must not echo their secret values.
	Sources []map[string]any
}

// Name is that of an object in the workload's namespace.
type Name struct{ Kind, Name string }

// QueueRef is where a workload waits for its turn.
type QueueRef struct {
	// Name is that of Kueue's LocalQueue, or "". Path is where it is written, or would be.
	Name string
	Path *field.Path
	// SuspendPath is the field that suspends the workload, or nil if it is not suspended.
	SuspendPath *field.Path
	// Integrations are Kueue's, such as "batch/job". With any of them on, Kueue takes the workload.
	Integrations []string
	// IsUnproven says that only Kueue's configuration can tell whether it takes the workload. That it takes Jobs does not.
	IsUnproven bool
	// CheckRelease, if set, reports a release of Kueue that cannot resume the workload.
	CheckRelease func(context.Context, cluster.API, *version.Version) []finding.Finding
}

// TakesPods reports whether Kueue goes by each pod as admission has left it, and not by the template.
func (q QueueRef) TakesPods() bool {
	return slices.Contains(q.Integrations, "pod") || slices.Contains(q.Integrations, "deployment")
}

// NamedQueue is the name of a scheduler's queue, and where that is written.
type NamedQueue struct {
	Name string
	Path *field.Path
}

// Placement is how a workload's controller steers it to nodes.
type Placement struct {
	// Target is nil where nothing steers the workload, so that it may use any node of the cluster.
	Target *hardware.Fleet
	// Path is the place of the target in the manifest.
	Path *field.Path
	// Groups are the nodes of each copy of the workload.
	Groups [][]*corev1.Node
	// Pinned says that a copy has one pod of its main set for each node of its group, and may use no other node.
	Pinned bool
	// LauncherTakesNode says that one node of a group is for another pod set than the main one.
	LauncherTakesNode bool
	// PodSets name those whose required node affinity becomes Terms. Each node of a group meets the terms.
	PodSets []string
	Terms   []corev1.NodeSelectorRequirement
	// TolerationsPath, if set, is the list from which the controller replaces the tolerations of those pod sets.
	TolerationsPath *field.Path
	// UnpinFix says how to keep the controller from selecting nodes by their hostname.
	UnpinFix string
}

// IsAnywhere reports a workload that may use any node of the cluster.
func (p Placement) IsAnywhere() bool { return p.Target == nil }

// Steers reports whether the controller sets the node affinity of a pod set.
func (p Placement) Steers(pods *PodSet) bool { return slices.Contains(p.PodSets, pods.Name) }

// Dependency returns the one of a kind and a name, or nil.
func (w *Workload) Dependency(kind schema.GroupKind, name string) *Object {
	return FindObject(w.Dependencies, kind, name)
}

// DependencyNames returns those of a kind, as the manifest has them.
func (w *Workload) DependencyNames(kind schema.GroupKind) (names []string) {
	for _, dependency := range w.Dependencies {
		if dependency.Sent.GroupVersionKind().GroupKind() == kind {
			names = append(names, w.WrittenName(dependency.Sent.GetName()))
		}
	}
	return names
}

// Generates reports whether a controller makes an object on the way to the pods.
func (w *Workload) Generates(kind, name string) bool {
	return slices.Contains(w.Generated, Name{Kind: kind, Name: name})
}

// WrittenName returns an object's name as the manifest has it.
func (w *Workload) WrittenName(name string) string { return cmp.Or(w.WrittenNames[name], name) }

// Quote returns an object's name for a message.
func (w *Workload) Quote(name string) string { return finding.Quote(w.WrittenName(name)) }

// Cite returns the API server's words, with the names that the manifest has.
func (w *Workload) Cite(text string) string {
	for created, written := range w.WrittenNames {
		text = strings.ReplaceAll(text, finding.Quote(created), finding.Quote(written))
	}
	return text
}
