package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// The file of `gantry snapshot` is a list of objects. It says for each kind whether those are all that the cluster has.
const (
	SnapshotAPIVersion  = "gantry.admission/v1alpha1"
	ClusterSnapshotKind = "ClusterSnapshotList"
	// SnapshotFormat goes up when an earlier release could misread the file.
	SnapshotFormat = 1
	// SettingsKey has, in a ConfigMap, the fields that are read of each of its documents. The values themselves are left out.
	SettingsKey = "settings"
)

// Coverage is what a snapshot knows of a kind. It knows nothing of one that it does not name.
type Coverage string

// The coverages.
const (
	// Listed says that the snapshot has every object, and Served only that the cluster has the kind.
	Listed    Coverage = "listed"
	Served    Coverage = "served"
	NotServed Coverage = "not-served"
)

// recorded is the part of a snapshot that is not hardware. A nil one knows nothing.
type recorded struct {
	objects  Files
	coverage map[schema.GroupKind]Coverage
	crds     crd.Set
}

func readRecorded(list manifest.Document) (*recorded, error) {
	if format := list.Object()["format"]; format != int64(SnapshotFormat) {
		return nil, list.Errorf("format", "this Gantry reads snapshots of format %d; upgrade it, or take the snapshot again with `gantry snapshot`", SnapshotFormat)
	}
	r := &recorded{coverage: map[schema.GroupKind]Coverage{}}
	for name, coverage := range fieldpath.At[map[string]any](list.Object(), "kinds") {
		r.coverage[schema.ParseGroupKind(name)] = Coverage(fmt.Sprint(coverage))
	}
	for _, d := range manifest.Flatten([]manifest.Document{list}) {
		if d.Kind() == workflowCRDFact.kind.Kind {
			if err := AddCRD(&r.crds, d); err != nil {
				return nil, err
			}
			continue
		}
		for key, settings := range fieldpath.At[map[string]any](d.Object(), SettingsKey) {
			text, _ := json.Marshal(settings) // they were decoded
			untyped.Child(d.Object(), "data")[key] = string(text)
		}
		r.objects.Hold(&unstructured.Unstructured{Object: d.Object()})
	}
	return r, nil
}

// AddCRD puts the CRD of a document in a set.
func AddCRD(set *crd.Set, d manifest.Document) error {
	definition := &apiextensionsv1.CustomResourceDefinition{}
	err := decodeDocument(d, definition)
	if err != nil {
		return err
	}
	if err := set.Add(definition); err != nil {
		return d.Errorf("", "%v", err)
	}
	return nil
}

func (r *recorded) coverageOf(kind schema.GroupKind) Coverage {
	if r == nil {
		return ""
	}
	return r.coverage[kind]
}

// inEveryNamespace are made by controllers, so a namespace that is still to come will have them too.
var inEveryNamespace = map[string]string{"ServiceAccount": "default", "ConfigMap": "kube-root-ca.crt"}

func (r *recorded) get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if r == nil {
		return nil, answer.ErrNotChecked
	}
	object, err := r.objects.Get(ctx, kind, namespace, name)
	switch coverage := r.coverage[kind]; {
	case err == nil:
		return object, nil
	case coverage == NotServed:
		return nil, answer.ErrNoKind
	case kind.Kind == namespaceFact.kind.Kind, name != "" && inEveryNamespace[kind.Kind] == name: // an applier may create the namespace
	case coverage == Listed, coverage == Served && name == "":
		return nil, notFound(kind, name)
	}
	return nil, answer.ErrNotChecked
}

func (r *recorded) list(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	switch r.coverageOf(kind) {
	case NotServed:
		return nil, answer.ErrNoKind
	case Listed:
		objects, _ := r.objects.List(ctx, kind, namespace)
		return objects, nil
	}
	return nil, answer.ErrNotChecked
}

func notFound(kind schema.GroupKind, name string) error {
	return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, name)
}
