package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Files holds manifests that are applied together. The zero value has none, and
// the stand-in CRDs. It is safe for concurrent use once filled.
type Files struct {
	// CRDs, if set, are preferred to the stand-ins.
	CRDs *crd.Set

	objects   map[objectKey][]*held
	keys      map[schema.GroupKind][]objectKey
	instances map[objectKey][]*held // by their template
	viewpoint viewpoint
	// earlier, if set, are the files that these replace. What only those have is deleted.
	earlier *Files
	reads   *Reads
}

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

// held is an object at a place in a repository.
type held struct {
	object *unstructured.Unstructured
	Position
	template func() *catalog.Template
	instance *catalog.Instance
}

// Position is where an object stands in a repository.
type Position struct {
	Place string
	// IsLocal is for an object whose namespace a script fills in. Those of another folder may or may not get the same.
	IsLocal bool
}

// Hold adds an object. Its namespace is "" if it has none, or is to get one when it is applied.
func (f *Files) Hold(object *unstructured.Unstructured) { f.HoldAt(Position{}, object) }

// HoldAt adds an object at a place, for [Files.SeenFrom].
func (f *Files) HoldAt(at Position, object *unstructured.Unstructured) {
	if f.objects == nil {
		f.objects = map[objectKey][]*held{}
		f.keys = map[schema.GroupKind][]objectKey{}
		f.instances = map[objectKey][]*held{}
	}
	h := &held{object: object, Position: at}
	key := objectKey{kind: object.GroupVersionKind().GroupKind(), namespace: object.GetNamespace(), name: object.GetName()}
	kind := object.GroupVersionKind()
	if IsClusterScoped(key.kind) {
		key.namespace = "" // kustomize gives one to every kind that it does not know
	}
	if catalog.IsTemplate(kind) {
		key = templateKey(kind.Kind, key.name)
		h.template = sync.OnceValue(func() *catalog.Template { return catalog.NewTemplate(object.Object) })
	}
	if catalog.IsInstance(kind) {
		h.instance = catalog.NewInstance(object.Object)
		template := templateKey(h.instance.Template())
		f.instances[template] = append(f.instances[template], h)
	}
	if f.objects[key] == nil {
		f.keys[key.kind] = append(f.keys[key.kind], key)
	}
	f.objects[key] = append(f.objects[key], h)
}

var clusterScoped = sets.New("Namespace", "PriorityClass", "RuntimeClass", "StorageClass", "CSIDriver", "PersistentVolume", "DeviceClass", "ResourceFlavor", "Cohort",
	"Topology", "AdmissionCheck", "ProvisioningRequestConfig", "WorkloadPriorityClass", "Queue", "NodePool", "NodeOverlay", "ComputeClass", "LogProfile")

// IsClusterScoped is right for the kinds that the checks read.
func IsClusterScoped(kind schema.GroupKind) bool {
	return strings.HasPrefix(kind.Kind, "Cluster") || clusterScoped.Has(kind.Kind)
}

// Replace says that the files take the place of some others, so that a sync deletes what only those have.
func (f *Files) Replace(earlier *Files) { f.earlier = earlier }

// HasDeletes reports files that take the place of others.
func (f *Files) HasDeletes() bool { return f.earlier != nil }

func templateKey(kind, name string) objectKey {
	return objectKey{kind: schema.GroupKind{Kind: kind}, name: name}
}

// SeenFrom returns the same files for an object at a place. Of several objects of one name, it meets the nearest.
func (f *Files) SeenFrom(place string, nearness Nearness) *Files {
	seen := *f
	seen.viewpoint = viewpoint{place: place, nearness: nearness}
	return &seen
}

// Schema returns that of a kind, or nil. The open fields are as in [crd.Set.Schema].
func (f *Files) Schema(kind schema.GroupVersionKind, open ...string) *crd.Schema {
	return cmp.Or(f.CRDs, crd.StandIns).Schema(kind, open...)
}

func (f *Files) find(key objectKey) *held {
	f.reads.noteKey(key)
	return f.viewpoint.nearest(f.objects[key])
}

