package workflow

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The guards hold for whatever a Workflow can become, so they read it as it is
// written. They need no nodes, and do not wait for it to resolve.

// maxRuntimes bounds the runtimes that are read for one Workflow.
const maxRuntimes = 64

// guardWritten keeps only what denies: a warning about an image that does not run here is noise.
func guardWritten(ctx context.Context, review *engine.Review, s *subject) error {
	spec := fieldpath.At[map[string]any](s.manifest, "spec")
	found := review.CheckImages(ctx, possible.Images(spec))
	for _, op := range possible.BlindOperations(spec) {
		for _, rule := range review.ImageRestrictions() {
			found = append(found, finding.New(rule, op.Path,
				"%s could bring in any image, which the policy cannot judge; use add with the value, or set gantry.admission/resolve: inline", op.Op))
		}
	}
	outOfScope := 0
	for _, dependency := range possible.Dependencies(spec) {
		if outOfScope < finding.MaxPerRule {
			faults := preflight.CheckScope(dependency.Object, dependency.Path, review.Namespace, review.Policy.ExtraKinds)
			outOfScope += len(faults)
			found = append(found, faults...)
		}
	}
	review.Written = append(review.Written, review.WithoutWarnings(found)...)
	return nil
}

// guardRuntimes judges the images of each runtime that the Workflow could take from the cluster.
func guardRuntimes(cluster run.Reader) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		spec := fieldpath.At[map[string]any](s.manifest, "spec")
		runtimes := possible.Runtimes(spec)
		if len(runtimes) > maxRuntimes {
			review.Written = append(review.Written, finding.New(finding.RequestLimit, overridesPath,
				"could name %d runtimes, and the limit is %d; split the Workflow", len(runtimes), maxRuntimes))
			return nil
		}
		var found []finding.Finding
		trainerHasImage := len(runtimes) > 0 && possible.AlwaysSetsTrainerImage(spec)
		for i, runtime := range runtimes {
			read := &run.Runtime{Ref: trainer.RuntimeRef{APIGroup: runtime.Kind.Group, Kind: runtime.Kind.Kind, Name: runtime.Name}}
			read.Object, read.Err = cluster.Get(ctx, runtime.Kind, review.Namespace, runtime.Name)
			if i == 0 {
				s.firstRuntime = read
			}
			uses, unread := read.Images(runtime.Path, trainerHasImage)
			found = append(found, review.CheckImages(ctx, uses)...)
			review.AddUnfinished(unread, review.ImageRestrictions())
		}
		if spec["overrides"] != nil {
			found = review.WithoutWarnings(found)
		}
		review.Written = append(review.Written, found...)
		return nil
	}
}

// rememberingReader spares the run a second read of its runtime, which is the first
// that the guards read as a rule. Keeping all of those could take much memory.
type rememberingReader struct {
	run.Reader
	known *run.Runtime
}

func (r rememberingReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if r.known != nil && r.known.Kind() == kind && r.known.Ref.Name == name {
		return r.known.Object, r.known.Err
	}
	return r.Reader.Get(ctx, kind, namespace, name)
}
