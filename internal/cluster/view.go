package cluster

import (
	"context"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/parallel"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// View is all that the checks may ask of a cluster. Every call ends when its context does.
// A call may answer answer.ErrNotChecked, or answer.ErrNoKind for a kind that is not served.
type View interface {
	API
	Hardware
	Catalog

	// NamespaceLabels returns the labels that a policy's scopes select by.
	NamespaceLabels(ctx context.Context, name string) (labels.Set, error)
	// Namespace returns nil for one that is not known.
	Namespace(ctx context.Context, name string) (*corev1.Namespace, error)
	// WorkflowSchema returns the schema that the cluster serves, or the stand-in.
	WorkflowSchema(ctx context.Context) (*crd.Schema, error)
	// Serves returns nil for a kind that the cluster has. The version may be "".
	Serves(ctx context.Context, kind schema.GroupVersionKind) error
	// Allows reports whether a service account may do something.
	Allows(ctx context.Context, account string, action authorizationv1.ResourceAttributes) (bool, error)
	// Select is List for the objects that a selector matches. The namespace is "" for all.
	Select(ctx context.Context, kind schema.GroupKind, namespace string, selector labels.Selector) ([]map[string]any, error)
	// Mentioning visits the stored objects of a kind that have a text among their values. The namespace is "" for all.
	Mentioning(ctx context.Context, kind schema.GroupVersionKind, namespace, text string, visit func(object map[string]any) error) error
}

// Reader reads objects of any kind. It ignores the namespace for a cluster-scoped kind.
type Reader interface {
	Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error)
	// List returns the objects that it knows also with answer.ErrNotChecked, when those may not be all.
	List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error)
	// IsRemote is false for a cluster of files, which answers at once.
	IsRemote() bool
}

// API also makes dry-runs, which are creates that store nothing.
type API interface {
	Reader
	// DryRun returns the API server's warnings and its refusal.
	DryRun(ctx context.Context, object *unstructured.Unstructured) (warnings []string, err error)
	// Admit returns the object as it would have been stored.
	Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error)
}

// Hardware is the nodes, and what is on them.
type Hardware interface {
	Reader
	// Fleet returns the nodes of a target. fresh asks for the latest state, past any cache.
	Fleet(ctx context.Context, target fleet.Target, topologyKey string, fresh bool) (*hardware.Fleet, error)
	// AllNodes returns the whole cluster as a fleet.
	AllNodes(ctx context.Context) (*hardware.Fleet, error)
	// NUMA returns what is known about alignment, which may be nothing.
	NUMA(ctx context.Context) hardware.NUMA
	Occupants(ctx context.Context) (hardware.Occupants, error)
	// Neighbours returns the pods of a namespace that a selector matches, and that hold something on a node.
	Neighbours(ctx context.Context, namespace string, selector labels.Selector) ([]hardware.Neighbour, error)
	Devices(ctx context.Context) (hardware.Devices, error)
	// RunsAutoscaler reports the signs of an autoscaler that are not on the nodes.
	RunsAutoscaler(ctx context.Context) bool
	// AutoscalerStatus returns the text of each Cluster Autoscaler's status, in whichever namespace.
	AutoscalerStatus(ctx context.Context) ([]string, error)
}

// Catalog is the templates and their instances. Instances that are being deleted do not count.
type Catalog interface {
	// Template returns nil if there is none. fresh asks for the latest state, past any cache.
	Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error)
	TemplateNames(ctx context.Context, kind string) []string
	InstanceNames(ctx context.Context, templateKind, name string) ([]types.NamespacedName, error)
	Instances(ctx context.Context, templateKind, name string, visit func(*catalog.Instance)) error
	// ExpectChange says that a template is about to be updated or deleted.
	ExpectChange(kind, name string)
	// ExpectInstance says that a create or an update of an instance has been admitted.
	ExpectInstance(instance, old map[string]any)
}

// maxConcurrentCalls bounds the calls of one group.
const maxConcurrentCalls = 8

// NewCalls returns a group for some calls to a cluster. It makes them together only where they would wait.
func NewCalls(on Reader) *parallel.Group {
	if on.IsRemote() {
		return parallel.AtMost(maxConcurrentCalls)
	}
	return parallel.AtMost(1)
}

// GetInto reads an object into a typed view.
func GetInto(ctx context.Context, from Reader, kind schema.GroupKind, namespace, name string, into any) error {
	fields, err := from.Get(ctx, kind, namespace, name)
	if err != nil {
		return err
	}
	return untyped.Convert(fields, into)
}

// LacksKind is false where it is not known whether a kind is served. No object has the empty name, so this reads none.
func LacksKind(ctx context.Context, from Reader, kind schema.GroupKind) (lacks, isKnown bool) {
	_, err := from.Get(ctx, kind, "", "")
	return errors.Is(err, answer.ErrNoKind), !errors.Is(err, answer.ErrNotChecked)
}
