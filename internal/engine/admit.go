package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Manifest is an object as it is written. It is decoded once, however many clusters it is admitted to.
type Manifest struct {
	// MayBeRecreated says that its applier deletes the stored object where the API server refuses an update.
	MayBeRecreated bool

	written  map[string]any
	schema   *crd.Schema
	tooLarge func() []finding.Finding
	decoded  func() decodedManifest
	memo     *Memo
}

type decodedManifest struct {
	object        map[string]any
	unknownFields []string
	metadataErrs  field.ErrorList
}

// NewManifest does no work yet, since the object may be past a limit.
func NewManifest(written map[string]any, schema *crd.Schema) Manifest {
	m := Manifest{written: written, schema: schema, memo: &Memo{}}
	m.tooLarge = sync.OnceValue(func() []finding.Finding { return CheckSize(workload.Request{Object: written}) })
	m.decoded = sync.OnceValue(func() (d decodedManifest) {
		d.object = runtime.DeepCopyJSON(written)
		d.unknownFields, d.metadataErrs = crd.CheckMetadata(written)
		d.unknownFields = append(d.unknownFields, schema.Decode(d.object)...)
		return d
	})
	return m
}

// Admit takes a manifest, as the request's object, the whole way that kubectl and an API server would:
// the strict check of its fields, the CRD's defaults, Mutate, the CRD's validation and Validate.
// It returns the object that would be stored. An update is judged as a replace.
func (e *Engine) Admit(ctx context.Context, req workload.Request, manifest Manifest) (map[string]any, Verdict, error) {
	req.Object = manifest.written
	asAPIServer := e.newReview(req, nil)
	if err := asAPIServer.readNamespace(ctx); err != nil {
		return nil, Verdict{}, err
	}
	if tooLarge := manifest.tooLarge(); tooLarge != nil {
		return manifest.written, asAPIServer.verdict(asFaults(tooLarge)), nil
	}
	decoded := manifest.decoded()
	schemaErrs := decoded.metadataErrs

	req.Object = decoded.object
	stored, ofWebhooks, err := e.mutate(ctx, req, manifest.memo)
	if err == nil && !ofWebhooks.Denied() {
		req.Object = stored
		var ofValidator Verdict
		ofValidator, err = e.Validate(ctx, req)
		ofWebhooks = ofValidator.And(ofWebhooks)
		schemaErrs = slices.Concat(schemaErrs, manifest.schema.Validate(stored))
		if len(schemaErrs) == 0 && req.Old != nil && !req.AsksForPlan() && !manifest.MayBeRecreated {
			schemaErrs = manifest.schema.Immutable(stored, req.Old, asAPIServer.kind.Immutable...)
		}
	}
	if err != nil {
		return nil, Verdict{}, err
	}

	if len(schemaErrs) > 0 { // which is why a check could not be made
		ofWebhooks.Rulings = slices.DeleteFunc(ofWebhooks.Rulings, func(r Ruling) bool { return r.Rule == finding.PreflightUnverified && r.Action != finding.Deny })
	}
	faults := asAPIServer.unknownFields(manifest.schema, decoded.unknownFields)
	// Gantry's own words are the better ones, where it has found the same fault.
	for _, refusal := range asAPIServer.kind.SchemaRules.Findings(schemaErrs, ofWebhooks.With(finding.Deny)) {
		faults = append(faults, fault{Finding: refusal, isRefusedByAPIServer: true})
	}
	return stored, ofWebhooks.And(asAPIServer.verdict(faults)), nil
}

// unknownFields denies what the policy would warn of, since kubectl and Flux ask the API server to be strict.
func (r *review) unknownFields(schema *crd.Schema, paths []string) (faults []fault) {
	otherwise := "remove it"
	if schema.IsStandIn {
		otherwise = "remove it, or pass a --snapshot or the --crds of a cluster that has it"
	}
	for _, path := range paths {
		meant := schema.Meant(r.Object, path)
		f := fault{Finding: finding.New(finding.PreflightUnknownField, field.NewPath(path), "is not a field of this %s; %s", r.Kind(), cmp.Or(meant, otherwise))}
		mayBeNew := schema.IsStandIn && r.kind.GainsFields && meant == ""
		f.isRefusedByAPIServer = r.action(f) == finding.Warn && !mayBeNew
		faults = append(faults, f)
	}
	return faults
}
