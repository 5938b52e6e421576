// Package resolve applies a Workflow's overrides for given facts, with the
// result that `nvcrectl workflow render` gives. It makes no calls.
//
// Objects are untyped JSON as Kubernetes decodes it (integers are int64), so
// that fields newer than this package survive. What counts as a known field
// comes from the CRD's schema.
package resolve

import (
	"errors"
	"maps"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	"github.com/gantry-admission/gantry/config"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

type schema = apiextensionsv1.JSONSchemaProps

var (
	specPath          = field.NewPath("spec")
	templatePath      = specPath.Child("jobTemplate")
	jobPath           = templatePath.Child("spec")
	trainJobPath      = nvcre.TrainJobPath
	dependenciesPath  = specPath.Child("dependencies")
	orchestrationPath = specPath.Child("orchestration")
	overridesPath     = specPath.Child("overrides")
)

// Workflow is a Workflow whose fields have the right types. It is never
// changed, so it can be resolved many times, also concurrently.
type Workflow struct {
	schema    *schema        // of the spec
	base      map[string]any // the canonical spec, without overrides
	overrides []override
	nodes     nodeChoice
	dead      func() []finding.Finding
	// starts has, for a few overrides by their index, the resolution of the base with that one applied.
	starts *lru.Cache
}

// maxStarts bounds the specs that a Workflow keeps alive.
const maxStarts = 4

type nodeChoice struct {
	Target   fleet.Target `json:"target"`
	Topology struct {
		Key string `json:"topologyKey"`
	} `json:"topology"`
}

// Parse reads a Workflow object against the openAPIV3Schema of its CRD, or
// against Gantry's stand-in if that is nil. The Workflow is nil if a field has
// the wrong type or a limit is passed. The findings say why, and name the
// fields that the schema does not know.
func Parse(workflow map[string]any, crd *apiextensionsv1.JSONSchemaProps) (*Workflow, []finding.Finding) {
	if crd == nil {
		crd = standIn()
	}
	spec, ok := workflow["spec"].(map[string]any)
	if !ok {
		return nil, []finding.Finding{finding.New(finding.WorkflowResolved, specPath, "%s; a Workflow needs jobTemplate and orchestration",
			untyped.TypeMismatch("an object", workflow["spec"]))}
	}
	if found := checkLimits(spec); found != nil {
		return nil, found
	}

	w := &Workflow{schema: new(property(crd, "spec")), starts: lru.New(maxStarts)}
	base := maps.Clone(spec)
	delete(base, "overrides")
	c := canonicalizer{rule: finding.WorkflowResolved}
	c.checkMetadata(workflow["metadata"])
	w.base = c.object(base, *w.schema, specPath)
	w.overrides = c.overrides(spec["overrides"], property(w.schema, "overrides"))
	if c.faults == nil {
		w.base = withAlwaysWritten(w.base)
		c.decode(w.base["orchestration"], &w.nodes, orchestrationPath)
	}
	if c.faults != nil {
		return nil, c.faults
	}
	if found := checkTargetLimits(w.Target()); found != nil {
		return nil, found
	}
	w.dead = sync.OnceValue(w.deadConditions)
	return w, c.dropped
}

// Target returns the nodes that the facts must come from. It is the target
// before any override.
func (w *Workflow) Target() fleet.Target { return w.nodes.Target }

// TopologyKey returns the label whose values are counted as domains, or "".
func (w *Workflow) TopologyKey() string { return w.nodes.Topology.Key }

// HasOverrides reports whether there is anything to match.
func (w *Workflow) HasOverrides() bool { return len(w.overrides) > 0 }

// UsesFabric reports whether any override asks about the fabric.
func (w *Workflow) UsesFabric() bool {
	for _, o := range w.overrides {
		if o.when.Fabric != nil {
			return true
		}
	}
	return false
}

var standIn = sync.OnceValue(func() *schema {
	crd, err := config.CRD("nvcre.nvidia.com", "workflows")
	if err != nil {
		panic(err) // the file is embedded
	}
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema
})

// view fills a typed view from canonical JSON.
func view(value, into any) error {
	if value == nil {
		return nil
	}
	fields, ok := value.(map[string]any)
	if !ok {
		return errors.New(untyped.TypeMismatch("an object", value))
	}
	return untyped.Convert(fields, into)
}

// at is short for what nearly every line here does.
func at[T any](root map[string]any, path ...string) T { return fieldpath.At[T](root, path...) }

// with returns a copy of root that has value at a path. It copies only the
// objects along the path, and shares the rest.
func with(root map[string]any, value any, path ...string) map[string]any {
	changed := make(map[string]any, len(root)+1)
	maps.Copy(changed, root)
	if len(path) > 1 {
		value = with(at[map[string]any](root, path[0]), value, path[1:]...)
	}
	changed[path[0]] = value
	return changed
}
