package workflow

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Inlined is a Workflow as nvcrectl prints it: resolved in place whatever happens, and without a record.
type Inlined struct {
	Resolution
	// Object is nil where it does not resolve.
	Object   map[string]any
	Findings []finding.Finding
	// WasRendered says that the manifest had been rendered before, and has kept its annotations.
	WasRendered bool
}

// Inline resolves a copy of a manifest. A platform, if one is given, is forced ahead of the Workflow's own annotation.
func Inline(ctx context.Context, on cluster.View, manifest map[string]any, platform string) (Inlined, error) {
	settings, found := readSettings(annotationsOf(manifest), nil)
	r, err := Resolve(ctx, on, manifest, Options{Platform: cmp.Or(platform, settings.forced), Fresh: true})
	inlined := Inlined{Resolution: r, Findings: slices.Concat(found, r.ParseFindings, r.ResolveFindings, r.DetectionFindings())}
	if r.Result == nil {
		return inlined, err
	}
	inlined.WasRendered = reapply.Created(manifest, r.Schema).Rendered()
	inlined.Object = runtime.DeepCopyJSON(manifest)
	inlined.Object["spec"] = runtime.DeepCopyJSON(r.Result.Spec)
	if !inlined.WasRendered {
		stamp(inlined.Object, r.Result.Annotations, nil)
	}
	return inlined, nil
}
