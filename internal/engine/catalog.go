package engine

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (r *review) judgeTemplate(ctx context.Context, current, old object) (judgement, error) {
	j := judgement{subject: current}
	if old != nil {
		defer r.cluster.ExpectChange(r.kind(), fieldpath.At[string](old, "metadata", "name"))
	}
	if current == nil {
		r.judgeDelete(ctx, &j, old)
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
		r.judgeUpgrade(ctx, &j, old, upgrade)
	}
	return j, nil
}

func (r *review) judgeDelete(ctx context.Context, j *judgement, template object) {
	names, err := r.cluster.InstanceNames(ctx, r.kind(), fieldpath.At[string](template, "metadata", "name"))
	users := make([]*catalog.Instance, len(names))
	for i, name := range names {
		users[i] = catalog.NewInstance(object{"metadata": object{"namespace": name.Namespace, "name": name.Name}, "spec": object{}})
	}
	j.add(catalog.CheckDelete(users)...)
	j.noteUnread(ctx, err, len(users), len(users) == 0 && r.deniesAny([]finding.Rule{finding.CatalogInUse}))
}

func (r *review) judgeUpgrade(ctx context.Context, j *judgement, template object, upgrade *catalog.Upgrade) {
	checked := 0
	err := r.cluster.Instances(ctx, r.kind(), fieldpath.At[string](template, "metadata", "name"), func(i *catalog.Instance) {
		upgrade.Try(i)
		checked++
	})
	j.add(upgrade.Findings()...)
	j.noteUnread(ctx, err, checked, !upgrade.AnnouncesBreak() && r.deniesAny([]finding.Rule{finding.CatalogBreaksInstances}))
}

// noteUnread says how far a look at a template's instances got, if it did not end. Whoever
// chooses the timeout or the instances can use up the time, so that is no reason to pass.
func (j *judgement) noteUnread(ctx context.Context, err error, checked int, couldDeny bool) {
	switch {
	case err == nil:
	case errors.Is(err, preflight.ErrNotChecked):
		j.notChecked = append(j.notChecked, "the template's instances in the cluster")
	case ctx.Err() != nil && couldDeny:
		j.unfinished = append(j.unfinished, finding.New(finding.PreflightUnverified, specPath,
			"could check only %d of the template's instances in time; try again with a longer request timeout, or none. An update whose version announces a break need not wait for them", checked))
	default:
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
