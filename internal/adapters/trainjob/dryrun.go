package trainjob

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Dry-runs cannot see each other, so a TrainJob whose runtime is a dependency is refused by
// whichever webhook looks for the runtime first, in its own words. Gantry then makes Trainer's
// checks itself. Whether the runtime is really missing is told from the spec and the cluster.

var runtimeKind = schema.GroupKind{Group: trainer.Group, Kind: trainer.KindRuntime}

// dryRuns returns the objects that are sent as they are.
func (r *Run) dryRuns(from cluster.Reader) (dependencies, parents []workload.Object) {
	dependencies = slices.Clone(r.Dependencies)
	if own := workload.FindObject(dependencies, r.Runtime.Kind(), r.Runtime.Ref.Name); own != nil {
		own.Interpret = r.interpretRuntime
	}
	trainJob := workload.Object{
		Name: "TrainJob/" + r.Name, Sent: r.Sent, Locate: r.locateOwnField,
		Interpret: func(ctx context.Context, a workload.Answer) []finding.Finding {
			return r.interpretTrainJob(ctx, from, a)
		},
	}
	return dependencies, []workload.Object{trainJob}
}

// locateOwnField is the locator of the TrainJob, of which a manifest may have only the spec.
func (r *Run) locateOwnField(trainJobField string) (*field.Path, string) {
	if !fieldpath.Within(trainJobField, "spec") {
		return r.Path, ""
	}
	return field.NewPath(r.Path.String() + strings.TrimPrefix(trainJobField, "spec")), ""
}

// interpretRuntime is for a runtime among the dependencies.
func (r *Run) interpretRuntime(_ context.Context, a workload.Answer) []finding.Finding {
	found := slices.DeleteFunc(slices.Clone(a.Findings), r.isOfSupersededField)
	if r.Unreadable == nil && !workload.HasFault(found, r.Runtime.Path) {
		found = append(found, r.checkRuntime()...)
	}
	return found
}

// isOfSupersededField knows the one field that Trainer 2.2 dropped in favour of the TrainJob's, and that many runtimes still have.
func (r *Run) isOfSupersededField(f finding.Finding) bool {
	superseded := r.Runtime.Path.Child("spec", "mlPolicy", "torch", "numProcPerNode")
	return f.Rule == finding.PreflightUnknownField && f.Path == superseded.String() && fieldpath.At[any](r.Spec, "trainer", "numProcPerNode") != nil
}

func (r *Run) interpretTrainJob(ctx context.Context, from cluster.Reader, a workload.Answer) (found []finding.Finding) {
	if !r.isRefusedForRuntime(a.Err) {
		found = a.Findings
	}
	hasOwnRuntime := r.Runtime.Path != nil
	isRuntimeSound := !hasOwnRuntime || !workload.HasFault(a.Earlier, r.Runtime.Path)
	if isRuntimeSound {
		found = append(found, r.checkRuntimeRef(ctx, from, a.Err)...)
	}
	// What the API server has refused already would only be found again.
	isSound := func() bool { return isRuntimeSound && !workload.HasFault(slices.Concat(a.Earlier, found), r.Path) }
	switch {
	case errors.As(r.Unreadable, new(limitError)):
		return append(found, finding.New(finding.RequestLimit, r.Path, "cannot be checked, because %v", r.Unreadable))
	case !isSound():
		return found
	case r.Unreadable != nil:
		return append(found, finding.CouldNotCheck(r.Path, r.Unreadable.Error(), "the pods"))
	case r.Runtime.Object == nil:
		return found
	case hasOwnRuntime || answer.Classify(a.Err) == answer.NotChecked: // Trainer itself has not judged it
		found = append(found, r.checkTrainJob()...)
	}
	if isSound() && !r.runsElsewhere() {
		found = append(found, r.checkSettings()...)
	}
	return found
}

// isRefusedForRuntime knows Trainer's `"X" not found` and Kueue's `runtime 'X' not found`.
func (r *Run) isRefusedForRuntime(err error) bool {
	if err == nil || apierrors.IsInvalid(err) && !strings.HasPrefix(err.Error(), "admission webhook ") {
		return false
	}
	name, text := r.Runtime.Ref.Name, answer.WithoutValues(err.Error())
	return strings.Contains(text, `"`+name+`" not found`) && !strings.HasPrefix(text, "namespaces ") ||
		strings.Contains(text, `'`+name+`' not found`) ||
		!r.Runtime.Supported() && strings.Contains(text, "unsupported runtime")
}

