package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/crd"
)

const workflowCRD = "workflows." + nvcre.Group

var (
	crdKind       = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
)

// WorkflowSchema returns the schema that the cluster serves, or the stand-in
// where it has none or the caller may not read it.
func (l *Live) WorkflowSchema(ctx context.Context) (*crd.Schema, error) {
	return once(l, "schema", func() (*crd.Schema, error) { return l.readSchema(ctx) })
}

func (l *Live) readSchema(ctx context.Context) (*crd.Schema, error) {
	object := NewObject(crdKind)
	reader, _ := l.reader(ctx, crdKind, object)
	err := l.getFresh(ctx, reader, client.ObjectKey{Name: workflowCRD}, object)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return crd.Workflow(), nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the Workflow CRD: %w", err)
	}
	return derive(l.derived, "schema", object.GetResourceVersion(), func() (*crd.Schema, error) {
		var definition apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition); err != nil {
			return nil, fmt.Errorf("reading the Workflow CRD: %w", err)
		}
		return crd.New(&definition, "v1alpha1")
	})
}

// NamespaceLabels returns the labels that a policy's scopes select by. A
// namespace that does not exist has only the label of its name.
func (l *Live) NamespaceLabels(ctx context.Context, name string) (labels.Set, error) {
	var namespace corev1.Namespace
	reader, _ := l.reader(ctx, namespaceKind, &corev1.Namespace{})
	if err := l.getFresh(ctx, reader, client.ObjectKey{Name: name}, &namespace); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	}
	return labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: name}), nil
}

// getFresh asks the API server after a cache miss, for an object made a moment ago.
func (l *Live) getFresh(ctx context.Context, reader client.Reader, key client.ObjectKey, into client.Object) error {
	if !isName(key.Name) {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	err := reader.Get(ctx, key, into)
	if apierrors.IsNotFound(err) && reader != l.client {
		return l.client.Get(ctx, key, into)
	}
	return err
}

// Get reads an object from the API server, in its kind's preferred version.
func (l *Live) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	mapping, err := l.optionalMapping(ctx, kind.WithVersion(""))
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		namespace = ""
	}
	object := NewObject(mapping.GroupVersionKind)
	if err := l.getFresh(ctx, l.client, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, err
	}
	return object.Object, nil
}

// isName is false for a text that no object can be called.
func isName(text string) bool { return text != "" && len(rest.IsValidPathSegmentName(text)) == 0 }
