package check

// Flux, envsubst or a script fill in ${NAME} before a manifest is applied. A variable
// with a default takes it, and nothing is said of what depends on any other.

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	// variable has the escape, the name and the default. The innermost of nested ones matches.
	variable = regexp.MustCompile(`(\$?)\$\{(\w+)(?::?[=-]([^{}]*))?[^{}]*\}`)
	// bareVariable is the form that only envsubst fills in.
	bareVariable = regexp.MustCompile(`\$([A-Z_][A-Z0-9_]*)`)
	// textKeys hold text, so a default that looks like a number stays text below them.
	textKeys = sets.New("metadata", "env", "command", "args", "nodeSelector", "matchLabels", "labels", "annotations", "data", "secrets", "version", "name")
	// scriptKeys often hold a shell's own variables, which no other field depends on.
	scriptKeys = sets.New("env", "command", "args", "data", "description", "annotations")
)

// filledIn is an object with the defaults of its variables.
type filledIn struct {
	object map[string]any
	// open has the paths of the values that are still unknown, and above those of all their parents.
	open, above sets.Set[string]
	// retyped has the paths of the defaults that have become numbers or booleans.
	retyped sets.Set[string]
	names   sets.Set[string]
	// openTexts are the values that are still unknown, other than scripts.
	openTexts sets.Set[string]
}

func fillIn(object map[string]any) filledIn {
	f := filledIn{object: object, open: sets.New[string](), above: sets.New[string](), retyped: sets.New[string](), names: sets.New[string]()}
	f.openTexts = sets.New[string]()
	annotations := fieldpath.At[map[string]any](object, "metadata", "annotations")
	if annotations["kustomize.toolkit.fluxcd.io/substitute"] == "disabled" {
		return f
	}
	kind, _ := adapters.Find((&unstructured.Unstructured{Object: object}).GroupVersionKind())
	filler := filler{filledIn: &f, hasTemplates: kind.ValidatePath == adapters.RunPath || kind.Templated != nil}
	if filler.finds(object) {
		f.object = filler.fill(object, nil, position{}).(map[string]any)
	}
	return f
}

type filler struct {
	*filledIn
	// hasTemplates is for the kinds that scripts fill in with $NAME, or with {{ }}, which in an instance is bobrapet's own.
	hasTemplates bool
}

type position struct{ inText, inScript bool }

func (f filler) isOpen(text string) bool {
	return strings.Contains(text, "${") || f.hasTemplates && (strings.Contains(text, "{{") || bareVariable.MatchString(text))
}

func (f filler) finds(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if f.finds(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, f.finds)
	case string:
		return f.isOpen(value)
	}
	return false
}

// fill returns a copy.
func (f filler) fill(value any, path *field.Path, at position) any {
	switch value := value.(type) {
	case map[string]any:
		filled := maps.Clone(value)
		for key, child := range value {
			filled[key] = f.fill(child, path.Child(key), position{inText: at.inText || textKeys.Has(key), inScript: at.inScript || scriptKeys.Has(key)})
		}
		return filled
	case []any:
		filled := slices.Clone(value)
		for i, item := range value {
			filled[i] = f.fill(item, path.Index(i), at)
		}
		return filled
	case string:
		if f.isOpen(value) {
			return f.fillText(value, path.String(), at)
		}
	}
	return value
}

func (f filler) fillText(text, path string, at position) any {
	if f.hasTemplates && !at.inScript {
		text = bareVariable.ReplaceAllString(text, "$${$1}")
	}
	isOpen := f.hasTemplates && strings.Contains(text, "{{")
	filled := variable.ReplaceAllStringFunc(text, func(written string) string {
		match := variable.FindStringSubmatchIndex(written)
		switch isEscaped, hasDefault := match[3] > match[2], match[6] >= 0; {
		case isEscaped:
			return written[1:]
		case hasDefault:
			return written[match[6]:match[7]]
		}
		isOpen = true
		if !at.inScript {
			f.names.Insert("${" + written[match[4]:match[5]] + "}")
		}
		return written
	})
	isNested := strings.Count(text, "${") > len(variable.FindAllStringIndex(text, -1))
	switch {
	case (isOpen || isNested) && (path == "metadata.name" || path == "metadata.namespace"):
		return placeholder.ReplaceAllString(filled, "x") // so that all that is named after it can be judged
	case isOpen || isNested:
		f.noteOpen(filled, path, at)
		return filled
	}
	value := asScalar(filled)
	if _, isText := value.(string); isText {
		return value
	}
	if at.inText {
		return filled
	}
	f.retyped.Insert(path)
	return value
}

func (f filler) noteOpen(text, path string, at position) {
	f.open.Insert(path)
	if at.inScript {
		return
	}
	f.openTexts.Insert(text)
	// An image is text whatever is filled in, so nothing around it depends on it.
	if !strings.HasSuffix(path, ".image") {
		f.above.Insert(fieldpath.Ancestry(path)...)
	}
}

var placeholder = regexp.MustCompile(`\$\{.*\}|\{\{.*\}\}`)

// asScalar reads a text as YAML does, since Flux fills in the text of a manifest. It changes only a number, a boolean or a quoted text.
func asScalar(text string) any {
	documents, _ := manifest.Read("", strings.NewReader(text))
	if len(documents) != 1 {
		return text
	}
	switch value := documents[0].Value.(type) {
	case int64, float64, bool:
		return value
	case string:
		if strings.ContainsAny(text[:1], `"'`) {
			return value
		}
	}
	return text
}

// notChecked names what depends on each variable.
func (f filledIn) notChecked() (what []string) {
	for _, name := range sets.List(f.names) {
		what = append(what, "what depends on the variable "+name)
	}
	return what
}

func (f filledIn) openValues() engine.OpenValues {
	if len(f.open) == 0 && len(f.retyped) == 0 {
		return engine.OpenValues{}
	}
	what := append(f.notChecked(), "values that are still to be filled in")
	return engine.OpenValues{Texts: f.openTexts, Affect: f.dependsOnOpenValue, What: what[0]}
}

func (f filledIn) dependsOnOpenValue(found finding.Finding) bool {
	steps, _, missing := fieldpath.Reach(f.object, found.Path)
	path := pathOf(f.object, steps)
	switch {
	case found.Rule == finding.PreflightUnknownField, found.Rule == finding.RequestLimit:
		return false
	case strings.HasPrefix(string(found.Rule), custom.Group+"."):
		return false // its expression has seen the open values as unknown
	case f.retyped.Has(path):
		return strings.Contains(found.Message(), "must be a string") // whoever fills it in may keep its quotes
	case f.open.Has(path):
		return true
	case len(f.openTexts) == 0:
		return false
	}
	// An open value may have the wrong type, which leaves other checks unfinished.
	return found.Rule == finding.PreflightUnverified || strings.Contains(found.Message(), "${") || missing == "" && f.above.Has(path)
}

// pathOf spells some steps as fill does.
func pathOf(value any, steps []string) string {
	var path strings.Builder
	for _, step := range steps {
		if _, isList := value.([]any); isList {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
		value, _ = fieldpath.Child(value, step)
	}
	return strings.TrimPrefix(path.String(), ".")
}
