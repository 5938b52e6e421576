package catalog

// bobrapet only checks that a template's schemas are JSON. One that does not
// compile first shows when an instance, a Story or a run is refused.

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/internal/schema"
)

func (t *Template) checkSchemas() []finding.Finding {
	var found []finding.Finding
	for _, name := range []string{"inputSchema", "outputSchema", "contextSchema", "configSchema"} {
		if document := t.spec[name]; document != nil {
			defaults := schema.DefaultsIgnored
			if name == "inputSchema" {
				defaults = schema.DefaultsApplied
			}
			found = append(found, schema.Judge(document, specPath.Child(name), defaults)...)
		}
	}
	return found
}

func (i *Instance) checkConfig(t *Template) []finding.Finding {
	path := specPath.Child("with")
	switch {
	case t.spec["configSchema"] == nil:
		return nil
	case t.config() == nil:
		unchecked := finding.New(finding.InstanceConfig, path,
			"cannot be checked, because the configSchema of template %s does not compile; fix the template first", finding.Quote(t.name))
		unchecked = unchecked.UnknownIf(i.with == nil) // bobrapet then never compiles it
		return []finding.Finding{unchecked}
	case i.with == nil:
		return i.checkAbsentConfig(t, path)
	}
	found := t.config().Check(i.with, path, finding.InstanceConfig)
	if t.config().BreaksBobrapet && !slices.ContainsFunc(found, finding.Finding.MayDeny) {
		found = append(found, finding.New(finding.InstanceConfig, path,
			"is refused by bobrapet, which cannot compile the $ref in the configSchema of template %s; write the definition in place there",
			finding.Quote(t.name)).AsUnknown())
	}
	return found
}

// checkAbsentConfig only warns an Engram: leaving out with is how each Story
// gets to supply a required key. Nothing supplies one to an Impulse.
func (i *Instance) checkAbsentConfig(t *Template, path *field.Path) []finding.Finding {
	found := t.config().Check(map[string]any{}, path, finding.InstanceConfig)
	if i.kind == KindImpulse {
		return found
	}
	for n := range found {
		found[n] = found[n].WithNote("unless every Story step that uses this Engram supplies it").AsUnknown()
	}
	return found
}
