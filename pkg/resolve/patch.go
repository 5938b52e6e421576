package resolve

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// patchTemplate applies an override's jobTemplatePatch, an RFC 6902 patch.
func (r *resolution) patchTemplate(o override) []finding.Finding {
	if o.jobTemplatePatch == nil {
		return nil
	}
	path := o.path().Child("jobTemplatePatch")
	operations, ok := o.jobTemplatePatch.([]any)
	if !ok {
		return failed(finding.WorkflowOverride, path, errors.New(untyped.TypeMismatch("a list", o.jobTemplatePatch)+"; write each operation as `- {op, path, value}`"))
	}
	before, failure := r.template(path)
	if failure != nil {
		return failure
	}
	if failure := r.chargeSteps(patchSteps(before, operations), path, "replace a long list whole, with one operation"); failure != nil {
		return failure
	}
	patched, culprit, err := applyPatch(before, operations)
	if err != nil {
		return failed(finding.WorkflowOverride, path.Index(culprit), err)
	}
	c := canonicalizer{rule: finding.WorkflowOverride}
	after := c.object(patched, property(r.schema, "jobTemplate"), templatePath)
	// These findings are about the patched template, which is not in the manifest.
	atPatch := func(found []finding.Finding) []finding.Finding {
		for i, f := range found {
			found[i] = finding.New(f.Rule, path, "sets %s, which %s", f.Path, f.Message())
		}
		return found
	}
	if c.faults != nil {
		return atPatch(c.faults)
	}
	r.warn(atPatch(c.dropped)...)
	r.origins.addChanges(before, after, templatePath, path)
	r.spec = with(r.spec, after, "jobTemplate")
	return nil
}

// applyPatch returns the patched template, or the index of the operation that failed.
func applyPatch(template map[string]any, operations []any) (_ map[string]any, culprit int, _ error) {
	if patched, ok := patchPart(template, operations); ok {
		return patched, 0, nil
	}
	return patchWhole(template, operations) // whose error has the pointers as they are written
}

func patchWhole(template map[string]any, operations []any) (_ map[string]any, culprit int, _ error) {
	patch := make(jsonpatch.Patch, len(operations))
	for i, operation := range operations {
		encoded, _ := json.Marshal([]any{operation}) // it was decoded from JSON
		one, err := jsonpatch.DecodePatch(encoded)
		if err != nil {
			// The library's error would print the operation's value.
			return nil, i, errors.New("is not a JSON patch operation; it needs op (add, remove, replace, move, copy or test), path, and value or from")
		}
		patch[i] = one[0]
	}
	document, _ := json.Marshal(template)
	patched, err := runPatch(document, patch)
	if err == nil {
		return patched, 0, nil
	}
	culprit = sort.Search(len(patch)-1, func(i int) bool {
		_, err := runPatch(document, patch[:i+1])
		return err != nil
	})
	return nil, culprit, explainPatchError(patch[culprit], err)
}

var errNotAnObject = errors.New("the job template is no longer an object")

func runPatch(document []byte, patch jsonpatch.Patch) (patched map[string]any, err error) {
	defer func() {
		if recover() != nil { // the library follows a path through a null
			patched, err = nil, jsonpatch.ErrMissing
		}
	}()
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxCopyBytes
	document, err = patch.ApplyWithOptions(document, options)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(document, &patched) != nil || patched == nil {
		return nil, errNotAnObject
	}
	return patched, nil
}

func explainPatchError(operation jsonpatch.Operation, err error) error {
	pointer, _ := operation.Path()
	what := operation.Kind() + " at " + finding.Quote(pointer)
	switch {
	case errors.As(err, new(*jsonpatch.AccumulatedCopySizeError)):
		return limitError(fmt.Sprintf("%s takes the patch past the limit of %d copied bytes; copy less", what, maxCopyBytes))
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return fmt.Errorf(`%s fails, and a failed test ends the resolution; fix the value (quantities are strings, such as "4"), or move the condition to when`, what)
	case errors.Is(err, errNotAnObject):
		return fmt.Errorf("%s fails: %w; patch below /spec", what, err)
	case fromTemplate(pointer) != pointer:
		return fmt.Errorf("%s fails, because a path starts inside the job template; write %s", what, finding.Quote(fromTemplate(pointer)))
	case operation.Kind() == "add":
		return fmt.Errorf("%s fails, because its parent or index does not exist in the job template; add an absent object or an empty list whole", what)
	default:
		return fmt.Errorf("%s fails, because the field does not exist in the job template; check its spelling, or use add for a field that may be absent", what)
	}
}

// fromTemplate mends a pointer that starts at the Workflow, at its spec, or below the job template's spec.
func fromTemplate(pointer string) string {
	for _, above := range []string{"/spec/jobTemplate/", "/jobTemplate/"} {
		if rest, found := strings.CutPrefix(pointer, above); found {
			return "/" + rest
		}
	}
	if strings.HasPrefix(pointer, "/workload/") {
		return "/spec" + pointer
	}
	return pointer
}
