package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/policy"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// These tests send what a real API server never would. test/e2e has the rest.

func serve(t T, platform string) map[string]*handler {
	nodes, err := cluster.Profile(platform, "h100")
	NoError(t, err)
	return handlers(adapters.NewEngine(cluster.NewOffline(nodes, &cluster.Files{}), nil, defaultPolicy), witnesses{}, DefaultTimeout, logr.Discard())
}

func post(handler http.Handler, body []byte) (*httptest.ResponseRecorder, *admissionv1.AdmissionResponse) {
	return postWithin(handler, "10s", body)
}

func postWithin(handler http.Handler, timeout string, body []byte) (*httptest.ResponseRecorder, *admissionv1.AdmissionResponse) {
	request := httptest.NewRequest(http.MethodPost, "/?timeout="+timeout, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	var answer admissionv1.AdmissionReview
	_ = json.Unmarshal(recorder.Body.Bytes(), &answer) // the caller sees a nil response
	return recorder, answer.Response
}

func reviewOf(object, old map[string]any) []byte {
	request := map[string]any{"uid": "1", "namespace": "team", "operation": "CREATE", "kind": map[string]any{"kind": object["kind"]}, "object": object}
	if old != nil {
		request["operation"], request["oldObject"] = "UPDATE", old
	}
	return encode(map[string]any{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

func encode(object map[string]any) []byte {
	encoded, _ := json.Marshal(object) // it was decoded from YAML
	return encoded
}

// mutate returns the object with the mutator's patch applied, and the patch.
func mutate(t *testing.T, platform string, object, old map[string]any) (map[string]any, string) {
	t.Helper()
	_, response := post(serve(t, platform)["/mutate-workflow"], reviewOf(object, old))
	if !response.Allowed {
		t.Fatalf("denied: %v", response.Result)
	}
	encoded := encode(object)
	if response.Patch != nil {
		patch, err := jsonpatch.DecodePatch(response.Patch)
		NoError(t, err)
		encoded, err = patch.Apply(encoded)
		NoError(t, err)
	}
	return Object(t, string(encoded)), string(response.Patch)
}

func adaptive(t T, edits ...string) map[string]any {
	w := Workflow(t, "$trainer.args: [a, z]", "spec.orchestration.topology.topologyKey: rack", `spec.overrides: [{when: {platform: {equals: aws}},
  jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/1, value: efa}], orchestration: {diagnose: {}},
  dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]}]`)
	crd.Workflow().Default(w)
	return Edit(t, w, edits...)
}

func TestThePatchTouchesOnlyWhatChanged(t *testing.T) {
	_, patch := mutate(t, "aws", adaptive(t, "spec.newer: {big: 9007199254740993, empty: {}}", "$trainer.newer: []", "metadata.annotations.a: b"), nil)
	var operations []struct{ Op, Path string }
	NoError(t, json.Unmarshal([]byte(patch), &operations))
	Equal(t, "operations", strings.Join(strings.Fields(`[{add /metadata/annotations/gantry.admission~1record}
		{add /metadata/annotations/nvcrectl.nvidia.com~1applied-overrides} {add /metadata/annotations/nvcrectl.nvidia.com~1detected-gpu-architecture}
		{add /metadata/annotations/nvcrectl.nvidia.com~1detected-platform} {add /spec/dependencies/1}
		{add /spec/jobTemplate/spec/workload/trainJob/trainer/args/1} {add /spec/orchestration/diagnose} {remove /spec/overrides}]`), " "), fmt.Sprint(operations))
}

func TestMutatingOurOwnOutputGivesAnEmptyPatch(t *testing.T) {
	for _, mode := range []string{"inline", "annotate"} {
		manifest := adaptive(t, "metadata.annotations[gantry.admission/resolve]: "+mode)
		created, _ := mutate(t, "aws", manifest, nil)
		updated, _ := mutate(t, "aws", Edit(t, manifest, "spec.orchestration.iterations: 2"), created)
		_, afterCreate := mutate(t, "aws", created, nil)
		_, afterUpdate := mutate(t, "aws", updated, created)
		Equal(t, mode, "", afterCreate+afterUpdate)
	}
}

var writeFixture = flag.Bool("write-fixture", false, "store a record of a new format; a released one never changes")

// TestAStoredRecordOfFormat1 holds every later release to what the first one stored.
func TestAStoredRecordOfFormat1(t *testing.T) {
	const fixture = "testdata/record-format-1.yaml"
	if _, err := os.Stat(fixture); *writeFixture && err != nil {
		created, _ := mutate(t, "aws", adaptive(t), nil)
		NoError(t, os.WriteFile(fixture, []byte(YAML(t, created)), 0o644))
	}
	stored := Object(t, File(t, fixture))

	// Client-side apply sends the manifest on top of the stored object, here after the nodes have changed.
	manifest, _ := json.Marshal(adaptive(t))
	hybrid := runtime.DeepCopyJSON(stored)
	Set(hybrid, "metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]", string(manifest))
	Set(hybrid, "spec.overrides", Get(adaptive(t), "spec.overrides"))
	result, _ := mutate(t, "gcp", hybrid, stored)
	Equal(t, "the object", stored, Edit(t, result, "metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]: ~"))
}

func TestMalformedReviews(t *testing.T) {
	const start = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"`
	request := func(rest string) string { return start + `,"request":{"kind":{"kind":"Workflow"},` + rest + "}}" }
	for body, want := range map[string]string{
		"":                              "malformed",
		"{":                             "not the JSON",
		start + "}":                     "no request",
		start + `,"request":{}}`:        "request.kind.kind",
		strings.Repeat(" ", 8<<20):      "past the limit",
		request(`"operation":"CREATE"`): "request.object is not a JSON object",
		request(`"operation":"CREATE","object":[]`):                   "request.object is not a JSON object",
		request(`"operation":"CREATE","object":{"kind":"Pod"}`):       "request.object.kind is not Workflow",
		request(`"operation":"UPDATE","object":{"kind":"Workflow"}`):  "request.oldObject is not",
		request(`"operation":"CONNECT","object":{"kind":"Workflow"}`): "request.operation",
	} {
		_, response := post(serve(t, "aws")["/mutate-workflow"], []byte(body))
		Equal(t, want, []any{false, int32(400)}, []any{response.Allowed, response.Result.Code})
		Contains(t, response.Result.Message, want)
	}
}

func TestAWrongTypeAnywhereGetsAnAnswer(t *testing.T) {
	hooks := serve(t, "aws")
	workflow := adaptive(t, "spec.gangScheduler.schedulerName: kai", "spec.overrides[1]: {when: {expression: 'true'}, "+Trainer("{numNodes: 1}")+"}",
		"$pod.containers[0].resources.limits.cpu: 1", "metadata.annotations.a: b",
		"$trainJob.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {containers: [{name: node}]}}}}}]}}}}]")
	template := Template(t, "spec.secretSchema.a.expectedKeys: [a]", "spec.configSchema.properties.a.enum: [a]",
		"spec.execution: {probes: {liveness: {httpGet: {port: 1}}}, rbac: {rules: [{verbs: [get]}]}}")
	for _, c := range []struct {
		path   string
		object map[string]any
	}{
		{path: "/mutate-workflow", object: workflow}, {path: "/validate-workflow", object: workflow}, {path: "/validate-catalog", object: template},
		{path: "/validate-catalog", object: Engram(t, "spec.with.a: b", "spec.secrets.a: b")},
	} {
		stored := runtime.DeepCopyJSON(c.object)
		EveryField(c.object, func(replace func(any)) {
			for _, wrong := range []any{nil, "text", int64(7), []any{nil}, map[string]any{"a": true}} {
				replace(wrong)
				for _, old := range []map[string]any{nil, stored} {
					if recorder, response := post(hooks[c.path], reviewOf(c.object, old)); response == nil || !response.Allowed && response.Result.Code != 403 && response.Result.Code != 400 {
						t.Fatalf("%s answered %s for\n%s", c.path, recorder.Body, YAML(t, c.object))
					}
				}
			}
		})
	}
}

func TestADenialIsSortedCappedAndHasOneCauseEach(t *testing.T) {
	_, response := post(serve(t, "aws")["/validate-catalog"], reviewOf(Template(t, "spec.image: a", "spec.supportedModes: ["+strings.Repeat(`"is immutable\n", `, 30)+"]"), nil))
	lines := strings.Split(response.Result.Message, "\n  ")
	Equal(t, "the status", []any{int32(403), 20, "30 findings:", "and 10 more"}, []any{response.Result.Code, len(response.Result.Details.Causes), lines[0], lines[21]})
	Contains(t, lines[11], `spec.supportedModes[10]: "cannot change\n" is not a mode`)
	Equal(t, "audit annotations", map[string]string{"deny": "catalog.modes", "warn": "image.mutable-tag"}, response.AuditAnnotations)
}

type unreachable struct{ cluster.View }

func (unreachable) WorkflowSchema(context.Context) (*crd.Schema, error) {
	return nil, errors.New("no route")
}

func TestNotBeingAbleToDecideFailsTheCallSoThatTheFailurePolicyDecides(t *testing.T) {
	for want, c := range map[string]cluster.View{"no route": unreachable{}, "an internal error": nil} {
		recorder, _ := post(handlers(adapters.NewEngine(c, nil, defaultPolicy), witnesses{}, DefaultTimeout, logr.Discard())["/mutate-workflow"], reviewOf(Workflow(t), nil))
		Equal(t, "HTTP status", http.StatusServiceUnavailable, recorder.Code)
		Contains(t, recorder.Body.String(), "Gantry could not check this request: "+want)
	}
}

func TestBudget(t *testing.T) {
	for parameter, want := range map[string]int64{"10s": 8750, "": 8750, "soon": 8750, "2s": 1000, "1ns": 500, "1h": 28750} {
		Equal(t, parameter, want, budget(timeoutOf(httptest.NewRequest(http.MethodPost, "/?timeout="+parameter, nil))).Milliseconds())
	}
}

func defaultPolicy() *policy.Policy { return policy.Default(adapters.Rules()) }
