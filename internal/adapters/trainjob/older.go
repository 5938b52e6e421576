package trainjob

import (
	"errors"
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// Before runtimePatches, Trainer 2.1 had podTemplateOverrides and 2.0 podSpecOverrides.
// Each is merged into the pod templates of its targetJobs, as a runtime patch is.

// applyOlderOverrides counts each against the limits, since one may be copied into every job.
func (r *Run) applyOlderOverrides(p *Pod) error {
	for _, list := range []string{"podSpecOverrides", "podTemplateOverrides"} {
		for i, override := range untyped.ObjectsAt(r.Spec, list) {
			if !slices.ContainsFunc(fieldpath.At[[]any](override, "targetJobs"), func(job any) bool { return untyped.NameOf(job) == p.Job }) {
				continue
			}
			l := layer{template: maps.Clone(override), path: r.Path.Child(list).Index(i)}
			delete(l.template, "targetJobs")
			if list == "podSpecOverrides" {
				l.template, l.isSpec = map[string]any{"spec": l.template}, true
			}
			if err := errors.Join(r.work.addPod(l.template), r.work.addMerge(p.Template, l.template)); err != nil {
				return err
			}
			if err := p.merge(l); err != nil {
				return err
			}
		}
	}
	return nil
}
