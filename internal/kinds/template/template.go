// Package template judges EngramTemplates and ImpulseTemplates. The rules themselves are in pkg/catalog.
package template

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = field.NewPath("spec")

// Cluster is all that the checks of a template ask.
type Cluster interface {
	InstanceLister
	InstanceVisitor
	// ExpectChange says that a template is about to be updated or deleted.
	ExpectChange(kind, name string)
}

// subject is a create (old is nil), a delete (next is nil) or an update of a template.
type subject struct {
	name      string
	next, old *catalog.Template
	// changesSpec is true only for an update.
	changesSpec bool
}

func isWritten(s subject) bool   { return s.next != nil }
func isDeleted(s subject) bool   { return s.next == nil }
func changesSpec(s subject) bool { return s.changesSpec }

// Kind returns how templates are judged on a cluster.
func Kind(cluster Cluster) engine.Kind {
	checks := []engine.Check[subject]{
		{When: isWritten, Run: engine.Pure(checkFields), Reports: fieldRules},
		{When: isWritten, Run: checkImage, Reports: image.Rules},
		{When: changesSpec, Run: engine.Pure(checkVersionChange), Reports: versionChangeRules},
		{When: changesSpec, Run: checkUpgrade(cluster), Reports: upgradeRules},
		{When: isDeleted, Run: checkUnused(cluster), Reports: deleteRules},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		s := readSubject(review.Request)
		if s.old != nil {
			defer cluster.ExpectChange(review.Kind(), s.name)
		}
		return engine.RunChecks(ctx, review, s, checks)
	}
	return engine.Kind{Family: "template", Rules: engine.RulesOf(checks), Validate: validate}.AsWritten(images)
}

func readSubject(req engine.Request) (s subject) {
	if req.Object != nil {
		s.next = catalog.NewTemplate(req.Object)
	}
	if req.Old != nil {
		s.old = catalog.NewTemplate(req.Old)
		s.name = fieldpath.At[string](req.Old, "metadata", "name")
		s.changesSpec = req.Object != nil && !req.SameSpec()
	}
	return s
}

func checkFields(s subject) []finding.Finding { return s.next.Check() }

func checkVersionChange(s subject) []finding.Finding { return s.next.CheckVersionChange(s.old) }

func images(template map[string]any) []image.Use {
	if reference := fieldpath.At[string](template, "spec", "image"); reference != "" {
		return []image.Use{{Image: reference, Path: specPath.Child("image")}}
	}
	return nil
}

func checkImage(ctx context.Context, review *engine.Review, _ subject) error {
	review.CheckImagesOn(ctx, images(review.Object), image.Nodes{})
	return nil
}
