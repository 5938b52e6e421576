// Package instance judges Engrams and Impulses. The rules themselves are in pkg/catalog.
package instance

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Cluster is all that the checks of an instance ask.
type Cluster interface {
	Templates
	// ExpectInstance says that a create or an update of an instance has been admitted.
	ExpectInstance(instance, old map[string]any)
}

// Templates reads the catalog.
type Templates interface {
	// Template returns nil if there is none. fresh asks for the latest state, past any cache.
	Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error)
	TemplateNames(ctx context.Context, kind string) []string
}

// Kind returns how instances are judged on a cluster.
func Kind(cluster Cluster) engine.Kind {
	checks := []engine.Check[*catalog.Instance]{
		{Run: engine.Pure((*catalog.Instance).Check), Reports: fieldRules},
		{Run: checkAgainstTemplate(cluster), Reports: templateRules},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		if review.Object == nil {
			return nil
		}
		return engine.RunChecks(ctx, review, catalog.NewInstance(review.Object), checks)
	}
	admitted := func(req engine.Request) {
		if req.Object != nil {
			cluster.ExpectInstance(req.Object, req.Old)
		}
	}
	return engine.Kind{Family: "instance", Rules: engine.RulesOf(checks), Validate: validate, Admitted: admitted}.AsWritten(images)
}

// images returns none, since an instance runs that of its template.
func images(map[string]any) []image.Use { return nil }

func checkAgainstTemplate(templates Templates) engine.CheckFunc[*catalog.Instance] {
	return func(ctx context.Context, review *engine.Review, instance *catalog.Instance) error {
		kind, name := instance.Template()
		template, err := templates.Template(ctx, kind, name, false)
		switch {
		case errors.Is(err, answer.ErrNotChecked):
			review.NotChecked = append(review.NotChecked, kind+"/"+name)
			if meant := finding.Nearest(name, templates.TemplateNames(ctx, kind)); meant != "" {
				review.Add(finding.New(finding.InstanceTemplate, field.NewPath("spec", "templateRef", "name"),
					"the input has no %s %s; did you mean %s?", kind, finding.Quote(name), finding.Quote(meant)).AsAdvisory())
			}
			return nil
		case err != nil:
			return err
		case template == nil:
			review.Add(instance.MissingTemplate(templates.TemplateNames(ctx, kind)))
			return nil
		}

		found := instance.CheckAgainst(template)
		// A cached template may be a moment old, if its upgrade went through another replica.
		if slices.ContainsFunc(found, func(f finding.Finding) bool { return !f.Advisory }) {
			latest, err := templates.Template(ctx, kind, name, true)
			if err == nil && latest != nil && latest != template {
				found = instance.CheckAgainst(latest)
			}
		}
		review.Add(found...)
		return nil
	}
}