// checkRuntimeRef takes the answer to the TrainJob's dry-run.
func (r *Run) checkRuntimeRef(ctx context.Context, from cluster.Reader, dryRunErr error) []finding.Finding {
	ref, namePath := r.Runtime.Ref, r.Path.Child("runtimeRef", "name")
	name := r.ofJobSet.Quote(ref.Name)
	isRefused := r.isRefusedForRuntime(dryRunErr)
	switch err := r.Runtime.Err; {
	case !r.Runtime.Supported():
		return []finding.Finding{finding.New(finding.PreflightTrainJob, r.Path.Child("runtimeRef"), "Trainer has no runtime of kind %s; use %s or %s in the group %s",
			finding.Quote(ref.Kind+"."+ref.APIGroup), trainer.KindRuntime, trainer.KindClusterRuntime, trainer.Group)}
	case r.Runtime.Path != nil && isRefused:
		return []finding.Finding{finding.New(finding.PreflightRuntimePending, namePath,
			"%s is a dependency that is created later, so Gantry checked the TrainJob against it in Trainer's place", name)}
	case !r.Runtime.LookedUp || answer.Classify(dryRunErr) == answer.NoKind:
		return nil
	case apierrors.IsNotFound(err), answer.Classify(err) == answer.NoKind, err != nil && isRefused:
		return []finding.Finding{r.missingRuntime(ctx, from)}
	case isRefused:
		return []finding.Finding{finding.CouldNotCheck(r.Path, "its runtime exists, but a webhook has not seen it yet", "TrainJob/"+r.Name)}
	}
	if answer.Classify(r.Runtime.Err) != answer.NotChecked {
		return workload.Unanswered(ref.Kind+"/"+ref.Name, namePath, r.Runtime.Err)
	}
	found := []finding.Finding{workload.Unchecked(ref.Kind+"/"+ref.Name, r.Runtime.Err)}
	// A cluster may have it, but a slip is likelier.
	if meant := r.runtimeMeant(ctx, from); meant != "" {
		found = append(found, finding.New(finding.PreflightRuntimeMissing, namePath, "the input has no %s %s; %s", ref.Kind, name, meant).AsUnknown())
	}
	return found
}

func (r *Run) missingRuntime(ctx context.Context, from cluster.Reader) finding.Finding {
	problem, fix := "is not in the cluster", "create it first, or name one that exists"
	if r.Sent != nil {
		problem, fix = "is neither a dependency nor in the cluster", "create it first, or add a TrainingRuntime to spec.dependencies"
	}
	return finding.New(finding.PreflightRuntimeMissing, r.Path.Child("runtimeRef", "name"), "the %s %s %s; %s",
		r.Runtime.Ref.Kind, r.ofJobSet.Quote(r.Runtime.Ref.Name), problem, cmp.Or(r.runtimeMeant(ctx, from), fix))
}

// runtimeMeant returns the fix for a reference that nearly names a runtime, or "".
func (r *Run) runtimeMeant(ctx context.Context, from cluster.Reader) string {
	kind, name := r.Runtime.Kind(), r.Runtime.Ref.Name
	if workload.FindObject(r.Dependencies, runtimeKind, name) != nil {
		return "set runtimeRef.kind to TrainingRuntime to use the dependency of that name"
	}
	if _, err := from.Get(ctx, runtimeKind, r.Namespace, name); err == nil && kind != runtimeKind {
		return "set runtimeRef.kind to TrainingRuntime to use the namespace's of that name"
	}
	clusterKind := schema.GroupKind{Group: trainer.Group, Kind: trainer.KindClusterRuntime}
	if _, err := from.Get(ctx, clusterKind, "", name); err == nil && kind != clusterKind {
		return "set runtimeRef.kind to ClusterTrainingRuntime to use the cluster's of that name"
	}
	others, _ := from.List(ctx, kind, r.Namespace) // the hint can do without
	return finding.Hint(name, slices.Concat(r.ofJobSet.DependencyNames(kind), untyped.Names(others)), "")
}
