// Package fake gives the stages' tests a workload, and a cluster whose answers the test decides.
package fake

import (
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// API is a cluster.API that holds some objects and no others. It admits whatever it is not told to refuse.
type API struct {
	// ReadErrors and CreateErrors are the answers for a kind, by its name.
	ReadErrors, CreateErrors map[string]error
	// Mutate, if set, changes each object that is admitted.
	Mutate func(*unstructured.Unstructured)

	objects []*unstructured.Unstructured
	mutex   sync.Mutex
	sent    []string
}

// NewAPI takes each object as YAML.
func NewAPI(t testkit.T, objects ...string) *API {
	api := &API{}
	for _, text := range objects {
		api.objects = append(api.objects, &unstructured.Unstructured{Object: testkit.Object(t, text)})
	}
	return api
}

// IsRemote is true, so that a stage makes its calls together.
func (*API) IsRemote() bool { return true }

// Get ignores the namespace.
func (a *API) Get(_ context.Context, kind schema.GroupKind, _, name string) (map[string]any, error) {
	if err := a.ReadErrors[kind.Kind]; err != nil {
		return nil, err
	}
	for _, object := range a.objects {
		if object.GetKind() == kind.Kind && object.GetName() == name {
			return object.Object, nil
		}
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, name)
}

// List ignores the namespace.
func (a *API) List(_ context.Context, kind schema.GroupKind, _ string) (objects []map[string]any, _ error) {
	if err := a.ReadErrors[kind.Kind]; err != nil {
		return nil, err
	}
	for _, object := range a.objects {
		if object.GetKind() == kind.Kind {
			objects = append(objects, object.Object)
		}
	}
	return objects, nil
}

// DryRun has no warnings.
func (a *API) DryRun(ctx context.Context, object *unstructured.Unstructured) ([]string, error) {
	_, err := a.Admit(ctx, object)
	return nil, err
}

// Admit returns a copy.
func (a *API) Admit(_ context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.sent = append(a.sent, object.GetKind())
	if err := a.CreateErrors[object.GetKind()]; err != nil {
		return nil, err
	}
	admitted := object.DeepCopy()
	if a.Mutate != nil {
		a.Mutate(admitted)
	}
	return admitted, nil
}

// Sent returns the kind of each object that was sent, sorted.
func (a *API) Sent() []string { return slices.Sorted(slices.Values(a.sent)) }
