package flux

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/provider"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// Variables are those of a postBuild. One whose value is not known stays in the manifest as ${NAME}.
type Variables struct {
	known   map[string]string
	unknown sets.Set[string]
	// hasUnknownNames says that a source is not in the repository, and may define any other variable.
	hasUnknownNames bool
	isAlways        bool
}

// Variables takes a function that returns a ConfigMap or a Secret of the repository, or nil. It returns nil without a postBuild.
func (k Kustomization) Variables(find func(Reference) map[string]any) *Variables {
	if k.PostBuild == nil {
		return nil
	}
	v := &Variables{known: map[string]string{}, unknown: sets.New[string](), isAlways: k.PostBuild.Strategy == "Always"}
	for _, reference := range k.PostBuild.SubstituteFrom {
		source := find(reference)
		if source == nil {
			clear(v.known) // it may override them
			v.hasUnknownNames = true
		}
		for _, section := range []string{"data", "stringData"} {
			for name, value := range fieldpath.At[map[string]any](source, section) {
				text, isText := value.(string)
				v.set(name, text, isText && reference.Kind == "ConfigMap" && !IsEncrypted(text))
			}
		}
	}
	for name, text := range k.PostBuild.Substitute {
		v.set(name, text, true)
	}
	return v
}

// set also takes a value for unknown if it is an outer variable that is.
func (v *Variables) set(name, value string, isKnown bool) {
	delete(v.known, name)
	v.unknown.Delete(name)
	if isKnown && !strings.Contains(value, "${") {
		v.known[name] = value
	} else {
		v.unknown.Insert(name)
	}
}

// IsEncrypted reports a value that SOPS has replaced.
func IsEncrypted(text string) bool { return strings.HasPrefix(text, "ENC[AES256_GCM,") }

// OptsOut reports an object that says that it has no variables.
func OptsOut(object map[string]any) bool {
	says := func(section string) bool {
		return fieldpath.At[string](object, "metadata", section, KustomizationKind.Group+"/substitute") == kustomize.DisabledValue
	}
	return says("labels") || says("annotations")
}

// Substituted is an object as Flux applies it.
type Substituted struct {
	Object map[string]any
	// Unknown names the variables that are still in it.
	Unknown []string
	// Emptied are the variables that have no value and no default, by the path of their field.
	Emptied map[string]string
	// Unquoted has the paths of the texts that have become numbers or booleans.
	Unquoted []string
}

// ErrSubstitution leaves out the library's words, which may quote the manifest.
var ErrSubstitution = errors.New("has a ${...} that Flux cannot substitute, or that leaves no valid YAML, so its whole Kustomization fails; " +
	"write $${...} for a shell's own variable")

var (
	variableName = regexp.MustCompile(`\$\$|\$\{#?(\w+)`)
	bareVariable = regexp.MustCompile(`\$\$|\$\{(\w+)\}`)
)

// Substitute fills the variables into an object.
func (v *Variables) Substitute(object map[string]any) (Substituted, error) {
	result := Substituted{Object: object}
	text, _ := json.Marshal(object) // it was decoded
	isOff := v == nil || len(v.known)+len(v.unknown) == 0 && !v.hasUnknownNames && !v.isAlways
	if isOff || !slices.Contains(text, '$') {
		return result, nil
	}
	values := map[string]any{}
	for name, value := range v.known {
		values[name] = value
	}
	for _, match := range variableName.FindAllSubmatch(text, -1) {
		name := string(match[1])
		if _, isSet := values[name]; name != "" && !isSet && (v.hasUnknownNames || v.unknown.Has(name)) {
			values[name] = "${" + name + "}"
			result.Unknown = append(result.Unknown, name)
		}
	}
	substituted, err := substitute(object, values)
	if substituted == nil {
		return Substituted{Object: object}, err
	}
	result.Object, result.Emptied = substituted, map[string]string{}
	result.compare(object, substituted, nil, values)
	return result, nil
}

// substitute returns nil for an object that opts out.
func substitute(object, values map[string]any) (map[string]any, error) {
	resource, err := provider.NewDefaultDepProvider().GetResourceFactory().FromMap(object)
	if err != nil {
		return nil, ErrSubstitution
	}
	settings := unstructured.Unstructured{Object: map[string]any{}}
	untyped.Child(settings.Object, "spec", "postBuild")["substitute"] = values
	resource, err = kustomize.SubstituteVariables(context.Background(), nil, settings, resource, kustomize.SubstituteWithDryRun(true), kustomize.SubstituteWithAlways(true))
	if err != nil {
		return nil, ErrSubstitution
	}
	if resource == nil {
		return nil, nil
	}
	encoded, err := resource.MarshalJSON()
	if err != nil {
		return nil, ErrSubstitution
	}
	return untyped.Decode(encoded)
}

// compare notes what has become of the variables in a value.
func (s *Substituted) compare(before, after any, path *field.Path, values map[string]any) {
	switch before := before.(type) {
	case map[string]any:
		for key, child := range before {
			changed, _ := fieldpath.Child(after, key)
			s.compare(child, changed, path.Child(key), values)
		}
	case []any:
		for i, item := range before {
			changed, _ := fieldpath.Child(after, strconv.Itoa(i))
			s.compare(item, changed, path.Index(i), values)
		}
	case string:
		if _, isText := after.(string); !isText {
			s.Unquoted = append(s.Unquoted, path.String())
		}
		for _, match := range slices.Backward(bareVariable.FindAllStringSubmatch(before, -1)) {
			if name := match[1]; name != "" && values[name] == nil {
				s.Emptied[path.String()] = name
			}
		}
	}
}
