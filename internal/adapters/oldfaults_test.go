package adapters_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestAnOldRBACRuleOnlyWarnsWhileItIsUnchanged(t *testing.T) {
	const (
		wild     = `{verbs: ["*"], resources: [configmaps], resourceNames: [one]}`
		harmless = `{verbs: [get], resources: [pods]}`
		rules    = "catalog.rbac spec.execution.rbac.rules"
	)
	for name, c := range map[string]struct {
		rules string
		want  []string
	}{
		"a rule is put in front of it": {rules: harmless + ", " + wild, want: []string{rules + "[1].verbs[0] (advisory)"}},
		"it is widened":                {rules: `{verbs: ["*"], resources: [secrets]}`, want: []string{rules + "[0].verbs[0]"}},
		"it is repeated":               {rules: wild + ", " + wild, want: []string{rules + "[0].verbs[0] (advisory)", rules + "[1].verbs[0]"}},
		"it is removed":                {rules: harmless},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "rulings", c.want, offline.Validate(t, offline.Engine(t, offline.OnAWS(t), ""), workload.Request{
				Old:    Template(t, "spec.execution.rbac.rules: ["+wild+"]"),
				Object: Template(t, "spec.execution.rbac.rules: ["+c.rules+"]", "spec.version: 1.3.0"),
			}))
		})
	}
}

func TestAnOldContainerOrDependencyOnlyWarnsWhileItIsUnchanged(t *testing.T) {
	const (
		sidecar = "{name: log, image: busybox:1}"
		secret  = "{apiVersion: v1, kind: Secret, metadata: {name: s}}"
	)
	stored := []string{"$pod.containers[1]: " + sidecar, "spec.dependencies[1]: " + secret}
	for name, c := range map[string]struct {
		edits []string
		want  []string
	}{
		"both move down": {
			edits: []string{
				"$pod.containers[1]: {name: new, image: nvcr.io/nvidia/a:1}", "$pod.containers[2]: " + sidecar,
				"spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}", "spec.dependencies[2]: " + secret,
			},
			want: []string{"image.registry $pod.containers[2].image (advisory)", "preflight.scope spec.dependencies[2].kind (advisory)"},
		},
		"the container gets a command": {
			edits: []string{"$pod.containers[1].command: [sh]"},
			want:  []string{"image.registry $pod.containers[1].image", "preflight.scope spec.dependencies[1].kind (advisory)"},
		},
		"the dependency gets a type": {
			edits: []string{"spec.dependencies[1].type: kubernetes.io/service-account-token"},
			want:  []string{"image.registry $pod.containers[1].image (advisory)", "preflight.scope spec.dependencies[1].kind"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			req := workload.Request{Old: Workflow(t, stored...), Object: Workflow(t, slices.Concat(stored, c.edits)...)}
			Equal(t, "rulings", c.want, offline.Validate(t, offline.Engine(t, offline.OnAWS(t), offline.OnlyNVIDIA), req))
		})
	}
}

func TestAnOldFailureToResolveHidesNoNewImage(t *testing.T) {
	const failing = "spec.overrides: [{when: {platform: {equals: aws}}, jobTemplatePatch: [{op: remove, path: /spec/gone}]}]"
	req := workload.Request{Old: Workflow(t, failing), Object: Workflow(t, failing, "$pod.containers[1]: {name: log, image: busybox:1}")}
	Equal(t, "rulings", []string{"image.registry $pod.containers[1].image", "workflow.override spec.overrides[0].jobTemplatePatch[0] (advisory)"},
		offline.Validate(t, offline.Engine(t, offline.OnAWS(t), offline.OnlyNVIDIA), req))
}

func TestOldFaultsCannotPushANewOnePastTheCap(t *testing.T) {
	old := strings.Repeat(`{verbs: ["*"], resources: [configmaps]}, `, finding.MaxPerRule)
	verdict, err := offline.Engine(t, offline.OnAWS(t), "").Validate(t.Context(), workload.Request{
		Old:    Template(t, "spec.execution.rbac.rules: ["+old+"]"),
		Object: Template(t, "spec.execution.rbac.rules: ["+old+"{verbs: [escalate]}]"),
	})
	NoError(t, err)
	Equal(t, "denied", true, verdict.Denied())
}
