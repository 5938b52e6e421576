package templated

import (
	"context"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// These are everyone's Deployments. An update that asks for nothing new must go through, whatever the policy has become.

// placementFields are those of a template that Kueue writes when it admits a workload, and takes back when it suspends one.
var placementFields = []fieldpath.Pattern{
	"metadata.labels", "metadata.annotations", "spec.nodeSelector", "spec.tolerations", "spec.schedulingGates",
}

const restartedAt = "kubectl.kubernetes.io/restartedAt"

// SameSpecBut reports whether two versions of an object differ, in their spec, only in some fields.
// A controller that adds a finalizer writes the whole object in its own spelling, which is no difference.
func (l Layout) SameSpecBut(old, current map[string]any, fields ...fieldpath.Pattern) bool {
	return reflect.DeepEqual(l.specWithout(old, fields), l.specWithout(current, fields))
}

func (l Layout) specWithout(object map[string]any, fields []fieldpath.Pattern) any {
	rest := map[string]any{"spec": runtime.DeepCopyJSONValue(object["spec"])}
	for _, pattern := range fields {
		pattern.Remove(rest)
	}
	for _, template := range l.templates(rest) {
		var typed corev1.PodTemplateSpec
		if template != nil && untyped.Convert(template, &typed) == nil {
			clear(template)
			template["digest"] = untyped.Digest(untyped.From(&typed))
		}
	}
	return withoutZeros(rest)
}

// withoutZeros leaves out what Go's encoders may write or omit. It returns nil if nothing is left.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = withoutZeros(child)
		}
		maps.DeleteFunc(value, func(_ string, child any) bool { return child == nil })
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = withoutZeros(item)
		}
		if len(value) == 0 {
			return nil
		}
	case string, bool, int64:
		if reflect.ValueOf(value).IsZero() {
			return nil
		}
	}
	return value
}

// adjustable are the fields that say how much of a workload runs, and not what.
func (l Layout) adjustable() []fieldpath.Pattern {
	return slices.Concat(l.Counts, l.Adjustments, []fieldpath.Pattern{l.Suspend})
}

// isPlacedByKueue reports Kueue's suspend and resume.
func (l Layout) isPlacedByKueue(req workload.Request) bool {
	if !req.IsByKueue() {
		return false
	}
	fields := l.adjustable()
	for _, template := range l.Templates {
		for _, placement := range placementFields {
			fields = append(fields, template+"."+placement)
		}
	}
	return l.SameSpecBut(req.Old, req.Object, fields...)
}

// OnlyEases reports an update that scales down or suspends, or an autoscaler's.
func (l Layout) OnlyEases(req workload.Request) bool {
	if l.isSuspended(req.Old) && !l.isSuspended(req.Object) || !l.SameSpecBut(req.Old, req.Object, l.adjustable()...) {
		return false
	}
	var autoscaled []fieldpath.Pattern
	if l.Autoscaled != nil {
		autoscaled = l.Autoscaled(req.Old)
	}
	return !slices.ContainsFunc(l.Counts, func(count fieldpath.Pattern) bool {
		return !slices.Contains(autoscaled, count) && grows(count, req.Old, req.Object)
	})
}

// grows is also true of a count that comes or goes, since its default may be any.
func grows(count fieldpath.Pattern, old, current map[string]any) bool {
	before := map[string]any{}
	for path, value := range count.Each(old) {
		before[path.String()] = value
	}
	for path, value := range count.Each(current) {
		was, wasSet := before[path.String()].(int64)
		if now, _ := value.(int64); now > was || !wasSet && now > 0 {
			return true
		}
		delete(before, path.String())
	}
	return len(before) > 0
}

func (l Layout) isSuspended(object map[string]any) bool {
	return l.Suspend != "" && fieldpath.At[bool](object, l.Suspend.Keys()...)
}

// Revisions are the objects in which a controller keeps the earlier values of spec.template.
type Revisions struct {
	Kind     schema.GroupKind
	Template fieldpath.Pattern
}

// RunsNothingNew reports a restart, or a rollback to a revision that the controller has kept.
func (l Layout) RunsNothingNew(ctx context.Context, on cluster.View, req workload.Request) bool {
	if l.Revisions == nil || !l.SameSpecBut(req.Old, req.Object, "spec.template") {
		return false
	}
	wanted := whatRuns(fieldpath.At[map[string]any](req.Object, "spec", "template"))
	if reflect.DeepEqual(wanted, whatRuns(fieldpath.At[map[string]any](req.Old, "spec", "template"))) {
		return true
	}
	selector := SelectorOf(req.Old)
	if selector == nil {
		return false
	}
	revisions, _ := on.Select(ctx, l.Revisions.Kind, req.Namespace, selector) // without them it is judged as any update
	return slices.ContainsFunc(revisions, func(revision map[string]any) bool {
		return metav1.IsControlledBy(&unstructured.Unstructured{Object: revision}, &unstructured.Unstructured{Object: req.Old}) &&
			reflect.DeepEqual(wanted, whatRuns(fieldpath.At[map[string]any](revision, l.Revisions.Template.Keys()...)))
	})
}

// whatRuns returns a template without what tells its restarts and its revisions apart.
func whatRuns(template map[string]any) []any {
	labels := maps.Clone(fieldpath.At[map[string]any](template, "metadata", "labels"))
	delete(labels, appsv1.DefaultDeploymentUniqueLabelKey)
	annotations := map[string]any{}
	maps.Copy(annotations, fieldpath.At[map[string]any](template, "metadata", "annotations"))
	delete(annotations, restartedAt)
	return []any{labels, annotations, template["spec"]}
}

// SelectorOf returns an object's spec.selector, or nil if that is missing or malformed.
func SelectorOf(object map[string]any) labels.Selector {
	var written metav1.LabelSelector
	if untyped.Convert(fieldpath.At[map[string]any](object, "spec", "selector"), &written) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil || selector.Empty() {
		return nil
	}
	return selector
}
