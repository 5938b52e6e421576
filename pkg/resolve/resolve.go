package resolve

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Result is a resolved Workflow. Its maps share parts with each other and with
// the parsed object, so copy one before changing it.
type Result struct {
	// Spec is the spec with the matching overrides applied and none left.
	// Quantities and durations have their canonical spelling.
	Spec map[string]any
	// Base is the spec before any override, spelled the same way.
	Base map[string]any
	// Applied has one entry for each override that matched.
	Applied []Applied
	// Annotations are the render annotations.
	Annotations map[string]string
	// Origins says which override set which field.
	Origins Origins
}

// Applied is an entry of the applied-overrides annotation.
type Applied struct {
	Index   int    `json:"index"`
	When    string `json:"when"`
	Patches string `json:"patches"`
	NoOp    bool   `json:"noOp,omitempty"`
}

// Resolve applies, in order, every override that matches the facts. The result
// is nil if a condition or a patch fails. The findings say why, and point out
// overrides that do not do what they seem to. [Result.Check] judges the result.
func (w *Workflow) Resolve(facts fleet.Facts) (*Result, []finding.Finding) {
	r := w.unresolved()
	m := w.matcher(facts)
	var applied []Applied
	for _, o := range w.overrides {
		matches, failure := m.matches(o)
		if failure != nil {
			return nil, failure
		}
		if !matches {
			continue
		}
		before, warnings := r.spec, len(r.warnings)
		if applied == nil {
			r, failure = w.applyFirst(o)
		} else {
			failure = r.apply(o)
		}
		if failure != nil {
			return nil, failure
		}
		noOp := untyped.DeepEqual(before, r.spec)
		// The controllers leave overrides with only a condition behind, where they have applied the rest already.
		if noOp && len(r.warnings) == warnings && o.patches() != "none" {
			r.warn(finding.New(finding.WorkflowNoEffect, o.path(), "matches but changes nothing; remove it, or check its fields"))
		}
		applied = append(applied, Applied{Index: o.index, When: o.when.String(), Patches: o.patches(), NoOp: noOp})
	}
	spec := withQueueLabel(r.spec)
	if found := checkResolvedLimits(spec); found != nil {
		return nil, found
	}
	return &Result{
		Spec:        spec,
		Base:        w.base,
		Applied:     applied,
		Annotations: annotations(facts, applied, w.UsesFabric()),
		Origins:     r.origins,
	}, append(r.warnings, w.dead()...)
}

func (w *Workflow) unresolved() resolution { return resolution{schema: w.schema, spec: w.base} }

// applyFirst applies an override to the base only once, since many kinds of cluster start with the same one.
func (w *Workflow) applyFirst(o override) (resolution, []finding.Finding) {
	if known, isKnown := w.starts.Get(o.index); isKnown {
		return known.(*resolution).fork(), nil
	}
	r := w.unresolved()
	if failure := r.apply(o); failure != nil {
		return r, failure
	}
	w.starts.Add(o.index, new(r.fork()))
	return r, nil
}

// fork returns a resolution that goes on by itself.
func (r *resolution) fork() resolution {
	forked := *r
	forked.origins, forked.warnings = slices.Clone(r.origins), slices.Clone(r.warnings)
	return forked
}

// resolution is a spec on its way through the overrides. Each step replaces
// spec and leaves the earlier one whole.
type resolution struct {
	schema                *schema
	spec                  map[string]any
	origins               Origins
	warnings              []finding.Finding
	workBytes, workValues int // merged and patched
	steps                 int // through lists and maps
}

func (r *resolution) apply(o override) (failure []finding.Finding) {
	for _, step := range []func(override) []finding.Finding{r.mergeTemplate, r.patchTemplate, r.mergeDependencies, r.replaceOrchestration} {
		if failure := step(o); failure != nil {
			return failure
		}
	}
	return nil
}

func (r *resolution) warn(found ...finding.Finding) {
	r.warnings = append(r.warnings, found...)
}
