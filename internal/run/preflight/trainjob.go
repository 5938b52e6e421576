package preflight

// Dry-runs cannot see each other, so a TrainJob whose runtime is a dependency is
// refused by whichever webhook looks for the runtime first, in its own words.
// Whether the runtime is really missing is told from the spec and the cluster.

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (r *reading) readTrainJob(jobFindings []finding.Finding) {
	var found []finding.Finding
	if !r.refusedForRuntime() {
		found = r.read(r.trainJob)
	}
	found = append(found, r.readRuntime()...)

	// What the API server has refused already would only be found again.
	runtimeSound := r.ownRuntime == nil || !hasFault(r.Findings, r.ownRuntime.locate(""))
	sound := runtimeSound && !hasFault(slices.Concat(jobFindings, found), run.Path)
	switch {
	case errors.As(r.unreadable, new(run.LimitError)):
		found = append(found, finding.New(finding.RequestLimit, run.Path, "cannot be checked, because %v", r.unreadable))
	case r.unreadable != nil && sound:
		r.doubt("the pods", run.Path, r.unreadable.Error())
	case r.unreadable != nil:
	case r.ownRuntime != nil && runtimeSound:
		faults := r.run.CheckRuntime()
		r.Findings = append(r.Findings, faults...)
		r.invalidate(r.ownRuntime, faults)
		if sound = sound && faults == nil; sound {
			found = append(found, r.run.Check()...)
		}
	case sound && classify(r.trainJob.err) == notChecked && r.clusterRuntime != nil && r.clusterRuntime.object != nil:
		found = append(found, r.run.Check()...) // Trainer itself was not asked
	}
	if sound && r.unreadable == nil {
		found = append(found, r.readPods()...)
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
	err, name := r.trainJob.err, r.sentRuntimeName()
	if err == nil || apierrors.IsInvalid(err) && !strings.HasPrefix(err.Error(), "admission webhook ") {
		return false
	}
	text := withoutValues(err.Error())
	return strings.Contains(text, `"`+name+`" not found`) && !strings.HasPrefix(text, "namespaces ") ||
		strings.Contains(text, `'`+name+`' not found`) ||
		!r.supportsRuntime() && strings.Contains(text, "unsupported runtime")
}

func (r *reading) readRuntime() []finding.Finding {
	name := finding.Quote(r.ref.Name)
	switch {
	case !r.supportsRuntime():
		return []finding.Finding{finding.New(finding.PreflightTrainJob, refPath, "Trainer has no runtime of kind %s; use %s or %s in the group %s",
			finding.Quote(r.ref.Kind+"."+r.ref.APIGroup), trainer.KindRuntime, trainer.KindClusterRuntime, trainer.Group)}
	case r.ownRuntime != nil && r.refusedForRuntime() && !hasFault(r.Findings, r.ownRuntime.locate("")):
		return []finding.Finding{finding.New(finding.PreflightRuntimePending, refPath.Child("name"),
			"%s is a dependency that is created later, so Gantry checked the TrainJob against it in Trainer's place", name)}
	case r.clusterRuntime == nil || classify(r.trainJob.err) == noKind:
		return nil
	}

	err := r.clusterRuntime.err
	switch {
	case apierrors.IsNotFound(err), classify(err) == noKind, err != nil && r.refusedForRuntime():
		return []finding.Finding{finding.New(finding.PreflightRuntimeMissing, refPath.Child("name"),
			"the %s %s is neither a dependency nor in the cluster; %s", r.ref.Kind, name, r.runtimeFix())}
	case r.refusedForRuntime():
		r.doubt(r.trainJob.resource, run.Path, "its runtime exists, but a webhook has not seen it yet")
	default:
		r.noteUnanswered(r.ref.Kind+"/"+r.ref.Name, refPath.Child("name"), err)
	}
	return nil
}

func (r *reading) runtimeFix() string {
	if r.findDependency(runtimeKind, r.ref.Name) >= 0 {
		return "set runtimeRef.kind to TrainingRuntime to use the dependency of that name"
	}
	var names []string
	for i, d := range r.dependencies {
		if d.object.GroupVersionKind().GroupKind() == (schema.GroupKind{Group: r.ref.APIGroup, Kind: r.ref.Kind}) {
			names = append(names, nameOf(r.written(i)))
		}
	}
	return finding.Hint(r.ref.Name, names, "create it first, or add a TrainingRuntime to spec.dependencies")
}
