package preflight

// Dry-runs cannot see each other, so a TrainJob whose runtime is a dependency is
// refused by whichever webhook looks for the runtime first, in its own words.
// Whether the runtime is really missing is told from the spec and the cluster.

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (r *reading) readTrainJob(parentFindings []finding.Finding) {
	var found []finding.Finding
	if r.trainJob.object != nil && !r.refusedForRuntime() {
		found = r.read(r.trainJob)
	}
	found = append(found, r.readRuntime()...)

	// What the API server has refused already would only be found again.
	runtimeSound := r.ownRuntime == nil || !hasFault(r.Findings, r.ownRuntime.locate(""))
	sound := runtimeSound && !hasFault(slices.Concat(parentFindings, found), r.run.Path)
	switch {
	case errors.As(r.run.Unreadable, new(run.LimitError)):
		found = append(found, finding.New(finding.RequestLimit, r.run.Path, "cannot be checked, because %v", r.run.Unreadable))
	case r.run.Unreadable != nil && sound:
		r.Doubt("the pods", r.run.Path, r.run.Unreadable.Error())
	case r.run.Unreadable != nil:
	case r.ownRuntime != nil && runtimeSound:
		faults := r.run.CheckRuntime()
		r.Findings = append(r.Findings, faults...)
		r.invalidate(r.ownRuntime, faults)
		sound = sound && len(faults) == 0
		if sound {
			found = append(found, r.run.Check()...)
		}
	case sound && answer.Classify(r.trainJob.err) == answer.NotChecked && r.run.Runtime.LookedUp && r.run.Runtime.Object != nil:
		found = append(found, r.run.Check()...) // Trainer itself was not asked
	}
	if r.run.Unreadable == nil && r.run.RunsHere() {
		r.derivePods()
	}
	if sound && !hasFault(found, r.run.Path) && r.chain != nil {
		found = slices.Concat(found, r.run.CheckSettings(), r.readChain())
	}
	r.addRow(r.trainJob, found)
}

// invalidate marks the row of a dependency with faults that were found after its dry-run.
func (r *reading) invalidate(d *dryRun, faults []finding.Finding) {
	if len(faults) > 0 {
		row := &r.Rows[slices.Index(r.dependencies, d)]
		row.Valid, row.Error = false, faults[0].Path+": "+faults[0].Message
	}
}

// refusedForRuntime knows Trainer's `"X" not found` and Kueue's `runtime 'X' not found`.
func (r *reading) refusedForRuntime() bool {
	err, name := r.trainJob.err, r.run.Runtime.Ref.Name
	if err == nil || apierrors.IsInvalid(err) && !strings.HasPrefix(err.Error(), "admission webhook ") {
		return false
	}
	text := answer.WithoutValues(err.Error())
	return strings.Contains(text, `"`+name+`" not found`) && !strings.HasPrefix(text, "namespaces ") ||
		strings.Contains(text, `'`+name+`' not found`) ||
		!r.run.Runtime.Supported() && strings.Contains(text, "unsupported runtime")
}

func (r *reading) readRuntime() []finding.Finding {
	ref, refPath := r.run.Runtime.Ref, r.run.Path.Child("runtimeRef")
	name := finding.Quote(ref.Name)
	switch {
	case !r.run.Runtime.Supported():
		return []finding.Finding{finding.New(finding.PreflightTrainJob, refPath, "Trainer has no runtime of kind %s; use %s or %s in the group %s",
			finding.Quote(ref.Kind+"."+ref.APIGroup), trainer.KindRuntime, trainer.KindClusterRuntime, trainer.Group)}
	case r.ownRuntime != nil && r.refusedForRuntime() && !hasFault(r.Findings, r.ownRuntime.locate("")):
		return []finding.Finding{finding.New(finding.PreflightRuntimePending, refPath.Child("name"),
			"%s is a dependency that is created later, so Gantry checked the TrainJob against it in Trainer's place", name)}
	case !r.run.Runtime.LookedUp || answer.Classify(r.trainJob.err) == answer.NoKind:
		return nil
	}

	err := r.run.Runtime.Err
	switch {
	case apierrors.IsNotFound(err), answer.Classify(err) == answer.NoKind, err != nil && r.refusedForRuntime():
		return []finding.Finding{finding.New(finding.PreflightRuntimeMissing, refPath.Child("name"), "the %s %s %s", ref.Kind, name, r.runtimeAbsence())}
	case r.refusedForRuntime():
		r.Doubt(r.trainJob.resource, r.run.Path, "its runtime exists, but a webhook has not seen it yet")
	default:
		r.NoteUnanswered(ref.Kind+"/"+ref.Name, refPath.Child("name"), err)
	}
	if answer.Classify(err) != answer.NotChecked {
		return nil
	}
	// A cluster may have it, but a slip is likelier.
	if meant := r.runtimeMeant(); meant != "" {
		return []finding.Finding{finding.New(finding.PreflightRuntimeMissing, refPath.Child("name"), "the input has no %s %s; %s", ref.Kind, name, meant).AsAdvisory()}
	}
	return nil
}

// runtimeAbsence says where the runtime was looked for, and the fix.
func (r *reading) runtimeAbsence() string {
	where := "is not in the cluster; "
	fix := "create it first, or name one that exists"
	if r.parent != nil {
		where = "is neither a dependency nor in the cluster; "
		fix = "create it first, or add a TrainingRuntime to spec.dependencies"
	}
	return where + cmp.Or(r.runtimeMeant(), fix)
}

// runtimeMeant returns the fix for a reference that nearly names a runtime, or "".
func (r *reading) runtimeMeant() string {
	kind, name := r.run.Runtime.Kind(), r.run.Runtime.Ref.Name
	if r.run.Dependency(runtimeKind, name) != nil {
		return "set runtimeRef.kind to TrainingRuntime to use the dependency of that name"
	}
	if _, err := r.api.Get(r.ctx, runtimeKind, r.in.Namespace, name); err == nil && kind != runtimeKind {
		return "set runtimeRef.kind to TrainingRuntime to use the namespace's of that name"
	}
	others, _ := r.api.List(r.ctx, kind, r.in.Namespace) // the hint can do without
	return finding.Hint(name, slices.Concat(r.dependencyNames(kind), run.Names(others)), "")
}
