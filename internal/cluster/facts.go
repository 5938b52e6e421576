package cluster

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/object/crd"
)

// fact is a kind of object that the checks read. Its entry below is all that the
// watches, the nodes file and the snapshot need, and a method of [reader] makes
// something of its objects for every view.
type fact struct {
	kind schema.GroupVersionKind
	// keep, if set, returns the part of an object that is read. Only that is cached, or put in a snapshot.
	keep func(client.Object) client.Object
	// onlyName, if set, is the one object that is watched.
	onlyName string
	// optional says that a cluster may not serve the kind.
	optional bool
	// lazy says that the watch starts when it is first needed, and not before the server is ready.
	lazy    bool
	offline origin
}

// origin is where a fact comes from when there is no cluster.
type origin int

const (
	nowhere origin = iota
	nodesFile
	manifests
)

var (
	nodeFact        = &fact{kind: corev1.SchemeGroupVersion.WithKind("Node"), keep: keeping(stripNode), offline: nodesFile}
	sliceFact       = &fact{kind: resourcev1.SchemeGroupVersion.WithKind("ResourceSlice"), keep: keeping(stripSlice), optional: true, offline: nodesFile}
	deviceClassFact = &fact{
		kind: resourcev1.SchemeGroupVersion.WithKind("DeviceClass"), keep: keeping(stripDeviceClass), optional: true, lazy: true, offline: nodesFile,
	}
	claimFact    = &fact{kind: resourcev1.SchemeGroupVersion.WithKind("ResourceClaim"), keep: keeping(stripClaim), optional: true, lazy: true}
	topologyFact = &fact{
		kind: schema.FromAPIVersionAndKind("topology.node.k8s.io/v1alpha2", "NodeResourceTopology"), keep: keeping(stripMetadata), optional: true,
		offline: nodesFile,
	}
	schedulerFact = &fact{
		kind: schema.FromAPIVersionAndKind("nodetopology.openshift.io/v1", "NUMAResourcesScheduler"), keep: keeping(stripMetadata), optional: true,
		offline: nodesFile,
	}
	namespaceFact   = &fact{kind: corev1.SchemeGroupVersion.WithKind("Namespace"), lazy: true, offline: manifests}
	workflowCRDFact = &fact{kind: apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), onlyName: "workflows." + crd.WorkflowKind.Group}

	// allFacts are in the order of a snapshot.
	allFacts = []*fact{nodeFact, sliceFact, deviceClassFact, claimFact, topologyFact, schedulerFact, namespaceFact, workflowCRDFact}
)

// SliceKind is the one of which a nodes file says whether it has all objects.
var SliceKind = sliceFact.kind.GroupKind()

func keeping[T client.Object](strip func(T) T) func(client.Object) client.Object {
	return func(object client.Object) client.Object { return strip(object.(T)) }
}

var builtIn = sync.OnceValue(Scheme)

// newObject returns a typed object for a built-in kind, and an unstructured one for any other.
func (f *fact) newObject() client.Object {
	if typed, err := builtIn().New(f.kind); err == nil {
		return typed.(client.Object)
	}
	return NewObject(f.kind)
}

func (f *fact) newList() client.ObjectList {
	if typed, err := builtIn().New(f.kind.GroupVersion().WithKind(f.kind.Kind + "List")); err == nil {
		return typed.(client.ObjectList)
	}
	return newList(f.kind)
}

// source is where the objects of facts come from. They are shared, and must not be changed.
// A call may answer answer.ErrNoKind or answer.ErrNotChecked.
type source interface {
	// version changes whenever an object does. It is "" where a change would go unseen.
	version(context.Context, *fact) string
	list(context.Context, *fact) ([]client.Object, error)
	get(_ context.Context, _ *fact, name string) (client.Object, error)
}

func listAs[T client.Object](ctx context.Context, from source, f *fact) ([]T, error) {
	objects, err := from.list(ctx, f)
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	return typed, err
}
