package cluster

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// remembering is a view that asks each thing once.
type remembering struct {
	View
	answers *sync.Map // of a question to a function that returns its answer
}

type question struct {
	verb            string
	kind            schema.GroupKind
	namespace, name string
}

// Remembering returns a view for judging one workload at several sizes, on the same facts.
func Remembering(on View) View { return remembering{View: on, answers: &sync.Map{}} }

func askOnce[T any](r remembering, q question, ask func() (T, error)) (T, error) {
	answer, _ := r.answers.LoadOrStore(q, sync.OnceValues(ask))
	return answer.(func() (T, error))()
}

func (r remembering) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	q := question{verb: "get", kind: kind, namespace: namespace, name: name}
	return askOnce(r, q, func() (map[string]any, error) { return r.View.Get(ctx, kind, namespace, name) })
}

func (r remembering) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	q := question{verb: "list", kind: kind, namespace: namespace}
	return askOnce(r, q, func() ([]map[string]any, error) { return r.View.List(ctx, kind, namespace) })
}

func (r remembering) Select(ctx context.Context, kind schema.GroupKind, namespace string, selector labels.Selector) ([]map[string]any, error) {
	q := question{verb: "select", kind: kind, namespace: namespace, name: selector.String()}
	return askOnce(r, q, func() ([]map[string]any, error) { return r.View.Select(ctx, kind, namespace, selector) })
}

func (r remembering) Neighbours(ctx context.Context, namespace string, selector labels.Selector) ([]hardware.Neighbour, error) {
	q := question{verb: "neighbours", namespace: namespace, name: selector.String()}
	return askOnce(r, q, func() ([]hardware.Neighbour, error) { return r.View.Neighbours(ctx, namespace, selector) })
}

func (r remembering) AllNodes(ctx context.Context) (*hardware.Fleet, error) {
	return askOnce(r, question{verb: "nodes"}, func() (*hardware.Fleet, error) { return r.View.AllNodes(ctx) })
}

func (r remembering) AutoscalerStatus(ctx context.Context) ([]string, error) {
	return askOnce(r, question{verb: "autoscalers"}, func() ([]string, error) { return r.View.AutoscalerStatus(ctx) })
}
