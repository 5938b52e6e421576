package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	authorizationv1 "k8s.io/api/authorization/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// WorkflowSchema returns the schema that the cluster serves, or the stand-in
// where it has none or the caller may not read it.
func (l *Live) WorkflowSchema(ctx context.Context) (*crd.Schema, error) {
	return memoizeForCLI(l, "schema", func() (*crd.Schema, error) { return l.readSchema(ctx) })
}

func (l *Live) readSchema(ctx context.Context) (*crd.Schema, error) {
	object, err := l.get(ctx, workflowCRDFact, workflowCRDFact.onlyName)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return crd.Workflow(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Workflow CRD: %w", err)
	}
	return derive(l.derived, "schema", object.GetResourceVersion(), func() (*crd.Schema, error) {
		var definition apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &definition); err != nil {
			return nil, fmt.Errorf("reading the Workflow CRD: %w", err)
		}
		return crd.New(&definition, "v1alpha1")
	})
}

// getByName spares a client the names that it would refuse to send.
func getByName(ctx context.Context, from client.Reader, key client.ObjectKey, into client.Object) error {
	if !isName(key.Name) {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return from.Get(ctx, key, into)
}

// Get reads an object from the API server, in its kind's preferred version.
func (l *Live) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (object map[string]any, _ error) {
	sizeOf := untyped.DecodedSize
	if kind == (schema.GroupKind{Kind: "Secret"}) || kind == (schema.GroupKind{Kind: "ConfigMap"}) {
		sizeOf = keysSize
	}
	err := l.callAt(ctx, kind.WithVersion(""), l.optionalEndpoint, func(at endpoint) (err error) {
		if !isName(name) {
			return apierrors.NewNotFound(schema.GroupResource{}, name)
		}
		object, err = l.read(ctx, l.api.Get().AbsPath(at.path(namespace), name), sizeOf)
		return err
	})
	return object, err
}

// List reads one page of a kind from the API server. With more than that it also returns answer.ErrNotChecked.
func (l *Live) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	return l.Select(ctx, kind, namespace, labels.Everything())
}

// Select is List for the objects that a selector matches.
func (l *Live) Select(ctx context.Context, kind schema.GroupKind, namespace string, selector labels.Selector) (objects []map[string]any, _ error) {
	var page map[string]any
	err := l.callAt(ctx, kind.WithVersion(""), l.optionalEndpoint, func(at endpoint) (err error) {
		request := l.api.Get().AbsPath(at.path(namespace)).Param("limit", strconv.Itoa(itemsPerPage))
		if !selector.Empty() {
			request.Param("labelSelector", selector.String())
		}
		page, err = l.read(ctx, request, untyped.DecodedSize)
		return err
	})
	for _, item := range fieldpath.At[[]any](page, "items") {
		object, _ := item.(map[string]any)
		objects = append(objects, object)
	}
	if fieldpath.At[string](page, "metadata", "continue") != "" {
		err = answer.ErrNotChecked
	}
	return objects, err
}

// Serves returns nil or answer.ErrNoKind, where it can tell. The version may be "".
func (l *Live) Serves(ctx context.Context, kind schema.GroupVersionKind) error {
	_, err := l.optionalEndpoint(ctx, kind)
	return err
}

// Allows asks whether a service account may do something. It declines where the caller may not ask.
func (l *Live) Allows(ctx context.Context, account string, action authorizationv1.ResourceAttributes) (bool, error) {
	namespace, _, err := serviceaccount.SplitUsername(account)
	if err != nil {
		return false, err
	}
	groups := append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated)
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: account, Groups: groups, ResourceAttributes: &action}}
	err = l.client.Create(ctx, review)
	if apierrors.IsForbidden(err) {
		return false, answer.ErrWithheld
	}
	return review.Status.Allowed, err
}

// isName is false for a text that no object can be called.
func isName(text string) bool { return text != "" && len(rest.IsValidPathSegmentName(text)) == 0 }

const pageSize = 1000

// Each visits the objects of a kind page by page, in one namespace or in all. A
// kind that is not served has none.
func (l *Live) Each(ctx context.Context, gvk schema.GroupVersionKind, namespace string, visit func(*unstructured.Unstructured) error) error {
	_, err := l.endpointOf(ctx, gvk)
	if err == nil {
		err = l.eachPage(ctx, gvk, namespace, visit)
	}
	if isAbsent(err) {
		return nil
	}
	return err
}

// EachOfKind is Each for all namespaces, in the kind's preferred version. It returns answer.ErrNoKind for a kind that is not served.
func (l *Live) EachOfKind(ctx context.Context, kind schema.GroupKind, visit func(*unstructured.Unstructured) error) error {
	if err := l.Serves(ctx, kind.WithVersion("")); err != nil {
		return err
	}
	mapping, err := l.client.RESTMapper().RESTMapping(kind)
	if err != nil {
		return err
	}
	return l.eachPage(ctx, mapping.GroupVersionKind, metav1.NamespaceAll, visit)
}

// NewObject returns an empty object of a kind.
func NewObject(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	return object
}

func newList(gvk schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	return list
}

func nameKey(kind, name string) string { return kind + " " + name }

// isAbsent reports that an object, or its whole kind, does not exist.
func isAbsent(err error) bool {
	return errors.Is(err, answer.ErrNoKind) || apierrors.IsNotFound(err)
}

func (l *Live) eachPage(ctx context.Context, gvk schema.GroupVersionKind, namespace string, visit func(*unstructured.Unstructured) error) error {
	next := ""
	for {
		page := newList(gvk)
		if err := l.client.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		next = page.GetContinue()
		if next == "" {
			return nil
		}
	}
}
