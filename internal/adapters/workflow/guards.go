package workflow

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The guards hold for whatever a Workflow can become, so they read it as it is
// written. They need no nodes, and do not wait for it to resolve.

// maxRuntimes bounds the runtimes that are read for one Workflow.
const maxRuntimes = 64

func expandGuards(ctx context.Context, from cluster.Reader, r resolved) workload.Expansion {
	spec := fieldpath.At[map[string]any](r.Object, "spec")
	var guards workload.Expansion
	if r.Result == nil || workflow.HasOverrides(r.Object) {
		guards.Parts = append(guards.Parts, expandWritten(spec, r.Request).AsLatent())
	}
	runtimes := expandRuntimes(ctx, from, spec, r.Namespace)
	if spec["overrides"] != nil && !workload.IsPastLimit(runtimes.Findings) {
		runtimes = runtimes.AsLatent()
	}
	guards.Parts = append(guards.Parts, runtimes)
	return guards
}

// expandWritten returns every image and dependency of the spec and its overrides, whatever their conditions.
func expandWritten(spec map[string]any, req workload.Request) workload.Expansion {
	written := workload.Expansion{Images: possible.Images(spec)}
	for _, op := range possible.BlindOperations(spec) {
		for _, rule := range image.Restrictions {
			written.Findings = append(written.Findings, finding.New(rule, op.Path,
				"%s could bring in any image, which the policy cannot judge; use add with the value, or set gantry.admission/resolve: inline", op.Op))
		}
	}
	var outOfScope []finding.Finding
	for _, dependency := range possible.Dependencies(spec) {
		if len(outOfScope) < finding.MaxPerRule {
			outOfScope = append(outOfScope, checkScope(dependency.Object, dependency.Path, req)...)
		}
	}
	written.Findings = append(written.Findings, outOfScope...)
	return written
}

// expandRuntimes returns the images of each runtime that the Workflow could take from the cluster.
func expandRuntimes(ctx context.Context, from cluster.Reader, spec map[string]any, namespace string) (all workload.Expansion) {
	named := possible.Runtimes(spec)
	if len(named) > maxRuntimes {
		return workload.Found(finding.New(finding.RequestLimit, overridesPath,
			"could name %d runtimes, and the limit is %d; split the Workflow", len(named), maxRuntimes))
	}
	trainerHasImage := len(named) > 0 && possible.AlwaysSetsTrainerImage(spec)
	for _, name := range named {
		runtime := trainjob.NamedRuntime{Ref: trainer.RuntimeRef{APIGroup: name.Kind.Group, Kind: name.Kind.Kind, Name: name.Name}}
		runtime.Object, runtime.Err = from.Get(ctx, name.Kind, namespace, name.Name)
		all.Parts = append(all.Parts, runtime.Images(name.Path, trainerHasImage))
	}
	return all
}

// runtimeMemo remembers the first runtime that is read, which as a rule is the one that
// is read again. Keeping all that a Workflow could name could take much memory.
type runtimeMemo struct {
	cluster.Reader
	kind   schema.GroupKind
	name   string
	object map[string]any
	err    error
}

func (m *runtimeMemo) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if m.kind.Empty() && kind.Group == trainer.Group {
		m.kind, m.name = kind, name
		m.object, m.err = m.Reader.Get(ctx, kind, namespace, name)
	}
	if kind == m.kind && name == m.name {
		return m.object, m.err
	}
	return m.Reader.Get(ctx, kind, namespace, name)
}
