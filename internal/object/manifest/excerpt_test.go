package manifest

import (
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestExcerpt(t *testing.T) {
	for name, c := range map[string]struct{ text, path, want string }{
		"a field shows its own value": {
			text: "spec:\n  platform: gcp\n", path: "spec.platform", want: "  platform: gcp"},
		"a comment is left out": {
			text: "image: a:1 # login with hunter2\n", path: "image", want: "image: a:1"},
		"a neighbour is hidden unless it is harmless": {
			text: "spec: {version: x, pin: 1234, with: {name: hunter2}}", path: "spec.version", want: "spec: {version: x, pin: ..., with: {name: ...}}"},
		"a variable shows its name": {
			text: "env:\n- {name: PET_NNODES, value: hunter2}\n", path: "env[0]", want: "- {name: PET_NNODES, value: ...}"},
		"a variable in a block shows its name": {
			text: "env:\n- name: PET_NNODES\n  value: hunter2\n", path: "env[0]", want: "- name: PET_NNODES"},
		"a misspelt key of a variable hides its value": {
			text: "env:\n- name: A\n  vaule: hunter2\n", path: "env[0].vaule", want: "  vaule: ..."},
		"a line with nothing to show has no excerpt": {
			text: "args:\n- --pw=hunter2\n", path: "args[0]", want: ""},
		"a user in a URL is hidden": {
			text: "image: https://me:hunter2@host/a\n", path: "image", want: "image: ..."},
		"a value that lacks its space is hidden": {
			text: "spec: {version: x, token:hunter2}", path: "spec.version", want: "spec: {version: x, ...}"},
		"the end of a value from the line before is hidden": {
			text: "{a: \"one\n  hunter2\", name: b}", path: "name", want: "... name: b}"},
		"a lone carriage return ends a line": {
			text: "name: b\rwith: hunter2\nkind: c\n", path: "with", want: "with: ..."},
		"a long line starts at the field": {
			text: `{"a": "` + strings.Repeat("é", 500) + `", "name": "b"}`, path: "name", want: `... "name": "b"}`},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := Read("f", strings.NewReader(c.text))
			NoError(t, err)
			Equal(t, "the excerpt", c.want, documents[0].Locate(c.path).Excerpt(true))
		})
	}
}

func TestAnExcerptIsShortHoweverLongItsLine(t *testing.T) {
	documents, err := Read("f", strings.NewReader("{in: ["+strings.Repeat("a, ", 10_000)+"]}"))
	NoError(t, err)
	Equal(t, "it is short", true, len(documents[0].Locate("in[5000]").Excerpt(true)) < 2*maxExcerpt)
}