// mayHave is also true where it is not known which of several is meant.
func (f *Files) mayHave(from viewpoint, kind schema.GroupKind, namespace, name string) bool {
	has := func(namespace string) bool {
		return slices.ContainsFunc(f.objects[objectKey{kind: kind, namespace: namespace, name: name}], from.sees)
	}
	return has(namespace) || has("")
}

func (f *Files) deletes(kind schema.GroupKind, namespace, name string) bool {
	return f.earlier != nil && f.earlier.mayHave(f.viewpoint, kind, namespace, name) && !f.mayHave(f.viewpoint, kind, namespace, name)
}

// Get returns an object of the files.
func (f *Files) Get(_ context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	for _, namespace := range []string{namespace, ""} {
		if h := f.find(objectKey{kind: kind, namespace: namespace, name: name}); h != nil {
			return h.object.Object, nil
		}
	}
	if f.deletes(kind, namespace, name) {
		return nil, notFound(kind, name)
	}
	return nil, f.notAmong(kind, namespace, name)
}

// List returns those of the files, and says that a cluster may have more.
func (f *Files) List(_ context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	return f.where(kind, func(key objectKey) bool { return key.namespace == "" || namespace == "" || key.namespace == namespace }), answer.ErrNotChecked
}

// named returns the objects of one name, in any namespace.
func (f *Files) named(kind schema.GroupKind, name string) []map[string]any {
	return f.where(kind, func(key objectKey) bool { return key.name == name })
}

func (f *Files) where(kind schema.GroupKind, holds func(objectKey) bool) (objects []map[string]any) {
	f.reads.noteKind(kind)
	for _, key := range f.keys[kind] {
		if !holds(key) {
			continue
		}
		if object := f.objectAt(key); object != nil {
			objects = append(objects, object.Object)
		}
	}
	return objects
}

// Admit declines, since no schema says what admission does to an object.
func (*Files) Admit(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return nil, answer.ErrNotChecked
}

// fact returns a cluster-scoped object of the manifests.
func (f *Files) fact(of *fact, name string) (client.Object, error) {
	h := f.find(objectKey{kind: of.kind.GroupKind(), name: name})
	if h == nil {
		return nil, answer.ErrNotChecked
	}
	typed := of.newObject()
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(h.object.Object, typed) // what is malformed is the API server's to refuse
	return typed, nil
}

// Template returns a template of the files.
func (f *Files) Template(_ context.Context, kind, name string, _ bool) (*catalog.Template, error) {
	if h := f.find(templateKey(kind, name)); h != nil {
		return h.template(), nil
	}
	return nil, answer.ErrNotChecked
}

// HasTemplate is also true where it is not known which of several is meant.
func (f *Files) HasTemplate(kind, name string) bool {
	return slices.ContainsFunc(f.objects[templateKey(kind, name)], f.viewpoint.sees)
}

// TemplateNames returns those of the files.
func (f *Files) TemplateNames(_ context.Context, kind string) (names []string) {
	for _, key := range f.keys[schema.GroupKind{Kind: kind}] {
		if f.HasTemplate(kind, key.name) {
			names = append(names, key.name)
		}
	}
	return names
}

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
	key := templateKey(templateKind, name)
	own := f.find(key)
	for _, h := range f.instances[key] {
		fromInstance := viewpoint{place: h.Place, nearness: f.viewpoint.nearness}
		if f.viewpoint.sees(h) && (own == nil || fromInstance.nearest(f.objects[key]) == own) {
			visit(h.instance)
		}
	}
	return answer.ErrNotChecked
}

var validMetadata = untyped.NewPassed()

// DryRun refuses what a schema can. It never accepts, since a cluster has more to say.
func (f *Files) DryRun(_ context.Context, object *unstructured.Unstructured) (warnings []string, _ error) {
	kind := object.GroupVersionKind()
	var errs field.ErrorList
	validMetadata.Check(object.Object["metadata"], func() bool {
		errs = apivalidation.ValidateObjectMetaAccessor(object, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
		return len(errs) == 0
	})
	if found := f.Schema(kind); found != nil {
		unknown, refused := found.Judge(object.Object)
		for _, path := range unknown {
			warnings = append(warnings, `unknown field "`+path+`"`)
		}
		errs = append(errs, refused...)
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
