package reapply

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/gantry-admission/gantry/internal/policy"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

func TestReadingARecord(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		want    *Record
		wantErr string
	}{
		"a sound one": {
			text: `{"version":1,"mode":"inline","changed":["/a"],"spec":"x"}`,
			want: &Record{Version: 1, Mode: policy.Inline, Changed: []string{"/a"}, Spec: "x"},
		},
		"a newer format":             {text: `{"version":2,"mode":7}`, wantErr: "has format 2, from a newer Gantry than this one"},
		"no JSON":                    {text: "x", wantErr: "is damaged"},
		"changes in annotate mode":   {text: `{"version":1,"mode":"annotate","changed":["/a"],"spec":"x"}`, wantErr: "is damaged"},
		"a path that is no pointer":  {text: `{"version":1,"mode":"inline","changed":["a"],"spec":"x"}`, wantErr: "is damaged"},
		"a platform that is unknown": {text: `{"version":1,"mode":"inline","facts":{"platform":"moon"},"spec":"x"}`, wantErr: "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			workflow := Workflow(t)
			Set(workflow, recordPath, c.text)
			got, err := Read(workflow)
			Equal(t, "the record", c.want, got)
			Equal(t, "the error", cmp.Or(c.wantErr, "<nil>"), fmt.Sprint(err))
		})
	}
}

func TestFactsStayPinnedUntilTheirInputsChange(t *testing.T) {
	inputs := func(forced string, edits ...string) string {
		parsed, _ := resolve.Parse(Workflow(t, edits...), nil)
		return Inputs(parsed, forced)
	}
	record := &Record{Facts: &fleet.Facts{Platform: "aws"}, Inputs: inputs("")}
	for name, c := range map[string]struct {
		inputs string
		pinned bool
	}{
		"another field changes": {inputs: inputs("", "spec.orchestration.iterations: 2"), pinned: true},
		"the target changes":    {inputs: inputs("", "spec.orchestration.target.nodeNames: [a]")},
		"the topology changes":  {inputs: inputs("", "spec.orchestration.topology.topologyKey: rack")},
		"a platform is forced":  {inputs: inputs("gcp")},
	} {
		t.Run(name, func(t *testing.T) {
			_, pinned := record.Pinned(c.inputs)
			Equal(t, "pinned", c.pinned, pinned)
		})
	}
}
