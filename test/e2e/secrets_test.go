package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/check"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const marker = "hf_Zq81x"

// secretShapes are the ways in which a secret gets written, nearly all of them wrong for any one place.
var secretShapes = []string{
	`"HF_TOKEN=@"`, `["HF_TOKEN=@"]`, `["@"]`, `[["--token", "@"]]`, `{HF_TOKEN: "@"}`, `{HF_TOKEN: ["@"]}`, `{"HF_TOKEN=@": null}`, `{"HF_TOKEN=@": a}`,
	`[{name: "HF_TOKEN=@"}]`, `[{name: "HF_TOKEN: @"}, {name: "HF_TOKEN: @"}]`, `[{HF_TOKEN: "@"}]`, `[{"HF_TOKEN:@": null}]`,
	`[{name: HF_TOKEN, value: ["@"]}]`, `[{name: HF_TOKEN, valueFrom: "@"}]`, `[{name: PET_NNODES, value: "@"}]`,
	`[{name: HF_TOKEN, value: "@", valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`,
}

func secretPlaces(t T) map[string]func(value string) map[string]any {
	inWorkflow := func(edit string) func(string) map[string]any {
		return func(value string) map[string]any { return Workflow(t, harness.On("aws"), fmt.Sprintf(edit, value)) }
	}
	const override = "spec.overrides: [{when: {platform: {equals: aws}}, "
	return map[string]func(string) map[string]any{
		"a dependency's env":         inWorkflow("$pod.containers[0].env: %s"),
		"a dependency's args":        inWorkflow("$pod.containers[0].args: %s"),
		"a dependency's annotations": inWorkflow("spec.dependencies[0].metadata.annotations: %s"),
		"the trainer's env":          inWorkflow("$trainer.env: %s"),
		"a ConfigMap":                inWorkflow("spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: %s}"),
		"a ConfigMap's binary data":  inWorkflow("spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, binaryData: %s}"),
		"a Secret":                   inWorkflow("spec.dependencies[1]: {apiVersion: v1, kind: Secret, metadata: {name: c}, stringData: %s}"),
		"an override":                inWorkflow(override + Trainer("{env: %s}") + "}]"),
		"a patch":                    inWorkflow(override + "jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/env, value: %s}]}]"),
		"a WorkloadRun":              func(value string) map[string]any { return WorkloadRun(t, onAWS, "spec.env: "+value) },
		"a TrainJob":                 func(value string) map[string]any { return TrainJob(t, "spec.trainer.env: "+value) },
		"an Engram": func(value string) map[string]any {
			return Engram(t, "spec.templateRef.name: closed", "spec.with: "+value)
		},
	}
}

// closedTemplate takes only a number.
func closedTemplate(t T) map[string]any {
	return Template(t, "metadata.name: closed", "spec.configSchema: {type: object, additionalProperties: false, properties: {HF_TOKEN: {type: integer}}}")
}

func TestNoSecretInAnyShapeReachesAMessage(t *testing.T) {
	admin := env.User(t)
	admin.Applies(closedTemplate(t)).OK()
	for place, write := range secretPlaces(t) {
		u := env.User(t)
		u.Creates(Runtime(t)).OK()
		var manifests []string
		for i, shape := range secretShapes {
			object := Edit(t, write(strings.ReplaceAll(shape, "@", marker)), fmt.Sprintf("metadata.name: n%d", i))
			manifests = append(manifests, YAML(t, object))
			// A refusal by the CRD, and its warning of an unknown field, are the API server's own.
			lacksMarker(t, "the answer for "+shape+" in "+place, fmt.Sprint(u.Creates(object).Findings()))
		}
		file := Write(t, strings.Join(append(manifests, YAML(t, closedTemplate(t)), YAML(t, Runtime(t))), "---\n"))
		for _, format := range check.Formats {
			stdout, stderr, _ := u.Gantry(nil, "check", "-o", format, file)
			Contains(t, stdout, "n0")
			lacksMarker(t, "check's "+format+" for "+place, stdout+stderr)
		}
		stdout, stderr, _ := u.Gantry(nil, "check", "--dry-run", file)
		lacksMarker(t, "check on the cluster for "+place, stdout+stderr)
		_, stderr, _ = u.Gantry(nil, "render", "--dry-run", file)
		lacksMarker(t, "render's messages for "+place, stderr)
	}
	events := admin.MustKubectl(nil, "get", "events", "--all-namespaces", "--field-selector", "source=gantry", "-o", "yaml")
	Contains(t, events, "env")
	lacksMarker(t, "the Events", events)
	lacksMarker(t, "the log", env.Log.String())
}

func TestAPolicyThatEchoesARuntimesValueGivesNothingAway(t *testing.T) {
	u := env.User(t)
	u.Creates(Runtime(t, "spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].env: [{name: HF_TOKEN, value: "+marker+"}]")).OK()
	refusePods(t, u, "expression: 'false', messageExpression: \"'no token such as ' + object.spec.containers[0].env[0].value\"")
	lacksMarker(t, "the answer", u.Tries(TrainJob(t)).Says("no token such as ...", "[preflight.admission]").String())
}

// refusePods puts an admission policy with one validation on the pods of a user's namespace, and waits until it holds.
func refusePods(t *testing.T, u *harness.User, validation string) {
	header := "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: " + u.Namespace + "}"
	policy := Object(t, "{"+header+", kind: ValidatingAdmissionPolicy, spec: {validations: [{"+validation+"}]}}",
		"spec.matchConstraints.resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]",
		"spec.matchConstraints.namespaceSelector.matchLabels[kubernetes.io/metadata.name]: "+u.Namespace)
	binding := Object(t, "{"+header+", kind: ValidatingAdmissionPolicyBinding, spec: {validationActions: [Deny], policyName: "+u.Namespace+"}}")
	for _, object := range []map[string]any{policy, binding} {
		u.Creates(object).OK()
		t.Cleanup(func() { u.Deletes(object).OK() })
	}
	probe := Object(t, "{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {hostNetwork: true, containers: [{name: a, image: a}]}}")
	harness.Eventually(t, "the policy holds", func() bool { return u.Tries(probe).Err != nil })
}

func lacksMarker(t T, what, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if strings.Contains(line, marker) {
			t.Errorf("%s has the secret: %s", what, line)
		}
	}
}
