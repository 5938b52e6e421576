package crd

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules has, for the top-level fields of a kind's spec, the rule under which the CRD's refusal of one is reported.
type Rules map[string]finding.Rule

// OtherFields is the key for all that have no entry of their own.
const OtherFields = "*"

// Findings returns a CRD's errors. It leaves out the fields that have one of the known findings.
func (r Rules) Findings(errs field.ErrorList, known []finding.Finding) (found []finding.Finding) {
	covered := sets.New[string]()
	for _, f := range known {
		covered.Insert(fieldpath.Ancestry(f.Path)...)
	}
	for _, err := range errs {
		if !covered.Has(err.Field) {
			rule := cmp.Or(r[specField(err.Field)], r[OtherFields])
			found = append(found, finding.New(rule, field.NewPath(err.Field), "%s", Explain(err)))
		}
	}
	return found
}

// specField returns the first key of a path below spec.
func specField(path string) string {
	below := strings.TrimPrefix(path, "spec.")
	return below[:strings.IndexAny(below+".", ".[")]
}
