package workload

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Reference is the name of an object without which a workload does not start.
type Reference struct {
	Kind schema.GroupKind
	Name string
	// Keys are those of a ConfigMap or a Secret that must be there.
	Keys []string
	// Locate is called only for a reference that is reported, since that takes a search.
	Locate func() *field.Path
}

// NewReference returns that of a field of the manifest.
func NewReference(kind schema.GroupKind, name string, path *field.Path) Reference {
	return Reference{Kind: kind, Name: name, Locate: func() *field.Path { return path }}
}

// The kinds that several stages read.
var (
	StorageClassKind  = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	VolumeClaimKind   = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	VolumeKind        = schema.GroupKind{Kind: "PersistentVolume"}
	RuntimeClassKind  = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	PriorityClassKind = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	DeviceClassKind   = schema.GroupKind{Group: "resource.k8s.io", Kind: "DeviceClass"}
	ClaimTemplateKind = schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"}
	NamespaceKind     = schema.GroupKind{Kind: "Namespace"}
	KAIQueueKind      = schema.GroupKind{Group: "scheduling.run.ai", Kind: "Queue"}
)

var classFields = map[string]schema.GroupKind{"storageClassName": StorageClassKind, "deviceClassName": DeviceClassKind}

// ClassReferences returns the storage classes and device classes that are named anywhere within a value.
func ClassReferences(value any, path *field.Path) (found []Reference) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, _ := value[key].(string)
			if kind, isClass := classFields[key]; isClass && name != "" {
				found = append(found, NewReference(kind, name, path.Child(key)))
			} else {
				found = append(found, ClassReferences(value[key], path.Child(key))...)
			}
		}
	case []any:
		for i, item := range value {
			found = append(found, ClassReferences(item, path.Index(i))...)
		}
	}
	return found
}

// HintAtName returns the fix for an object that is missing: the name of a like one, or else some advice.
func HintAtName(ctx context.Context, from cluster.Reader, kind schema.GroupKind, namespace, name string, otherwise string) string {
	others, _ := from.List(ctx, kind, namespace) // the hint can do without
	return finding.Hint(name, untyped.Names(others), otherwise)
}
