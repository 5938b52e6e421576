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
	r, err := e.begin(ctx, req)
	if err != nil {
		return nil, Verdict{}, err
	}
	if verdict, past := r.checkSize(); past {
		return req.Object, verdict, nil
	}
	req.Object = runtime.DeepCopyJSON(req.Object)
	var j judgement
	for _, path := range schema.Decode(req.Object) {
		j.add(finding.New(finding.PreflightUnknownField, field.NewPath(path), "is not a field of a %s and would be dropped; remove it, or check its spelling", req.kind()))
	}
	stored, verdict, err := e.Mutate(ctx, req)
	if err != nil {
		return nil, Verdict{}, err
	}
	if !verdict.Denied() {
		req.Object = stored
		validated, err := e.Validate(ctx, req)
		if err != nil {
			return nil, Verdict{}, err
		}
		verdict = validated.and(verdict)
		// Gantry's own words are the better ones, where it has found the same fault.
		j.add(refusedByCRD(req.kind(), schema.Validate(stored), verdict.With(finding.Deny))...)
	}
	return stored, verdict.and(r.rule(j)), nil
}

func (v Verdict) and(other Verdict) Verdict {
	known := sets.New(v.Rulings...)
	for _, ruling := range other.Rulings {
		if !known.Has(ruling) {
			v.Rulings = append(v.Rulings, ruling)
		}
	}
	return v
}

// refusedByCRD leaves out the fields that have a finding already.
func refusedByCRD(kind string, errs field.ErrorList, known []finding.Finding) []finding.Finding {
	covered := sets.New[string]()
	for _, f := range known {
		covered.Insert(fieldpath.Ancestry(f.Path)...)
	}
	var found []finding.Finding
	for _, err := range errs {
		if !covered.Has(err.Field) {
			found = append(found, finding.New(ruleOf(kind, err.Field), field.NewPath(err.Field), "%s", crd.Explain(err)))
		}
	}
	return found
}

// ruleOf returns the rule that is about a field.
func ruleOf(kind, path string) finding.Rule {
	name, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(path, "spec."), "[", "."), ".")
	rules, otherwise := map[string]finding.Rule{
		"templateRef": finding.InstanceTemplate, "mode": finding.InstanceMode, "workload": finding.InstanceMode, "secrets": finding.InstanceSecrets,
	}, finding.InstanceConfig
	switch {
	case kind == KindWorkflow:
		rules, otherwise = map[string]finding.Rule{"overrides": finding.WorkflowOverride}, finding.WorkflowResolved
	case strings.HasSuffix(kind, "Template"):
		rules, otherwise = map[string]finding.Rule{
			"version": finding.CatalogVersion, "image": finding.ImageReference, "supportedModes": finding.CatalogModes, "secretSchema": finding.CatalogSecrets,
		}, finding.CatalogExecution
	}
	if rule, ok := rules[name]; ok {
		return rule
	}
	return otherwise
}
