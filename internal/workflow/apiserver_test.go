package workflow_test

import (
	"context"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
)

// apiServer stores one Workflow, with Kubernetes' own code for field ownership,
// patches and the CRD, and the engine where the webhooks would be. test/e2e takes
// the real one through fewer series.
type apiServer struct {
	t      T
	engine *engine.Engine
	stored map[string]any
}

func (s *apiServer) create(manifest map[string]any) { s.update("kubectl-create", manifest) }

func (s *apiServer) replace(manifest map[string]any) {
	replacement := runtime.DeepCopyJSON(manifest)
	Set(replacement, "metadata.managedFields", Get(s.stored, "metadata.managedFields"))
	s.update("kubectl-replace", replacement)
}

func (s *apiServer) patch(manager string, patch []byte) {
	patched, err := jsonpatch.MergePatch(s.encode(s.stored), patch)
	NoError(s.t, err)
	s.update(manager, Object(s.t, string(patched)))
}

func (s *apiServer) applyClientSide(manifest map[string]any) {
	const manager, lastApplied = "kubectl-client-side-apply", "metadata.annotations[" + corev1.LastAppliedConfigAnnotation + "]"
	modified := runtime.DeepCopyJSON(manifest)
	Set(modified, lastApplied, string(s.encode(manifest)))
	if s.stored == nil {
		s.update(manager, modified)
		return
	}
	original, _ := Get(s.stored, lastApplied).(string)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(original), s.encode(modified), s.encode(s.stored))
	NoError(s.t, err)
	s.patch(manager, patch)
}

func (s *apiServer) applyServerSide(manager string, manifest map[string]any) {
	merged, err := fieldManager().Apply(s.live(), &unstructured.Unstructured{Object: runtime.DeepCopyJSON(manifest)}, manager, true)
	NoError(s.t, err)
	s.admit(manager, merged)
}

func (s *apiServer) update(manager string, next map[string]any) {
	next = runtime.DeepCopyJSON(next)
	crd.Workflow().Decode(next)
	owned, err := fieldManager().Update(s.live(), &unstructured.Unstructured{Object: next}, manager)
	NoError(s.t, err)
	s.admit(manager, owned)
}

func (s *apiServer) admit(manager string, written runtime.Object) {
	req := workload.Request{Object: written.(*unstructured.Unstructured).Object, Old: s.stored, Namespace: "team", FieldManager: manager}
	crd.Workflow().Decode(req.Object)
	mutated, verdict, err := s.engine.Mutate(context.Background(), req)
	NoError(s.t, err)
	if verdict.Denied() {
		s.t.Fatalf("the mutator denied %s: %v", manager, verdict.Rulings)
	}
	crd.Workflow().Default(mutated)
	NoError(s.t, crd.Workflow().Validate(mutated).ToAggregate())
	if s.stored != nil {
		NoError(s.t, crd.Workflow().Frozen(mutated, s.stored).ToAggregate())
	}
	s.stored = mutated
}

func (s *apiServer) live() runtime.Object {
	if s.stored == nil {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": nvcre.APIVersion, "kind": "Workflow"}}
	}
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(s.stored)}
}

func (s *apiServer) encode(value map[string]any) []byte {
	encoded, err := json.Marshal(value)
	NoError(s.t, err)
	return encoded
}

var fieldManager = sync.OnceValue(func() *managedfields.FieldManager {
	kind := schema.FromAPIVersionAndKind(nvcre.APIVersion, "Workflow")
	model := crd.Workflow().Structural().ToKubeOpenAPI()
	model.Properties["metadata"] = spec.Schema{VendorExtensible: spec.VendorExtensible{Extensions: spec.Extensions{"x-kubernetes-preserve-unknown-fields": true}}}
	model.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}})
	types, err := managedfields.NewTypeConverter(map[string]*spec.Schema{"Workflow": model}, false)
	if err != nil {
		panic(err)
	}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(kind, &unstructured.Unstructured{})
	manager, err := managedfields.NewDefaultCRDFieldManager(types, oneVersion{scheme}, scheme, scheme, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		panic(err)
	}
	return manager
})

// oneVersion has nothing to convert.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}
