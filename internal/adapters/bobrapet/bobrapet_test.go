package bobrapet_test

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestAnInstanceIsHeldToItsTemplate(t *testing.T) {
	template := Template(t, "spec.configSchema: {type: object, properties: {retries: {type: integer}}}")
	for edit, want := range map[string][]string{
		"spec.with.retries: 3":          nil,
		"spec.with.retries: many":       {"instance.config spec.with.retries"},
		"spec.mode: deployment":         {"instance.mode spec.mode"},
		"spec.templateRef.name: sendr":  {"instance.template spec.templateRef.name (advisory)"},
		"spec.templateRef.name: mailer": nil, // the cluster may have it
	} {
		Equal(t, edit, want, offline.Validate(t, offline.Engine(t, offline.OnAWS(t, template), ""), workload.Request{Object: Engram(t, edit)}))
	}
}

func TestAnUpdateOfATemplateIsTriedOnItsInstances(t *testing.T) {
	const onlyDeployment = "spec.supportedModes: [deployment]"
	for name, c := range map[string]struct{ edits, want []string }{
		"a further mode":                   {edits: []string{"spec.version: 1.3.0", "spec.supportedModes: [job, deployment]"}},
		"their mode goes":                  {edits: []string{"spec.version: 1.3.0", onlyDeployment}, want: []string{"catalog.breaks-instances spec"}},
		"with a version that announces it": {edits: []string{"spec.version: 2.0.0", onlyDeployment}, want: []string{"catalog.breaks-instances spec (advisory)"}},
	} {
		on := offline.OnAWS(t, Template(t), Engram(t, "metadata.namespace: team", "spec.mode: job"))
		Equal(t, name, c.want, offline.Validate(t, offline.Engine(t, on, ""), workload.Request{Object: Template(t, c.edits...), Old: Template(t)}))
	}
}
