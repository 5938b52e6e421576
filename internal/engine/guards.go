package engine

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/image"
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
func (r *review) guardWritten(j *judgement, spec object) {
	found := image.Check(possible.Images(spec), r.policy.Registries)
	for _, op := range possible.BlindOperations(spec) {
		for _, rule := range image.Restrictions(r.policy.Registries) {
			found = append(found, finding.New(rule, op.Path,
				"%s could bring in any image, which the policy cannot judge; use add with the value, or set gantry.admission/resolve: inline", op.Op))
		}
	}
	outOfScope := 0
	for _, dependency := range possible.Dependencies(spec) {
		if outOfScope < finding.MaxPerRule {
			faults := preflight.CheckScope(dependency.Object, dependency.Path, r.Namespace, r.policy.ExtraKinds)
			outOfScope += len(faults)
			found = append(found, faults...)
		}
	}
	j.written = append(j.written, r.denied(found)...)
}

// guardRuntimes judges the images of each runtime that the Workflow could take from the cluster.
func (r *review) guardRuntimes(ctx context.Context, j *judgement, spec object) {
	runtimes := possible.Runtimes(spec)
	if len(runtimes) > maxRuntimes {
		j.written = append(j.written, finding.New(finding.RequestLimit, overridesPath,
			"could name %d runtimes, and the limit is %d; split the Workflow", len(runtimes), maxRuntimes))
		return
	}
	var found []finding.Finding
	trainerHasImage := len(runtimes) > 0 && possible.AlwaysSetsTrainerImage(spec)
	for _, runtime := range runtimes {
		source := fmt.Sprintf("the %s %s", runtime.Kind.Kind, finding.Quote(runtime.Name))
		stored, err := r.readRuntime(ctx, runtime.Kind, runtime.Name)
		if why := preflight.Unanswered(err); why != "" {
			doubt := finding.New(finding.PreflightUnverified, runtime.Path, "could not check the images of %s: %s; try again", source, why)
			if r.deniesAny(image.Restrictions(r.policy.Registries)) {
				j.unfinished = append(j.unfinished, doubt)
			}
		}
		var uses []image.Use
		for _, name := range run.RuntimeImages(stored, trainerHasImage) {
			uses = append(uses, image.Use{Image: name, Path: runtime.Path, Source: source})
		}
		found = append(found, image.Check(uses, r.policy.Registries)...)
	}
	if spec["overrides"] != nil {
		found = r.denied(found)
	}
	j.written = append(j.written, found...)
}

// runtimeRead is the answer for the first runtime of a request. That is the one
// which pre-flight asks for next, as a rule, and keeping all could take much memory.
type runtimeRead struct {
	kind   schema.GroupKind
	name   string
	object object
	err    error
}

func (r *review) readRuntime(ctx context.Context, kind schema.GroupKind, name string) (object, error) {
	stored, err := r.api().Get(ctx, kind, r.Namespace, name)
	if r.firstRuntime == nil {
		r.firstRuntime = &runtimeRead{kind: kind, name: name, object: stored, err: err}
	}
	return stored, err
}

func (r *review) api() preflight.API { return rememberingAPI{API: r.cluster, known: r.firstRuntime} }

type rememberingAPI struct {
	preflight.API
	known *runtimeRead
}

func (a rememberingAPI) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if a.known != nil && a.known.kind == kind && a.known.name == name {
		return a.known.object, a.known.err
	}
	return a.API.Get(ctx, kind, namespace, name)
}
