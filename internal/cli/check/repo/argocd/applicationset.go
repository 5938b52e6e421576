package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// maxApplications bounds those of one generator.
const maxApplications = 1000

var errTooMany = fmt.Errorf("it makes more than the limit of %d Applications", maxApplications)

// applicationSet is what is read of a spec. A generator stays untyped until the parameters of an outer one are filled into it.
type applicationSet struct {
	Generators    []map[string]any `json:"generators"`
	Template      map[string]any   `json:"template"`
	TemplatePatch string           `json:"templatePatch"`
}

type generator struct {
	List *struct {
		Elements     []map[string]any `json:"elements"`
		ElementsYAML string           `json:"elementsYaml"`
	} `json:"list"`
	Git      *gitGenerator         `json:"git"`
	Matrix   *combination          `json:"matrix"`
	Merge    *combination          `json:"merge"`
	Selector *metav1.LabelSelector `json:"selector"`
}

type combination struct {
	Generators []map[string]any `json:"generators"`
	MergeKeys  []string         `json:"mergeKeys"`
}

// generation is the work on one ApplicationSet.
type generation struct {
	templating
	// root returns the folder of a repository, or "" for one that is not here.
	root func(url string) string
}

// Generate returns the Applications of an ApplicationSet's spec. With an error it still returns those of its other generators.
func Generate(spec map[string]any, root func(url string) string) (applications []map[string]any, _ error) {
	var set applicationSet
	g := generation{root: root}
	if err := errors.Join(untyped.Convert(spec, &set), untyped.Convert(spec, &g.templating)); err != nil {
		return nil, err
	}
	var firstErr error
	for _, written := range set.Generators {
		made, err := g.applications(set, written)
		applications = append(applications, made...)
		if firstErr == nil {
			firstErr = err
		}
	}
	return applications, firstErr
}

func (g generation) applications(set applicationSet, written map[string]any) (applications []map[string]any, _ error) {
	all, err := g.parameters(written)
	if err != nil {
		return nil, err
	}
	template := set.Template
	for name := range written {
		template = Merged(template, fieldpath.At[map[string]any](written, name, "template"))
	}
	for _, one := range all {
		application, err := g.fillObject(template, one)
		if err != nil {
			return nil, err
		}
		patch, err := g.fillText(set.TemplatePatch, one)
		var changes map[string]any
		if err != nil || yaml.Unmarshal([]byte(patch), &changes) != nil {
			return nil, errTemplate
		}
		kind := map[string]any{"apiVersion": ApplicationKind.Group + "/v1alpha1", "kind": ApplicationKind.Kind}
		applications = append(applications, Merged(Merged(application, changes), kind))
	}
	return applications, nil
}

// Merged returns an object with a JSON merge patch applied.
func Merged(object, patch map[string]any) map[string]any {
	if len(patch) == 0 {
		return object
	}
	if object == nil {
		return patch
	}
	encoded, _ := json.Marshal(object) // both were decoded, and are objects
	encodedPatch, _ := json.Marshal(patch)
	encoded, _ = jsonpatch.MergePatch(encoded, encodedPatch)
	result, _ := untyped.Decode(encoded)
	return result
}

func (g generation) parameters(written map[string]any) (all []parameters, err error) {
	var typed generator
	if err := untyped.Convert(written, &typed); err != nil {
		return nil, err
	}
	switch {
	case typed.List != nil:
		all, err = listed(typed.List.Elements, typed.List.ElementsYAML)
	case typed.Git != nil:
		all, err = g.ofGit(*typed.Git)
	case typed.Matrix != nil:
		all, err = g.ofMatrix(*typed.Matrix)
	case typed.Merge != nil:
		all, err = g.ofMerge(*typed.Merge)
	default:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(written)), func(name string) bool { return name == "selector" })
		err = fmt.Errorf("its generator %q needs more than the repository", append(names, "")[0])
	}
	if len(all) > maxApplications {
		return nil, errTooMany
	}
	if err != nil || typed.Selector == nil {
		return all, err
	}
	selector, err := metav1.LabelSelectorAsSelector(typed.Selector)
	if err != nil {
		return nil, errors.New("a generator's selector is malformed")
	}
	return slices.DeleteFunc(all, func(one parameters) bool { return !selector.Matches(labels.Set(one.flat())) }), nil
}

func listed(elements []map[string]any, asText string) (all []parameters, _ error) {
	var more []map[string]any
	if yaml.Unmarshal([]byte(asText), &more) != nil {
		return nil, errors.New("its elementsYaml is not a list of maps")
	}
	for _, element := range slices.Concat(elements, more) {
		all = append(all, element)
	}
	return all, nil
}

// ofMatrix fills each result of the first generator into the second.
func (g generation) ofMatrix(matrix combination) (all []parameters, _ error) {
	if len(matrix.Generators) != 2 {
		return nil, errors.New("a matrix needs two generators")
	}
	firsts, err := g.parameters(matrix.Generators[0])
	if err != nil {
		return nil, err
	}
	for _, first := range firsts {
		second, err := g.fillObject(matrix.Generators[1], first)
		if err != nil {
			return nil, err
		}
		seconds, err := g.parameters(second)
		if err != nil {
			return nil, err
		}
		for _, one := range seconds {
			all = append(all, Merged(one, first))
		}
		if len(all) > maxApplications {
			return nil, errTooMany
		}
	}
	return all, nil
}

// ofMerge lets each later generator override those results of the first that have the same keys.
func (g generation) ofMerge(merge combination) (all []parameters, _ error) {
	hasSameKeys := func(a, b map[string]string) bool {
		return !slices.ContainsFunc(merge.MergeKeys, func(key string) bool { return a[key] != b[key] })
	}
	for i, written := range merge.Generators {
		results, err := g.parameters(written)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			all = results
			continue
		}
		for _, override := range results {
			keys := override.flat()
			if j := slices.IndexFunc(all, func(base parameters) bool { return hasSameKeys(base.flat(), keys) }); j >= 0 {
				all[j] = Merged(all[j], override)
			}
		}
	}
	return all, nil
}
