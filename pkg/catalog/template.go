// Package catalog holds the rules for bobrapet's EngramTemplates and
// ImpulseTemplates, and for their instances. It makes no calls.
//
// Objects are untyped JSON as Kubernetes decodes it.
package catalog

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/internal/schema"
)

// The kinds of the catalog.
const (
	KindEngramTemplate  = "EngramTemplate"
	KindImpulseTemplate = "ImpulseTemplate"
	KindEngram          = "Engram"
	KindImpulse         = "Impulse"
)

var specPath = field.NewPath("spec")

// Template is an EngramTemplate or an ImpulseTemplate. It is safe for concurrent use.
type Template struct {
	kind, name  string
	terminating bool
	spec        map[string]any
	unreadable  []finding.Finding

	image, version string
	modes          []string
	secrets        map[string]secret
	config         func() *schema.Schema
}

// NewTemplate reads a template. A field of the wrong type counts as absent,
// and [Template.Check] reports it.
func NewTemplate(object map[string]any) *Template {
	r := newReader(object, finding.CatalogVersion)
	t := &Template{kind: r.kind, name: r.name, spec: r.spec}
	t.terminating = (&unstructured.Unstructured{Object: object}).GetDeletionTimestamp() != nil
	r.read(&t.image, finding.ImageReference, "image")
	r.read(&t.version, finding.CatalogVersion, "version")
	r.read(&t.modes, finding.CatalogModes, "supportedModes")
	r.read(&t.secrets, finding.CatalogSecrets, "secretSchema")
	t.unreadable = r.findings
	t.config = sync.OnceValue(func() *schema.Schema { return schema.Compile(t.spec["configSchema"]) })
	return t
}

// Check reports all that is wrong with the template in itself.
func (t *Template) Check() []finding.Finding {
	rbac := checkRBAC(t.spec, "execution", finding.CatalogRBAC)
	if t.unreadable != nil {
		return slices.Concat(t.unreadable, rbac)
	}
	return slices.Concat(
		CheckImage(t.image, specPath.Child("image")),
		t.checkVersion(),
		t.checkModes(),
		t.checkSchemas(),
		t.checkSecrets(),
		t.checkExecution(),
		t.checkDelivery(),
		rbac,
	)
}
