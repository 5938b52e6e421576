// Package bobrapet has the adapters of bobrapet's catalog: templates, and their instances.
// Neither has a workload. The rules themselves are in pkg/catalog.
package bobrapet

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = field.NewPath("spec")

// TemplateAdapter is that of EngramTemplates and ImpulseTemplates.
type TemplateAdapter struct{}

// Expand returns a template's image and its faults. An update or a delete is also tried against its instances.
func (TemplateAdapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	if req.Object == nil {
		defer on.ExpectChange(req.Kind(), req.Name())
		return workload.Found(checkUnused(ctx, on, req)...), nil
	}
	next, uses := catalog.NewTemplate(req.Object), imagesOf(req.Object)
	found := next.Check()
	expansion := workload.Expansion{Findings: found, Images: uses, Pulls: image.PullsOn(image.Nodes{}, uses)}
	if req.Old == nil || req.SameSpec() || workload.IsPastLimit(found) {
		return expansion, nil
	}
	// The instances come after the image guards, since they may take all the time that is left.
	expansion.Then = func(ctx context.Context, found []finding.Finding) (workload.Expansion, error) {
		defer on.ExpectChange(req.Kind(), req.Name())
		old := catalog.NewTemplate(req.Old)
		return workload.Found(slices.Concat(found, next.CheckVersionChange(old), checkUpgrade(ctx, on, req, catalog.NewUpgrade(old, next)))...), nil
	}
	return expansion, nil
}

// Views returns the template as it is written.
func (TemplateAdapter) Views(_ context.Context, _ cluster.View, req workload.Request) engine.Views {
	return engine.OneView(custom.View{Object: req.Object, Images: image.Names(imagesOf(req.Object))}, nil)
}

func imagesOf(template map[string]any) []image.Use {
	if reference := fieldpath.At[string](template, "spec", "image"); reference != "" {
		return []image.Use{{Image: reference, Path: specPath.Child("image")}}
	}
	return nil
}
