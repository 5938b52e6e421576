package check

// Some values of a manifest are not known here: a variable that a script or a sync fills in from elsewhere, a value that SOPS
// has encrypted, or one that a chart is not given. Nothing is said of what depends on those.
// In a file that no app applies, a variable with a default takes it.

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	// variable has the name, and what follows it if that is the sign of a default.
	variable = regexp.MustCompile(`\$\$|\$\{#?(\w+)(:?[=-])?`)
	// bareVariable is the form that only envsubst fills in.
	bareVariable = regexp.MustCompile(`\$([A-Z_][A-Z0-9_]*)`)
	// sedMarker is an image such as IMAGE_URL, which a script replaces. No registry allows such a name.
	sedMarker = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)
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
	// causes name what is unknown.
	causes sets.Set[string]
	// openTexts are the values that are still unknown, other than scripts.
	openTexts sets.Set[string]
	// unset has the paths at which a chart may lack a value.
	unset []string
	// hasOpenNamespace says that the object's namespace is a stand-in for one that is unknown.
	hasOpenNamespace bool
}

func fillIn(written repo.Object) filledIn {
	f := filledIn{object: withNamespace(written)}
	kind, isJudged := adapters.Find(schema.FromAPIVersionAndKind(written.APIVersion(), written.Kind()))
	filler := filler{filledIn: &f, isSynced: written.Sync != nil, unknown: written.UnknownVariables}
	filler.hasTemplates = !filler.isSynced && (kind.ValidatePath == adapters.RunPath || kind.Templated != nil)
	filler.isOff = !filler.isSynced && flux.OptsOut(f.object)
	isEncrypted := fieldpath.At[any](f.object, "sops", "mac") != nil
	if !isEncrypted && !filler.finds(f.object) && (!isJudged || written.Unset == nil) {
		return f
	}
	f.open, f.above, f.retyped, f.causes, f.openTexts = sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string]()
	f.object = filler.fill(f.object, nil, position{}).(map[string]any)
	if isEncrypted {
		delete(f.object, "sops") // as decrypting does
	}
	f.unset = written.Unset
	return f
}

// withNamespace returns an object with the namespace that its sync gives it.
func withNamespace(written repo.Object) map[string]any {
	object := written.Object()
	metadata, isSound := object["metadata"].(map[string]any)
	if written.Sync == nil || !isSound || written.Namespace() == "" || metadata["namespace"] == written.Namespace() {
		return object
	}
	object, metadata = maps.Clone(object), maps.Clone(metadata)
	object["metadata"], metadata["namespace"] = metadata, written.Namespace()
	return object
}

type filler struct {
	*filledIn
	// isSynced says that an app applies the object as it stands, but for the variables that are unknown.
	isSynced bool
	unknown  []string
	// hasTemplates is for the kinds that scripts fill in with $NAME, or with {{ }}, which in an instance is bobrapet's own.
	hasTemplates bool
	isOff        bool
}

type position struct{ inText, inScript bool }

func (f filler) isOpen(text string) bool {
	switch {
	case flux.IsEncrypted(text):
		return true
	case f.isOff:
		return false
	case f.isSynced:
		return f.unknown != nil && strings.Contains(text, "${")
	}
	return strings.Contains(text, "${") || f.hasTemplates && (strings.Contains(text, "{{") || bareVariable.MatchString(text))
}

func (f filler) isMarker(key string, value any) bool {
	text, _ := value.(string)
	return f.hasTemplates && key == "image" && sedMarker.MatchString(text)
}

func (f filler) finds(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if f.isMarker(key, child) || f.finds(child) {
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
			if f.isMarker(key, child) {
				child = "${" + child.(string) + "}"
			}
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
	filled, causes := f.withDefaults(text)
	isOpen := causes != nil || f.hasTemplates && strings.Contains(text, "{{")
	if !at.inScript {
		f.causes.Insert(causes...)
	}
	if path == "metadata.namespace" {
		f.hasOpenNamespace = isOpen
	}
	switch {
	case isOpen && (path == "metadata.name" || path == "metadata.namespace"):
		return placeholder.ReplaceAllString(filled, "x") // so that all that is named after it can be judged
	case isOpen:
		f.noteOpen(filled, path, at)
		return filled
	}
	value := asScalar(filled)
	if _, isText := value.(string); isText {
		return value
	}
	if _, isList := value.([]any); at.inText && (!isList || !strings.HasSuffix(path, "args") && !strings.HasSuffix(path, "command") && !strings.HasSuffix(path, "env")) {
		return filled
	}
	f.retyped.Insert(path)
	return value
}

// withDefaults fills in a text as Flux's envsubst does. A variable with no default stays, and is among the causes that it returns.
func (f filler) withDefaults(text string) (filled string, causes []string) {
	if flux.IsEncrypted(text) {
		return "${encrypted}", []string{"a value that SOPS has encrypted"}
	}
	open := sets.New[string]()
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		if name, hasDefault := match[1], match[2] != ""; name != "" && (f.isSynced || !hasDefault) {
			open.Insert(name)
			causes = append(causes, "the variable ${"+name+"}")
		}
	}
	if f.isSynced {
		return text, causes
	}
	filled, err := envsubst.Eval(text, func(name string) (string, bool) {
		if open.Has(name) {
			return "${" + name + "}", true
		}
		return "", true
	})
	if err != nil {
		return text, append(causes, "a variable of a shell")
	}
	return filled, causes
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

// asScalar reads a text as YAML does, since Flux fills in the text of a manifest. It changes only a number, a boolean, a quoted text, or a list in brackets.
func asScalar(text string) any {
	documents, _ := manifest.Read("", strings.NewReader(text))
	if len(documents) != 1 {
		return text
	}
	switch value := documents[0].Value.(type) {
	case int64, float64, bool:
		return value
	case []any:
		if strings.HasPrefix(text, "[") {
			return value
		}
	case string:
		if strings.ContainsAny(text[:1], `"'`) {
			return value
		}
	}
	return text
}

// notChecked names what depends on each variable.
func (f filledIn) notChecked() (what []string) {
	for _, cause := range sets.List(f.causes) {
		what = append(what, "what depends on "+cause)
	}
	return what
}

func (f filledIn) hasOpenValues() bool { return len(f.open)+len(f.retyped)+len(f.unset) > 0 }

func (f filledIn) openValues() engine.OpenValues {
	if !f.hasOpenValues() {
		return engine.OpenValues{}
	}
	what := append(f.notChecked(), "values that are still to be filled in")
	if f.unset != nil {
		what[0] = "what depends on a value that its chart is not given"
	}
	return engine.OpenValues{Texts: f.openTexts, Affect: f.dependsOnOpenValue, What: what[0]}
}

func (f filledIn) dependsOnOpenValue(found finding.Finding) bool {
	steps, _, missing := fieldpath.Reach(f.object, found.Path)
	path := pathOf(f.object, steps)
	switch {
	case found.Rule == finding.PreflightUnknownField, found.Rule == finding.RequestLimit:
		return false
	case slices.ContainsFunc(f.unset, func(unset string) bool { return unset == path || missing == "" && isNear(unset, path) }):
		return true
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

// isNear reports a field that lies at most two steps below another.
func isNear(field, above string) bool {
	return fieldpath.Within(field, above) && strings.Count(field[len(above):], ".") <= 2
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
