package untyped_test

import (
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestWhatIsHidden(t *testing.T) {
	long := strings.Repeat("k3y", 100)
	for name, c := range map[string]struct{ object, message, want string }{
		"a variable's value":              {"env: [{name: A, value: hunter2}]", "denied: hunter2 is short", "denied: ... is short"},
		"a short one only in quotes":      {"env: [{name: A, value: pod}]", `the pod has "pod"`, `the pod has "..."`},
		"a plain word only in quotes":     {"command: [torchrun]", `torchrun has "torchrun"`, `torchrun has "..."`},
		"a name that holds its value":     {`env: [{name: "HF_TOKEN=hf_x"}]`, `"HF_TOKEN=hf_x" is no name`, `"HF_TOKEN=..." is no name`},
		"no variable's name":              {"env: [{name: PET_NNODES}]", `"PET_NNODES" is reserved`, `"PET_NNODES" is reserved`},
		"no text that is also a name":     {"{name: team-7, args: [team-7]}", `no queue "team-7"`, `no queue "team-7"`},
		"a value that was cut short":      {"data: {a: " + long + "}", finding.Quote(long) + " is long", `"..." is long`},
		"a value with escapes":            {`data: {a: "line 1\nline \"2\""}`, finding.Quote("line 1\nline \"2\""), `"..."`},
		"a patch's value by its path":     {"{op: add, path: /trainer/args/-, value: hunter2}", "has hunter2", "has ..."},
		"no patch's value for an image":   {"{op: add, path: /trainer/image, value: 'busybox:1'}", `"busybox:1"`, `"busybox:1"`},
		"a URL's user wherever it stands": {"storageUri: s3://me:hunter2@bucket", "cannot read s3://me:hunter2@bucket", "cannot read s3://...@bucket"},
	} {
		Equal(t, name, c.want, untyped.SecretsIn(Object(t, c.object)).Hide(c.message))
	}
}
