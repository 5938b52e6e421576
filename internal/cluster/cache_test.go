package cluster

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestAValueIsDerivedOncePerVersion(t *testing.T) {
	m, computed := newMemo(1), 0
	for _, step := range []struct {
		name, version string
		err           error
		want          int
	}{
		{name: "at first", version: "1", want: 1},
		{name: "the same version", version: "1", want: 1},
		{name: "a new version that fails", version: "2", err: errors.New("no route"), want: 2},
		{name: "after the failure", version: "2", want: 3},
		{name: "without a version", want: 4},
		{name: "and again", want: 5},
	} {
		got, _ := derive(m, "key", step.version, func() (int, error) {
			computed++
			return computed, step.err
		})
		Equal(t, step.name, step.want, got)
	}
}

func TestOnlyWhatIsKeptOfANodeCountsAsAChange(t *testing.T) {
	kept := func(edits ...string) any {
		var node corev1.Node
		NoError(t, yaml.Unmarshal([]byte(YAML(t, Object(t, "metadata: {name: a, uid: u, resourceVersion: '1'}", edits...))), &node))
		stripped, err := keepOnlyWhatIsRead(&node)
		NoError(t, err)
		return stripped
	}
	for edit, want := range map[string]uint64{
		`status.conditions: [{type: Ready, status: "True"}]`:  0,
		"status.conditions: [{type: Ready, status: Unknown}]": 1,
		"metadata.annotations.a: b":                           0,
		"metadata.labels.a: b":                                1,
		"spec.unschedulable: true":                            1,
		"status.allocatable[nvidia.com/gpu]: 8":               1,
	} {
		var w watch
		w.OnUpdate(kept(), kept(edit, "metadata.resourceVersion: '2'"))
		Equal(t, edit, want, w.changes.Load())
	}
}

func TestWhatAWatchKeepsOfAJudgedObject(t *testing.T) {
	type kept struct {
		Template string
		Text     string
	}
	for name, c := range map[string]struct {
		edits []string
		want  kept
	}{
		"no finalizers, and no copy of kubectl's": {
			edits: []string{"metadata.finalizers: [a]", "metadata.annotations[" + corev1.LastAppliedConfigAnnotation + "]: a"},
			want: kept{Template: "sender", Text: `{"apiVersion":"bubustack.io/v1alpha1","kind":"Engram",` +
				`"metadata":{"name":"nightly","uid":"","resourceVersion":"","generation":0},"spec":{"templateRef":{"name":"sender"}}}`},
		},
		"only the template of a large one": {
			edits: []string{"spec.templateRef.name: ' sender '", "spec.with.a: " + strings.Repeat("a", maxKeptBytes)},
			want:  kept{Template: "sender"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var stored Stored
			encoded, err := json.Marshal(Engram(t, c.edits...))
			NoError(t, errors.Join(err, stored.UnmarshalJSON(encoded)))
			compact := stored.compact()
			Equal(t, "what is kept", c.want, kept{Template: compact.Template, Text: string(compact.text)})
		})
	}
}
