package engine

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Admit takes a manifest the whole way that an API server would: the CRD's
// pruning and defaults, Mutate, the CRD's validation and Validate. It returns
// the object that would be stored. An update is judged as a replace.
func (e *Engine) Admit(ctx context.Context, req Request, schema *crd.Schema) (map[string]any, Verdict, error) {
	stored := req.Object
	var ofWebhooks Verdict
	ofCRD, err := e.Run(ctx, req, func(ctx context.Context, review *Review) (err error) {
		req.Object = runtime.DeepCopyJSON(req.Object)
		for _, path := range schema.Decode(req.Object) {
			review.Add(finding.New(finding.PreflightUnknownField, field.NewPath(path), "is not a field of a %s and would be dropped; remove it, or check its spelling", req.Kind()))
		}

		stored, ofWebhooks, err = e.Mutate(ctx, req)
		if err != nil || ofWebhooks.Denied() {
			return err
		}
		req.Object = stored
		validated, err := e.Validate(ctx, req)
		ofWebhooks = validated.and(ofWebhooks)

		// Gantry's own words are the better ones, where it has found the same fault.
		review.Add(review.Refusals(schema.Validate(stored), ofWebhooks.With(finding.Deny))...)
		return err
	})
	if err != nil {
		return nil, Verdict{}, err
	}
	return stored, ofWebhooks.and(ofCRD), nil
}

// Refusals returns a CRD's errors, each under the rule that speaks for its field.
// It leaves out the fields that have one of the known findings.
func (r *Review) Refusals(errs field.ErrorList, known []finding.Finding) []finding.Finding {
	covered := sets.New[string]()
	for _, f := range known {
		covered.Insert(fieldpath.Ancestry(f.Path)...)
	}
	var found []finding.Finding
	for _, err := range errs {
		if !covered.Has(err.Field) {
			speaker := r.Policy.Rules().Speaker(r.kind.Family, specField(err.Field))
			found = append(found, finding.New(finding.Rule(speaker), field.NewPath(err.Field), "%s", crd.Explain(err)))
		}
	}
	return found
}

// specField returns the first key of a path below spec.
func specField(path string) string {
	below := strings.TrimPrefix(path, "spec.")
	return below[:strings.IndexAny(below+".", ".[")]
}
