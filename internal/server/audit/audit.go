// Package audit judges objects that are stored already. It finds what came in
// before Gantry, during an outage or ahead of its template, and what the
// cluster has since moved away from.
package audit

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/run/preflight"
)

// Auditor is the engine, without dry-runs.
type Auditor struct {
	live   *cluster.Live
	engine *engine.Engine
}

// New returns an auditor of a cluster.
func New(live *cluster.Live, current func() *policy.Policy) *Auditor {
	return &Auditor{live: live, engine: &engine.Engine{Cluster: withoutDryRuns{live}, Policy: current}}
}

type withoutDryRuns struct{ *cluster.Live }

func (withoutDryRuns) DryRun(context.Context, *unstructured.Unstructured) ([]string, error) {
	return nil, preflight.ErrNotChecked
}

// Judge returns what a create of the object would get today.
func (a *Auditor) Judge(ctx context.Context, object *unstructured.Unstructured) ([]engine.Ruling, error) {
	verdict, err := a.engine.Validate(ctx, engine.Request{Object: object.Object, Namespace: object.GetNamespace(), DryRun: true})
	return verdict.Rulings, err
}

// Each judges every object of a namespace, or of the cluster for "". Templates belong to every namespace.
func (a *Auditor) Each(ctx context.Context, namespace string, visit func(*unstructured.Unstructured, []engine.Ruling)) error {
	for _, kind := range cluster.JudgedKinds {
		err := a.live.Each(ctx, kind, namespace, func(object *unstructured.Unstructured) error {
			rulings, err := a.Judge(ctx, object)
			visit(object, rulings)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
