package bobrapet

import (
	"context"
	"errors"
	"slices"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// InstanceAdapter is that of Engrams and Impulses. An instance has no image, since it runs that of its template.
type InstanceAdapter struct{}

// Expand returns an instance's own faults, and those against its template.
func (InstanceAdapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	if req.Object == nil {
		return workload.Expansion{}, nil
	}
	instance := catalog.NewInstance(req.Object)
	found := instance.Check()
	if workload.IsPastLimit(found) {
		return workload.Found(found...), nil
	}
	againstTemplate, err := checkAgainstTemplate(ctx, on, instance)
	return workload.Found(slices.Concat(found, againstTemplate)...), err
}

// Views returns the instance as it is written.
func (InstanceAdapter) Views(_ context.Context, _ cluster.View, req workload.Request) engine.Views {
	return engine.OneView(custom.View{Object: req.Object}, nil)
}

// Admitted tells the cluster's cache of a write that it has still to see.
func (InstanceAdapter) Admitted(on cluster.View, req workload.Request) {
	if req.Object != nil {
		on.ExpectInstance(req.Object, req.Old)
	}
}

func checkAgainstTemplate(ctx context.Context, templates cluster.Catalog, instance *catalog.Instance) ([]finding.Finding, error) {
	kind, name := instance.Template()
	template, err := templates.Template(ctx, kind, name, false)
	switch {
	case errors.Is(err, answer.ErrNotChecked):
		return unknownTemplate(kind, name, templates.TemplateNames(ctx, kind)), nil
	case err != nil:
		return nil, err
	case template == nil:
		return []finding.Finding{instance.MissingTemplate(templates.TemplateNames(ctx, kind))}, nil
	}

	found := instance.CheckAgainst(template)
	// A cached template may be a moment old, if its upgrade went through another replica.
	if slices.ContainsFunc(found, finding.Finding.MayDeny) {
		latest, err := templates.Template(ctx, kind, name, true)
		if err == nil && latest != nil && latest != template {
			found = instance.CheckAgainst(latest)
		}
	}
	return found, nil
}

// unknownTemplate is for one that the files do not have. A cluster may have it, but a slip is likelier.
func unknownTemplate(kind, name string, known []string) []finding.Finding {
	found := []finding.Finding{finding.NotChecked(kind + "/" + name)}
	if meant := finding.Nearest(name, known); meant != "" {
		found = append(found, finding.New(finding.InstanceTemplate, specPath.Child("templateRef", "name"),
			"the input has no %s %s; did you mean %s?", kind, finding.Quote(name), finding.Quote(meant)).AsUnknown())
	}
	return found
}
