// Package fit judges whether the pods of a run get past its queue and its quota, and
// onto nodes. What can never happen denies, and what cannot happen now warns. Data
// that is missing or unreadable means unknown, and never denies.
package fit

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Cluster is what fit asks. A call may answer answer.ErrNotChecked.
type Cluster interface {
	run.Reader
	run.Lister
	run.Remote
	// NUMA returns what is known about alignment, which may be nothing.
	NUMA(ctx context.Context) NUMA
	Occupants(ctx context.Context) (Occupants, error)
	Devices(ctx context.Context) (Devices, error)
	// RunsAutoscaler reports the signs of one that are not on the nodes.
	RunsAutoscaler(ctx context.Context) bool
}

// Input is a run, and where it is sent.
type Input struct {
	Run       *run.Run
	Pods      []Pod
	Fleet     *Fleet
	Placement Placement
	// Started says that the run may have pods already, so that what is in use now tells nothing.
	Started bool
	// SizeUnknown says that the number of workers depends on nodes that are not known.
	SizeUnknown bool
}

// Pod stands for the pods of one replicated job.
type Pod struct {
	*run.Pod
	// Admitted is the pod as admission leaves it, with its requests defaulted.
	Admitted *corev1.Pod
	Source   Source
	// Refused says that the API server has given its own reason to refuse it.
	Refused bool
}

// Source says how well Admitted is known.
type Source int

// The sources.
const (
	// DryRun is the API server's own answer.
	DryRun Source = iota
	// Derived lacks what webhooks and optional plugins add, such as tolerations for extended resources.
	Derived
	// Partial also lacks its runtime or its RuntimeClass, and so may have any toleration.
	Partial
)

// Placement is how the run's creator steers it to the target nodes.
type Placement struct {
	// Groups are the nodes of each job. Pinned says that a job has one worker for each, and may use no others.
	Groups [][]*corev1.Node
	Pinned bool
	// Anywhere says that nothing steers the run. Its one group is the whole cluster, and a node may get several workers.
	Anywhere bool
	// Jobs are the replicated jobs whose required node affinity becomes Terms. Each node of a group meets those.
	Jobs  []string
	Terms []corev1.NodeSelectorRequirement
	// SetsTolerations says that their tolerations are replaced too.
	SetsTolerations bool
	// Path is the place in the manifest of the target.
	Path *field.Path
}

// checker is one call of [Check].
type checker struct {
	Input
	run.Report
	ctx     context.Context
	cluster Cluster
	// occupants is nil where what is in use is not judged.
	occupants Occupants
	// isQueueUnknown says that the run names a queue of Kueue's which could not be read.
	isQueueUnknown bool
}

// Check follows the run in the order in which it would be stopped.
func Check(ctx context.Context, cluster Cluster, in Input) run.Report {
	ctx, end := telemetry.StartSpan(ctx, "fit")
	defer end()
	c := &checker{Input: in, ctx: ctx, cluster: cluster}
	numa := cluster.NUMA(ctx)
	c.checkSchedulers(numa)
	c.checkKAIQueue()
	flavors := c.checkKueue()
	c.checkQuotas()
	c.checkComputeDomains()
	if len(c.Placement.Groups) > 0 && !c.Fleet.MadeUp {
		c.checkNodes(flavors, numa)
	}
	return c.Report
}

// read decodes an object into a typed view. It returns nil, NotFound, or an error that it has noted.
func (c *checker) read(kind schema.GroupKind, name string, path *field.Path, into any) error {
	fields, err := c.cluster.Get(c.ctx, kind, c.Run.Namespace, name)
	if err == nil {
		err = run.Decode(fields, into)
	}
	c.NoteUnanswered(kind.Kind+"/"+name, path, err)
	return err
}

// nearest returns a hint at an object of a kind whose name is like one that is missing.
func (c *checker) nearest(kind schema.GroupKind, name, otherwise string) string {
	objects, _ := c.cluster.List(c.ctx, kind, c.Run.Namespace) // the hint can do without
	return finding.Hint(name, run.Names(objects), otherwise)
}

// locate returns the place in the manifest of a field of a pod.
func locate(pod *run.Pod, podField string) *field.Path {
	path, _ := pod.Locate(podField)
	return path
}

func (c *checker) sizePath() *field.Path { return c.Run.Path.Child("trainer", "numNodes") }
