package manifest

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

const clean = "kind: A\nspec:\n  name: größe\n  count: 9007199254740993\n  list: [1, 1.5]\n"

func values(t *testing.T, text string) (all []any) {
	documents, err := Read("f", strings.NewReader(text))
	NoError(t, err)
	for _, d := range Flatten(documents) {
		all = append(all, d.Value)
	}
	return all
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return encoded
	}
	const asJSON = "{\n\t\"kind\": \"A\",\n\t\"spec\": {\"name\": \"gr\\u00f6ße\", \"count\": 9007199254740993, \"list\": [1, 1.5]}\n}\n"
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte-order mark": "\ufeff" + clean,
		"UTF-16":            utf16(unicode.LittleEndian),
		"big-endian UTF-16": utf16(unicode.BigEndian),
		"empty documents":   "---\n# nothing\n---\n" + clean + "---\n...\n",
		"JSON":              asJSON,
		"a List":            `{"kind": "List", "items": [` + asJSON + "]}",
		"anchors":           "kind: List\nshared: &s {name: größe, count: 1}\nitems:\n- {kind: A, spec: {<<: *s, count: 9007199254740993, list: [1.0, 1.5]}}",
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "documents", []any{Value(t, clean)}, values(t, text))
		})
	}
	Equal(t, "a JSON stream", 2, len(values(t, asJSON+asJSON)))
}

func TestScalarsMeanWhatTheyDoToKubectl(t *testing.T) {
	const text = `[yes, Off, "no", 0755, 0x1F, 1e3, 1_000, 2026-01-02, ~, 1.10, "1.10", !!str 5, {on: a, 1: b}]`
	Equal(t, "values", []any{Value(t, "a: "+text)}, values(t, "a: "+text))
}

func TestFaultsNameTheCauseAndTheLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		"a: 1\n---\nb: 1\nb: 2\n":           `f:4: duplicate key "b", first set on line 3`,
		"a:\n  b: 1\n\tc: 2\n":              "f:3: is indented with a tab",
		"a: 1\nb: {{ .Values.b }}\n":        "f:2: has a {{ }} template that was not rendered",
		"a: 1\n{{- if .Values.b }}\nb: 1\n": "f:2: has a {{ }} template",
		"a: 1\nb: gr\xf6\xdfe\n":            "f:2: is not UTF-8",
		"```yaml\na: 1\n```\n":              "f:1: is a Markdown fence",
		"a: 1\nb:\u00a02\nc: 3\n":           "f:2: has a non-breaking space",
		"{\n  // why\n  \"a\": 1\n}\n":      "f:2: is a // comment",
		"a: &x 1\n---\nb: 1\nc: *x\n":       "f:4: has an alias with no anchor before it in the same document",
		"a: [1\n":                           "is not valid YAML",
		"a: .inf\n":                         "f:1: .inf is not a number",
		bomb:                                "aliases expand past the limit",
		"a: &a [*a]\n":                      "an anchor contains itself",
	} {
		_, err := Read("f", strings.NewReader(text))
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestLocate(t *testing.T) {
	documents, err := Read("f", strings.NewReader("a: 1\n---\nspec:\n  items:\n  - x\n  - a.b/c: 1.10\n"))
	NoError(t, err)
	Equal(t, "a key with dots", "f:6:5", placeOf(documents[1].Locate("spec.items[1][a.b/c]")))
	Equal(t, "an absent field", "f:4:3", placeOf(documents[1].Locate("spec.items[7].name")))
}

func placeOf(p Position) string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func TestEmbeddedTextHasTheFilesPositions(t *testing.T) {
	documents, err := Read("f", strings.NewReader("a: 1\n---\npatches:\n- patch: |-\n    - op: add\n      path: /a\n"))
	NoError(t, err)
	embedded, err := documents[1].Embedded("patches[0].patch")
	NoError(t, err)
	Equal(t, "the place", "f:6:7", placeOf(embedded[0].LocateSteps("0", "path")))
	Equal(t, "the excerpt", "      path: /a", embedded[0].LocateSteps("0", "path").Excerpt(true))
}

func TestItemsOfATypedListHaveItsKind(t *testing.T) {
	got := values(t, "{apiVersion: a/v1, kind: AList, items: [{spec: 1}, {kind: B}]}")
	Equal(t, "items", []any{Value(t, "{apiVersion: a/v1, kind: A, spec: 1}"), Value(t, "{kind: B}")}, got)
}

func FuzzRead(f *testing.F) {
	f.Add(clean + "---\n{a: &x [1], b: *x, <<: {c: 1}}")
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := Read("f", strings.NewReader(text))
		Equal(t, "a fault leaves no documents", true, err == nil || documents == nil)
		for _, d := range Flatten(documents) {
			d.Locate("spec.list[0]").Excerpt(true)
		}
	})
}
