package catalog

import (
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Instance is an Engram or an Impulse.
type Instance struct {
	kind, namespace, name string
	spec                  map[string]any
	unreadable            []finding.Finding

	template, pin, mode string
	with                map[string]any
	secrets             map[string]string
}

// NewInstance reads an instance. A field of the wrong type counts as absent,
// and [Instance.Check] reports it.
func NewInstance(object map[string]any) *Instance {
	r := newReader(object, finding.InstanceConfig)
	i := &Instance{kind: r.kind, namespace: r.namespace, name: r.name, spec: r.spec}
	r.read(&i.template, finding.InstanceTemplate, "templateRef", "name")
	r.read(&i.pin, finding.InstanceTemplate, "templateRef", "version")
	r.read(&i.secrets, finding.InstanceSecrets, "secrets")
	if i.kind == KindImpulse {
		r.read(&i.mode, finding.InstanceMode, "workload", "mode")
	} else {
		r.read(&i.mode, finding.InstanceMode, "mode")
		i.template = strings.TrimSpace(i.template) // bobrapet trims only an Engram's
	}
	i.unreadable = r.findings
	i.with, _ = r.spec["with"].(map[string]any)
	if i.with == nil && r.spec["with"] != nil {
		i.unreadable = append(i.unreadable, finding.New(finding.InstanceConfig, specPath.Child("with"), "%s", untyped.TypeMismatch("an object", r.spec["with"])))
	}
	return i
}

// Template returns the kind and the name of the template that the instance refers to.
func (i *Instance) Template() (kind, name string) {
	return i.kind + "Template", i.template
}

// String returns namespace/name.
func (i *Instance) String() string { return i.namespace + "/" + i.name }

// Check reports what is wrong with the instance, whatever its template.
func (i *Instance) Check() []finding.Finding {
	rbacHolder := "overrides"
	if i.kind == KindImpulse {
		rbacHolder = "execution"
	}
	return slices.Concat(i.unreadable, i.checkInlineSize(), checkRBAC(i.spec, rbacHolder, finding.InstanceRBAC))
}

// CheckAgainst reports where the instance does not fit its template.
func (i *Instance) CheckAgainst(t *Template) []finding.Finding {
	if i.unreadable != nil {
		return nil // Check reports it
	}
	return slices.Concat(checkNotTerminating(t), i.checkPin(t), i.checkMode(t), i.checkConfig(t), i.checkSecrets(t))
}

// MissingTemplate reports that the template is not among those that exist.
func (i *Instance) MissingTemplate(existing []string) finding.Finding {
	kind, name := i.Template()
	return finding.New(finding.InstanceTemplate, specPath.Child("templateRef", "name"), "there is no %s %s; %s",
		kind, finding.Quote(name), finding.Hint(name, existing, "apply the template first"))
}

// checkNotTerminating closes the gap between a delete, which found no instance, and the end of its finalizers.
func checkNotTerminating(t *Template) []finding.Finding {
	if !t.terminating {
		return nil
	}
	return []finding.Finding{finding.New(finding.InstanceTemplate, specPath.Child("templateRef", "name"),
		"the template %s is being deleted; wait until it has gone and apply it again, or use another", finding.Quote(t.name))}
}

// checkPin compares text, as bobrapet does: v1.0.0 is not 1.0.0.
func (i *Instance) checkPin(t *Template) []finding.Finding {
	p := problems{rule: finding.InstanceTemplate}
	if pin, version := strings.TrimSpace(i.pin), strings.TrimSpace(t.version); pin != "" && pin != version {
		p.add(specPath.Child("templateRef", "version"), "pins %s, but template %s is at %s; pin that, or update the template first",
			finding.Quote(pin), finding.Quote(t.name), finding.Quote(version))
	}
	return p.found
}
