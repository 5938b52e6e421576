package resolve

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// mergeTemplate applies an override's jobTemplate as a strategic merge.
func (r *resolution) mergeTemplate(o override) []finding.Finding {
	if o.jobTemplate == nil {
		return nil
	}
	path := o.path().Child("jobTemplate")
	patch, ok := o.jobTemplate.(map[string]any)
	if !ok {
		return failed(finding.WorkflowOverride, path, errors.New(untyped.TypeMismatch("an object", o.jobTemplate)+"; start it at spec"))
	}
	before, failure := r.template(path)
	if failure != nil {
		return failure
	}
	if failure := r.chargeSteps(mergeSteps(before, patch), path, "replace a long list whole, with jobTemplatePatch"); failure != nil {
		return failure
	}
	merged, err := strategicMerge(before, patch)
	if err != nil {
		return failed(finding.WorkflowOverride, path, err)
	}
	c := canonicalizer{rule: finding.WorkflowOverride}
	after := c.object(merged, property(r.schema, "jobTemplate"), path)
	if c.faults != nil {
		return c.faults
	}
	r.warn(c.dropped...)
	r.warn(droppedItems(before, after, path, "repeat them here, or add to the list with jobTemplatePatch")...)
	r.origins.addCopies(before, after, templatePath, path)
	r.spec = with(r.spec, after, "jobTemplate")
	return nil
}

// template returns the job template so far, and charges its size to the
// override at path.
func (r *resolution) template(path *field.Path) (map[string]any, []finding.Finding) {
	template := at[map[string]any](r.spec, "jobTemplate")
	if at[map[string]any](template, "spec", "workload") == nil {
		template = with(template, map[string]any{}, "spec", "workload")
	}
	return template, r.charge(template, path)
}

// errDirective replaces the library's errors, which print the user's values.
var errDirective = errors.New(`has a directive that cannot be applied; "$patch" is "replace" or "delete", and "$retainKeys" lists every key beside it`)

func strategicMerge(template, patch map[string]any) (merged map[string]any, err error) {
	defer func() {
		if recover() != nil { // the library trusts the types of a directive's values
			merged, err = nil, errDirective
		}
	}()
	merged, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(
		runtime.DeepCopyJSON(template), runtime.DeepCopyJSON(patch), untagged{})
	if err != nil {
		return nil, errDirective
	}
	return merged, nil
}

// untagged describes types without merge tags, such as Trainer's, whose lists
// are therefore replaced whole. Only object metadata has tags.
type untagged struct{}

func (untagged) Name() string { return "JobTemplate" }

func (u untagged) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if key == "metadata" {
		tagged, err := strategicpatch.NewPatchMetaFromStruct(metav1.ObjectMeta{})
		return tagged, strategicpatch.PatchMeta{}, err
	}
	return u, strategicpatch.PatchMeta{}, nil
}

func (u untagged) LookupPatchMetadataForSlice(string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return u, strategicpatch.PatchMeta{}, nil
}
