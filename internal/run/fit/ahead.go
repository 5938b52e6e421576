package fit

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/kueue"
	"github.com/gantry-admission/gantry/internal/run"
)

// AskAhead starts the reads of the quotas and of Kueue's objects, so that they wait for no dry-run.
// It returns the cluster to give to [Check], which has their answers.
func AskAhead(ctx context.Context, cluster Cluster, r *run.Run) Cluster {
	if !cluster.IsRemote() {
		return cluster
	}
	remembering := &ahead{Cluster: cluster}
	// With no pods, these checks make their reads and little else.
	for _, check := range []func(*checker){(*checker).checkQuotas, func(c *checker) { c.checkKueue() }} {
		go func() {
			defer func() { _ = recover() }() // Check meets the same panic, where its caller can recover
			check(&checker{Input: Input{Run: r}, ctx: ctx, cluster: remembering})
		}()
	}
	return remembering
}

// ahead makes each read of some kinds once, however many ask for it.
type ahead struct {
	Cluster
	reads sync.Map // of a question to the function that answers it
}

type question struct {
	kind   schema.GroupKind
	name   string
	isList bool
}

func (a *ahead) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	return once(a, question{kind: kind, isList: true}, func() ([]map[string]any, error) { return a.Cluster.List(ctx, kind, namespace) })
}

func (a *ahead) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	return once(a, question{kind: kind, name: name}, func() (map[string]any, error) { return a.Cluster.Get(ctx, kind, namespace, name) })
}

// once keeps no object of another kind, since a run may name many large ones.
func once[T any](a *ahead, q question, read func() (T, error)) (T, error) {
	if q.kind != quotaKind && q.kind != namespaceKind && q.kind.Group != kueue.Group {
		return read()
	}
	shared, _ := a.reads.LoadOrStore(q, sync.OnceValues(read))
	return shared.(func() (T, error))()
}
