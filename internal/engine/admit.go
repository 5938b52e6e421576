package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Manifest is an object as it is written. It is decoded once, however many clusters it is admitted to.
type Manifest struct {
	written map[string]any
	schema  *crd.Schema
	decoded func() decodedManifest
}

type decodedManifest struct {
	object        map[string]any
	unknownFields []string
	metadataErrs  field.ErrorList
}

// NewManifest does no work yet, since the object may be past a limit.
func NewManifest(written map[string]any, schema *crd.Schema) Manifest {
	return Manifest{written: written, schema: schema, decoded: sync.OnceValue(func() (d decodedManifest) {
		d.object = runtime.DeepCopyJSON(written)
		d.unknownFields, d.metadataErrs = crd.CheckMetadata(written)
		d.unknownFields = append(d.unknownFields, schema.Decode(d.object)...)
		return d
	})}
}

// Admit takes a manifest, as the request's object, the whole way that kubectl and an API server would:
// the strict check of its fields, the CRD's defaults, Mutate, the CRD's validation and Validate.
// It returns the object that would be stored. An update is judged as a replace.
func (e *Engine) Admit(ctx context.Context, req Request, manifest Manifest) (map[string]any, Verdict, error) {
	req.Object = manifest.written
	stored, schema := manifest.written, manifest.schema
	var ofWebhooks, ofAPIServer Verdict
	ofSize, err := e.Run(ctx, req, func(ctx context.Context, review *Review) (err error) {
		decoded := manifest.decoded()
		errs := decoded.metadataErrs
		ofAPIServer.Rulings = review.unknownFields(schema, decoded.unknownFields)

		req.Object = decoded.object
		stored, ofWebhooks, err = e.Mutate(ctx, req)
		if err == nil && !ofWebhooks.Denied() {
			req.Object = stored
			var validated Verdict
			validated, err = e.Validate(ctx, req)
			ofWebhooks = validated.and(ofWebhooks)
			errs = slices.Concat(errs, schema.Validate(stored))
		}

		// Gantry's own words are the better ones, where it has found the same fault. No policy sways the API server.
		for _, refusal := range review.Refusals(errs, ofWebhooks.With(finding.Deny)) {
			ofAPIServer.Rulings = append(ofAPIServer.Rulings, Ruling{Finding: refusal, Action: finding.Deny})
		}
		return err
	})
	if err != nil {
		return nil, Verdict{}, err
	}
	return stored, ofWebhooks.and(ofSize).and(ofAPIServer.withoutSecretsOf(manifest.written)), nil
}

// unknownFields denies what the policy would warn of, since kubectl and Flux ask the API server to be strict.
func (r *Review) unknownFields(schema *crd.Schema, paths []string) (rulings []Ruling) {
	otherwise := "remove it"
	if schema.IsStandIn {
		otherwise = "remove it, or pass the cluster's CRD with --crds if that has it"
	}
	for _, path := range paths {
		meant := schema.Meant(r.Object, path)
		ruling := r.rule(finding.New(finding.PreflightUnknownField, field.NewPath(path), "is not a field of this %s; %s", r.Kind(), cmp.Or(meant, otherwise)))
		mayBeNew := schema.IsStandIn && r.kind.GainsFields && meant == ""
		if ruling.Action == finding.Warn && !mayBeNew {
			ruling.Action = finding.Deny
		}
		if ruling.Action != finding.Off {
			rulings = append(rulings, ruling)
		}
	}
	return rulings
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
			found = append(found, finding.New(speaker, field.NewPath(err.Field), "%s", crd.Explain(err)))
		}
	}
	return found
}

// specField returns the first key of a path below spec.
func specField(path string) string {
	below := strings.TrimPrefix(path, "spec.")
	return below[:strings.IndexAny(below+".", ".[")]
}
