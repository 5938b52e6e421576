// Package testkit builds the inputs of tests, and shortens their results.
package testkit

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// T is the part of testing.T that a property test's T has too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

// Short forms of long paths, which [Set], [Get] and [Places] use.
var aliases = []string{
	"$trainer", "spec.jobTemplate.spec.workload.trainJob.trainer",
	"$trainJob", "spec.jobTemplate.spec.workload.trainJob",
	"$job", "spec.jobTemplate.spec",
	"$pod", "spec.dependencies[0].spec.template.spec.replicatedJobs[0].template.spec.template.spec",
	"$jobs", "spec.dependencies[0].spec.template.spec.replicatedJobs",
}

func expand(path string) string {
	head, rest, _ := strings.Cut(strings.Replace(path, "[", ".[", 1), ".")
	for i := 0; i < len(aliases); i += 2 {
		if head == aliases[i] {
			return strings.TrimSuffix(strings.Replace(aliases[i+1]+"."+rest, ".[", "[", 1), ".")
		}
	}
	return path
}

func shorten(path string) string {
	for i := 0; i < len(aliases); i += 2 {
		if fieldpath.Within(path, aliases[i+1]) {
			return aliases[i] + path[len(aliases[i+1]):]
		}
	}
	return path
}

// Value decodes YAML as Kubernetes does.
func Value(t T, text string) (value any) {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(encoded, &value)
	}
	if err != nil {
		t.Fatalf("bad YAML in the test: %v\n%s", err, text)
	}
	return value
}

// Object decodes YAML, and then applies edits of the form "path: YAML".
func Object(t T, text string, edits ...string) map[string]any {
	t.Helper()
	object, _ := Value(t, text).(map[string]any)
	return Edit(t, object, edits...)
}

// Edit applies edits of the form "path: YAML" in place. The value ~ removes the field.
func Edit(t T, object map[string]any, edits ...string) map[string]any {
	t.Helper()
	for _, edit := range edits {
		path, value, _ := strings.Cut(edit, ": ")
		Set(object, path, Value(t, value))
	}
	return object
}

// Set writes a value at a path, or removes the field for nil. A map key with
// dots goes in brackets, and the index past the end of a list appends.
func Set(object map[string]any, path string, value any) {
	set(object, "."+expand(path), value)
}

func set(parent any, path string, value any) any {
	if path == "" {
		return value
	}
	end := strings.IndexAny(path[1:]+".", ".[") + 1
	key, rest := path[1:end], path[end:]
	if path[0] == '[' {
		key, rest, _ = strings.Cut(path[1:], "]")
		if i, err := strconv.Atoi(key); err == nil {
			items, _ := parent.([]any)
			if i == len(items) {
				items = append(items, nil)
			}
			items[i] = set(items[i], rest, value)
			return items
		}
	}
	fields, ok := parent.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	if fields[key] = set(fields[key], rest, value); fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

// Get returns the value at a path, or nil.
func Get(object any, path string) any {
	_, value := fieldpath.Follow(object, expand(path))
	return value
}

// Workflow returns a sound Workflow that brings its own runtime, with edits.
func Workflow(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata: {name: demo}
spec:
  orchestration: {}
  jobTemplate:
    spec:
      workload:
        trainJob:
          runtimeRef: {kind: TrainingRuntime, name: rt}
          trainer: {image: "nvcr.io/nvidia/pytorch:25.06", numNodes: 1}
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata: {name: rt}
    spec:
      mlPolicy: {torch: {}}
      template:
        spec:
          replicatedJobs:
          - name: node
            template:
              metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
              spec: {template: {spec: {containers: [{name: node}]}}}
`, edits...)
}

// Template returns a sound EngramTemplate, with edits.
func Template(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: catalog.bubustack.io/v1alpha1, kind: EngramTemplate, metadata: {name: sender},
  spec: {version: 1.2.0, image: "ghcr.io/acme/sender:1.2.0", supportedModes: [job]}}`, edits...)
}

// Engram returns an instance of [Template], with edits.
func Engram(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: bubustack.io/v1alpha1, kind: Engram, metadata: {name: nightly}, spec: {templateRef: {name: sender}}}`, edits...)
}

// Trainer wraps YAML for the trainer as an override's jobTemplate.
func Trainer(fields string) string {
	return "jobTemplate: {spec: {workload: {trainJob: {trainer: " + fields + "}}}}"
}

// Places returns "rule path" for each finding, sorted, with " (advisory)" where it only warns.
func Places(found []finding.Finding) []string {
	var places []string
	for _, f := range finding.Sorted(found) {
		place := string(f.Rule) + " " + shorten(f.Path)
		if f.Advisory {
			place += " (advisory)"
		}
		places = append(places, place)
	}
	return places
}

// Equal fails the test with a diff. Empty and nil lists and maps are equal.
func Equal(t T, what string, want, got any) {
	t.Helper()
	if reflect.DeepEqual(want, got) {
		return // cmp takes exponential time on deeply nested lists
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains fails the test unless text has every part.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

// NoError ends the test on an error.
func NoError(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Root returns a path in the checkout.
func Root(parts ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, parts...)...)
}

// HasUpstream reports whether other projects' data lies beside the checkout.
func HasUpstream() bool {
	_, err := os.Stat(Root("..", "shared", "upstream"))
	return err == nil
}

// Upstream returns the files of other projects' data that match a pattern. It
// skips the test, and says so, where that data is not beside the checkout.
func Upstream(t testing.TB, pattern string) []string {
	t.Helper()
	if !HasUpstream() {
		t.Skip("skipped: ../shared/upstream is not beside the checkout")
	}
	files, _ := filepath.Glob(Root("..", "shared", "upstream", pattern))
	if len(files) == 0 {
		t.Fatalf("no upstream file matches %s", pattern)
	}
	return files
}

// File returns a file's text.
func File(t T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	NoError(t, err)
	return string(data)
}

// Write writes a value as YAML, or a string as it is, to a new file and returns its name.
func Write(t testing.TB, value any) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "input.yaml")
	NoError(t, os.WriteFile(name, []byte(YAML(t, value)), 0o600))
	return name
}

// YAML encodes a value. A string is taken to be YAML already.
func YAML(t T, value any) string {
	t.Helper()
	if text, ok := value.(string); ok {
		return text
	}
	data, err := yaml.Marshal(value)
	NoError(t, err)
	return string(data)
}
