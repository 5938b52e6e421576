package fit

import (
	"cmp"
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/run"
)

// AskAhead starts the two reads that every run needs, so that they wait for no dry-run.
// It returns the cluster to give to [Check], which has their answers.
func AskAhead(ctx context.Context, cluster Cluster, r *run.Run) Cluster {
	a := &ahead{Cluster: cluster, queueName: cmp.Or(queueOf(r), defaultQueue)}
	a.quotas = sync.OnceValues(func() ([]object, error) { return cluster.List(ctx, quotaKind, r.Namespace) })
	a.queue = sync.OnceValues(func() (object, error) { return cluster.Get(ctx, localQueueKind, r.Namespace, a.queueName) })
	start(a.quotas)
	start(a.queue)
	return a
}

// start drops the read's result, and a panic too: sync.OnceValues gives either to the next caller.
func start[T any](read func() (T, error)) {
	go func() {
		defer func() { _ = recover() }()
		_, _ = read()
	}()
}

type ahead struct {
	Cluster
	queueName string
	quotas    func() ([]object, error)
	queue     func() (object, error)
}

func (a *ahead) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]object, error) {
	if kind == quotaKind {
		return a.quotas()
	}
	return a.Cluster.List(ctx, kind, namespace)
}

func (a *ahead) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (object, error) {
	if kind == localQueueKind && name == a.queueName {
		return a.queue()
	}
	return a.Cluster.Get(ctx, kind, namespace, name)
}
