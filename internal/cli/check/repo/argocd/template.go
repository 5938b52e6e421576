package argocd

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// parameters are what a generator gives for one Application. Go templates see them nested, and the plain ones by dotted names.
type parameters map[string]any

// flat returns the texts by their dotted names.
func (p parameters) flat() map[string]string {
	texts := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				add(name+"."+key, child)
			}
		case []any:
			for i, item := range value {
				add(fmt.Sprint(name, ".", i), item)
			}
		default:
			texts[name] = fmt.Sprint(value)
		}
	}
	for name, value := range p {
		add(name, value)
	}
	return texts
}

// templating is how an ApplicationSet fills its parameters in.
type templating struct {
	IsGo    bool     `json:"goTemplate"`
	Options []string `json:"goTemplateOptions"`
}

// fill returns a copy of a value, with the parameters in each of its texts and keys.
func (t templating) fill(value any, with parameters) (_ any, err error) {
	switch value := value.(type) {
	case map[string]any:
		filled := make(map[string]any, len(value))
		for key, child := range value {
			filledKey, keyErr := t.fillText(key, with)
			filled[filledKey], err = t.fill(child, with)
			if keyErr != nil || err != nil {
				return nil, errTemplate
			}
		}
		return filled, nil
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i], err = t.fill(item, with)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	case string:
		return t.fillText(value, with)
	}
	return value, nil
}

func (t templating) fillObject(object map[string]any, with parameters) (map[string]any, error) {
	filled, err := t.fill(object, with)
	fields, _ := filled.(map[string]any)
	return fields, err
}

var (
	errTemplate = errors.New("its template cannot be filled in; `argocd appset generate` says why") // the library's error may quote a value
	plainName   = regexp.MustCompile(`\{\{(.*?)\}\}`)
)

func (t templating) fillText(text string, with parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !t.IsGo {
		texts := with.flat()
		return plainName.ReplaceAllStringFunc(text, func(written string) string {
			if value, isSet := texts[strings.TrimSpace(written[2:len(written)-2])]; isSet {
				return value
			}
			return written
		}), nil
	}
	parsed, err := template.New("").Funcs(functions).Option(t.Options...).Parse(text)
	var filled strings.Builder
	if err != nil || parsed.Execute(&filled, map[string]any(with)) != nil {
		return "", errTemplate
	}
	return filled.String(), nil
}

// functions are Sprig's, without those that read the machine or the network, and with Argo CD's own.
var functions = func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	maps.Copy(all, template.FuncMap{
		"normalize": normalize, "fromYaml": fieldpath.ParseYAML, "fromYamlArray": fieldpath.ParseYAML,
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return strings.TrimSuffix(string(text), "\n"), err
		},
	})
	return all
}()

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

// normalize makes a text fit for an object's name.
func normalize(text string) string {
	const maxName = 253
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), maxName)], "-.")
}
