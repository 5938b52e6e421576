package engine

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/gantry-admission/gantry/internal/fieldpath"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/preflight"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (r *review) judgeTemplate(ctx context.Context, current, old object) (judgement, error) {
	j := judgement{subject: current}
	if old != nil {
		defer r.cluster.ExpectChange(r.kind(), fieldpath.At[string](old, "metadata", "name"))
	}
	if current == nil {
		var users []*catalog.Instance
		r.eachInstance(ctx, &j, old, func(i *catalog.Instance) { users = append(users, i) })
		j.add(catalog.CheckDelete(users)...)
		return j, nil
	}
	template := catalog.NewTemplate(current)
	j.add(template.Check()...)
	if reference := fieldpath.At[string](current, "spec", "image"); reference != "" {
		j.add(image.Check([]image.Use{{Image: reference, Path: specPath.Child("image")}}, r.policy.Registries)...)
	}
	if old == nil || reflect.DeepEqual(current["spec"], old["spec"]) {
		return j, nil
	}
	before := catalog.NewTemplate(old)
	j.add(template.CheckVersionChange(before)...)
	if upgrade := catalog.NewUpgrade(before, template); upgrade != nil {
		r.eachInstance(ctx, &j, old, upgrade.Try)
		j.add(upgrade.Findings()...)
	}
	return j, nil
}

// eachInstance says how far it got where it cannot finish.
func (r *review) eachInstance(ctx context.Context, j *judgement, template object, visit func(*catalog.Instance)) {
	checked := 0
	err := r.cluster.Instances(ctx, r.kind(), fieldpath.At[string](template, "metadata", "name"), func(i *catalog.Instance) {
		visit(i)
		checked++
	})
	switch {
	case errors.Is(err, preflight.ErrNotChecked):
		j.notChecked = append(j.notChecked, "the template's instances in the cluster")
	case err != nil:
		j.add(finding.New(finding.PreflightUnverified, specPath, "could check only %d of the template's instances: %v; `gantry audit` checks them all", checked, err))
	}
}

func (r *review) judgeInstance(ctx context.Context, current, _ object) (judgement, error) {
	j := judgement{subject: current}
	if current == nil {
		return j, nil
	}
	instance := catalog.NewInstance(current)
	j.add(instance.Check()...)
	kind, name := instance.Template()

	template, err := r.cluster.Template(ctx, kind, name, false)
	switch {
	case errors.Is(err, preflight.ErrNotChecked):
		j.notChecked = []string{kind + "/" + name}
		return j, nil
	case err != nil:
		return j, err
	case template == nil:
		j.add(instance.MissingTemplate(r.cluster.TemplateNames(ctx, kind)))
		return j, nil
	}
	found := instance.CheckAgainst(template)
	// A cached template may be a moment old, if its upgrade went through another replica.
	if slices.ContainsFunc(found, func(f finding.Finding) bool { return !f.Advisory }) {
		if latest, err := r.cluster.Template(ctx, kind, name, true); err == nil && latest != nil && latest != template {
			found = instance.CheckAgainst(latest)
		}
	}
	j.add(found...)
	return j, nil
}
