package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Files holds manifests and CRDs that are applied together. The zero value has
// only the stand-in CRDs. It is safe for concurrent use once filled.
type Files struct {
	crd.Set
	objects   map[objectKey]*unstructured.Unstructured
	byKind    map[schema.GroupKind][]*unstructured.Unstructured
	templates map[objectKey]*catalog.Template
	instances map[objectKey][]*catalog.Instance // by their template
}

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

// Hold adds an object. Its namespace is "" if it has none, or is to get one when it is applied.
func (f *Files) Hold(object *unstructured.Unstructured) {
	if f.objects == nil {
		f.objects, f.templates, f.instances = map[objectKey]*unstructured.Unstructured{}, map[objectKey]*catalog.Template{}, map[objectKey][]*catalog.Instance{}
		f.byKind = map[schema.GroupKind][]*unstructured.Unstructured{}
	}
	kind := object.GroupVersionKind().GroupKind()
	f.byKind[kind] = append(f.byKind[kind], object)
	f.objects[objectKey{kind: kind, namespace: object.GetNamespace(), name: object.GetName()}] = object
	judged, _ := kinds.Find(object.GroupVersionKind())
	if _, isTemplate := kinds.InstancesOf(judged.Kind); isTemplate {
		f.templates[templateKey(judged.Kind, object.GetName())] = catalog.NewTemplate(object.Object)
	}
	if judged.Template != "" {
		instance := catalog.NewInstance(object.Object)
		key := templateKey(instance.Template())
		f.instances[key] = append(f.instances[key], instance)
	}
}

func templateKey(kind, name string) objectKey {
	return objectKey{kind: schema.GroupKind{Kind: kind}, name: name}
}

// Get returns an object of the files.
func (f *Files) Get(_ context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	for _, namespace := range []string{namespace, ""} {
		if object := f.objects[objectKey{kind: kind, namespace: namespace, name: name}]; object != nil {
			return object.Object, nil
		}
	}
	return nil, answer.ErrNotChecked
}

// List returns those of the files, and says that a cluster may have more.
func (f *Files) List(_ context.Context, kind schema.GroupKind, namespace string) (objects []map[string]any, _ error) {
	for _, object := range f.byKind[kind] {
		if own := object.GetNamespace(); own == "" || own == namespace {
			objects = append(objects, object.Object)
		}
	}
	return objects, answer.ErrNotChecked
}

// Admit declines, since no schema says what admission does to an object.
func (*Files) Admit(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return nil, answer.ErrNotChecked
}

// fact returns a cluster-scoped object of the manifests.
func (f *Files) fact(of *fact, name string) (client.Object, error) {
	object := f.objects[objectKey{kind: of.kind.GroupKind(), name: name}]
	if object == nil {
		return nil, answer.ErrNotChecked
	}
	typed := of.newObject()
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) // what is malformed is the API server's to refuse
	return typed, nil
}

// Template returns a template of the files.
func (f *Files) Template(_ context.Context, kind, name string, _ bool) (*catalog.Template, error) {
	if template := f.templates[templateKey(kind, name)]; template != nil {
		return template, nil
	}
	return nil, answer.ErrNotChecked
}

// TemplateNames is only asked for a template that is known to be missing, which none is.
func (*Files) TemplateNames(context.Context, string) []string { return nil }

// ExpectChange does nothing, since files have no cache.
func (*Files) ExpectChange(string, string) {}

// ExpectInstance does nothing either.
func (*Files) ExpectInstance(_, _ map[string]any) {}

// InstanceNames is only asked for a delete, which files cannot hold.
func (*Files) InstanceNames(context.Context, string, string) ([]types.NamespacedName, error) {
	return nil, answer.ErrNotChecked
}

// Instances visits those of the files, and says that a cluster may have more.
func (f *Files) Instances(_ context.Context, templateKind, name string, visit func(*catalog.Instance)) error {
	for _, instance := range f.instances[templateKey(templateKind, name)] {
		visit(instance)
	}
	return answer.ErrNotChecked
}

// DryRun refuses what a schema can. It never accepts, since a cluster has more to say.
func (f *Files) DryRun(_ context.Context, object *unstructured.Unstructured) (warnings []string, _ error) {
	kind := object.GroupVersionKind()
	errs := apivalidation.ValidateObjectMetaAccessor(object, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	if found := f.Schema(kind); found != nil {
		decoded := runtime.DeepCopyJSON(object.Object)
		for _, path := range found.Decode(decoded) {
			warnings = append(warnings, `unknown field "`+path+`"`)
		}
		errs = append(errs, found.Validate(decoded)...)
	} else if typed, err := builtIn().New(kind); err == nil {
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true)
		if unknown, ok := runtime.AsStrictDecodingError(err); ok {
			for _, err := range unknown.Errors() {
				warnings = append(warnings, err.Error())
			}
		} else if err != nil {
			return nil, apierrors.NewBadRequest("a field has the wrong type: " + err.Error())
		}
	}
	if len(errs) > 0 {
		return warnings, apierrors.NewInvalid(kind.GroupKind(), object.GetName(), errs)
	}
	return warnings, answer.ErrNotChecked
}
