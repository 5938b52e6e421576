// Package templated has what is common to the kinds whose manifests hold their pod templates, such as Jobs and
// Deployments. Each such kind says where those are, and which pods its controller makes of them.
package templated

import (
	"context"
	"iter"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those that only these kinds have.
var Rules = rule.Set{
	{
		ID: finding.WorkloadSpec, Default: finding.Deny, FailsDryRun: true,
		Finds: "The workload's own controller or the API server would refuse it, or never act on it",
	},
	{
		ID: finding.FitRollout, Default: finding.DenyOrdered,
		Finds: "The new pods of an update wait for room that only its old pods can free",
	},
}

// Layout says where a kind has the fields that all such kinds have.
type Layout struct {
	Templates []fieldpath.Pattern
	// Counts are the numbers that scale it. Adjustments are other fields that make no pods.
	Counts, Adjustments []fieldpath.Pattern
	// Suspend, if set, is the field that stops its pods.
	Suspend fieldpath.Pattern
	// ManagedBy, if set, is the field that can hand it to another controller than the one named OwnController.
	ManagedBy     fieldpath.Pattern
	OwnController string
	// Integrations are those by which Kueue takes it.
	Integrations []string
	// IsBuiltIn says that the API server itself validates its templates.
	IsBuiltIn bool
	// HasEnded, if set, reports a stored one that makes no more pods.
	HasEnded func(workload.Request) bool
	// Autoscaled, if set, returns those of an object's Counts that an autoscaler writes.
	Autoscaled func(object map[string]any) []fieldpath.Pattern
	// Revisions, if set, is where its controller keeps its earlier templates.
	Revisions *Revisions
}

// Adapter is that of one such kind.
type Adapter struct {
	Layout
	// Schema stands in for its CRD, or for the API server's types.
	Schema func() *crd.Schema
	expand func(context.Context, cluster.View, *Object) (workload.Expansion, error)
}

// New returns the adapter of a kind whose spec has a typed view. That view also has every field that the kind knows.
func New[Spec any](layout Layout, expand func(context.Context, cluster.View, *Object, *Spec) workload.Expansion) *Adapter {
	return &Adapter{
		Layout: layout,
		Schema: sync.OnceValue(func() *crd.Schema { return crd.OfType(reflect.TypeFor[Spec](), layout.IsBuiltIn) }),
		expand: func(ctx context.Context, on cluster.View, o *Object) (workload.Expansion, error) {
			spec := new(Spec)
			if err := untyped.Convert(fieldpath.At[map[string]any](o.Object, "spec"), spec); err != nil {
				return workload.Expansion{}, err
			}
			return expand(ctx, on, o, spec), nil
		},
	}
}

// maxTemplates bounds the work on one object. Kueue allows 8, and Trainer 100.
const maxTemplates = 100

// Expand returns the images of the templates, and the workload.
func (a *Adapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	if a.HasEnded != nil && a.HasEnded(req) {
		return workload.Expansion{}, nil
	}
	var images []image.Use
	count := 0
	for path, template := range a.templates(req.Object) {
		images = append(images, image.Find(template["spec"], path.Child("spec"), "")...)
		count++
	}
	if count > maxTemplates {
		return workload.Found(finding.New(finding.RequestLimit, Spec, "has more than %d pod templates; split it", maxTemplates)), nil
	}
	o := a.newObject(req)
	expansion, err := a.expand(ctx, on, o)
	if err != nil {
		unread := o.NewWorkload()
		unread.Gap = finding.Gap{Cause: finding.Unanswered, Why: "its pods cannot be predicted: " + err.Error()}
		expansion = workload.Expansion{Findings: []finding.Finding{finding.Unverified(Spec, "%s", unread.Gap.Why)}, Workloads: []*workload.Workload{unread}}
	}
	return workload.Expansion{Findings: o.faults, Images: images, Parts: []workload.Expansion{expansion}}, nil
}

func (l Layout) templates(object map[string]any) iter.Seq2[*field.Path, map[string]any] {
	return func(yield func(*field.Path, map[string]any) bool) {
		for _, pattern := range l.Templates {
			for path, value := range pattern.Each(object) {
				if template, _ := value.(map[string]any); !yield(path, template) {
					return
				}
			}
		}
	}
}

// AsksForAccelerator reports an object that is judged at all.
func (l Layout) AsksForAccelerator(object map[string]any) bool {
	for _, template := range l.templates(object) {
		if workload.AsksForAccelerator(template) {
			return true
		}
	}
	return false
}

// Skips reports a request that is none of Gantry's business, or that must never be refused.
func (a *Adapter) Skips(req workload.Request) bool {
	return req.Object == nil || req.IsOwnDryRun() || req.Terminating() || !a.AsksForAccelerator(req.Object) || a.isPlacedByKueue(req)
}

// EndsWith returns a Layout's HasEnded for a kind that ends with one of some conditions.
func EndsWith(conditions ...string) func(workload.Request) bool {
	return func(req workload.Request) bool { return req.HasEnded(conditions...) }
}
