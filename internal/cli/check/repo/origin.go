package repo

// kustomize does not say where a field came from. It is found by its value: in the
// last patch that writes it, in the resource, or in a setting of a kustomization.

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// origin is what a built object was made of.
type origin struct {
	built, source manifest.Document
	top           *kustomization
	edits         func() []edit
}

// edit is a merge patch, or an operation of a JSON patch.
type edit struct {
	document manifest.Document
	// target leads to what it changes in the object, and written to the new value in its own document.
	target, written []string
}

// origins has the resources of a kustomization's parts.
type origins struct {
	top            *kustomization
	byName, byKind map[string][]resource
}

type resource struct {
	document manifest.Document
	listedIn *kustomization
}

func newOrigins(top *kustomization) origins {
	o := origins{top: top, byName: map[string][]resource{}, byKind: map[string][]resource{}}
	for _, k := range top.parts() {
		for _, f := range k.resources {
			for _, d := range f.documents {
				o.byName[nameOf(d)] = append(o.byName[nameOf(d)], resource{document: d, listedIn: k})
				o.byKind[d.Kind()] = append(o.byKind[d.Kind()], resource{document: d, listedIn: k})
			}
		}
	}
	return o
}

func (o origins) of(built manifest.Document) *origin {
	candidates := o.byName[nameOf(built)]
	if candidates == nil && IsJudged(built) {
		candidates = renamedFrom(o.byKind[built.Kind()], objectName(built))
	}
	var source resource
	if len(candidates) > 0 {
		source = slices.MaxFunc(candidates, func(a, b resource) int {
			return likeness(a.document.Value, built.Value) - likeness(b.document.Value, built.Value)
		})
	}
	found := &origin{built: built, source: source.document, top: o.top}
	found.edits = sync.OnceValue(func() []edit { return found.editsAfter(source.listedIn) })
	return found
}

// renamedFrom returns the resources with the longest name that is a part of the given one, or else all.
func renamedFrom(all []resource, name string) (found []resource) {
	longest := 0
	for _, r := range all {
		switch own := objectName(r.document); {
		case !strings.Contains(name, own) || len(own) < longest:
		case len(own) == longest:
			found = append(found, r)
		default:
			found, longest = []resource{r}, len(own)
		}
	}
	if found == nil {
		return all
	}
	return found
}

// likeness counts the fields that two values share.
func likeness(a, b any) (count int) {
	fields, isObject := a.(map[string]any)
	if !isObject && reflect.DeepEqual(a, b) {
		return 1
	}
	for key, value := range fields {
		other, _ := fieldpath.Child(b, key)
		count += likeness(value, other)
	}
	return count
}

// editsAfter returns those of the kustomizations that a resource passes through, and of their components, the last first.
func (o *origin) editsAfter(listedIn *kustomization) (edits []edit) {
	for _, k := range o.top.parts() {
		if k.spec.Kind != types.ComponentKind && !slices.Contains(k.parts(), listedIn) {
			continue
		}
		for _, p := range k.patches {
			for _, d := range p.documents {
				if p.isFor(d, o.source, o.built) {
					edits = append(edits, editsOf(d)...)
				}
			}
		}
	}
	slices.Reverse(edits)
	return edits
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func editsOf(patch manifest.Document) (edits []edit) {
	if patch.Object() != nil {
		return []edit{{document: patch}}
	}
	for _, operation := range manifest.Flatten([]manifest.Document{patch}) {
		if operation.Object()["op"] == "test" {
			continue
		}
		target := strings.Split(fieldpath.At[string](operation.Object(), "path"), "/")[1:]
		for i, step := range target {
			target[i] = pointerEscapes.Replace(step)
		}
		edits = append(edits, edit{document: operation, target: target, written: []string{"value"}})
	}
	return edits
}

func (o *origin) locate(path string) manifest.Position {
	steps, value, missing := fieldpath.Reach(o.built.Value, path)
	isName := path == "metadata.name" // a merge patch only repeats it
	for _, e := range o.edits() {
		if at, writes := e.writes(steps, value, missing); writes && (!isName || e.target != nil) {
			return at
		}
	}
	inSource, sourceValue := align(o.source.Value, o.built.Value, steps)
	if missing == "" && !reflect.DeepEqual(sourceValue, value) {
		if at, isFound := o.changeOf(steps, value); isFound {
			return at
		}
	}
	if o.source.File == "" {
		return o.top.document.LocateSteps()
	}
	return o.source.LocateSteps(inSource...)
}

// below returns the steps from an edit's target on, if they lead through it.
func (e edit) below(steps []string) (rest []string, isBelow bool) {
	if len(steps) < len(e.target) {
		return nil, false
	}
	return steps[len(e.target):], slices.EqualFunc(e.target, steps[:len(e.target)], sameStep)
}

// sameStep takes the end of a list for any index.
func sameStep(ofPointer, step string) bool { return ofPointer == step || ofPointer == "-" }

// writes reports whether the edit has the value that some steps lead to, or removes what is missing below it.
func (e edit) writes(steps []string, value any, missing string) (manifest.Position, bool) {
	if missing != "" && e.document.Object()["op"] == "remove" && len(e.target) == len(steps)+1 {
		return e.document.LocateSteps("path"), slices.Equal(e.target[:len(steps)], steps) && isFirstKey(e.target[len(steps)], missing)
	}
	rest, isBelow := e.below(steps)
	if !isBelow {
		return manifest.Position{}, false
	}
	at := slices.Concat(e.written, rest)
	written, exists := lookUp(e.document.Value, at)
	fields, _ := written.(map[string]any)
	for key, field := range fields {
		if field == nil && isFirstKey(key, missing) {
			return e.document.LocateSteps(append(at, key)...), true
		}
	}
	return e.document.LocateSteps(at...), exists && reflect.DeepEqual(written, value)
}

func isFirstKey(key, rest string) bool {
	return fieldpath.Within(rest, "."+key) || fieldpath.Within(rest, "["+key+"]")
}

// changeOf finds what changed a value that is written nowhere as it stands.
func (o *origin) changeOf(steps []string, value any) (_ manifest.Position, isFound bool) {
	if o.top.settings != nil {
		if at, isFound := o.top.settings.locate(steps, value); isFound {
			return at, true
		}
	}
	for _, k := range slices.Backward(o.top.parts()) {
		if setting := k.settingFor(steps, value); setting != nil {
			return k.document.LocateSteps(setting...), true
		}
	}
	for _, e := range o.edits() {
		rest, isBelow := e.below(steps)
		at := slices.Concat(e.written, rest)
		if _, exists := lookUp(e.document.Value, at); isBelow && exists {
			return e.document.LocateSteps(at...), true
		}
		if len(e.target) > len(steps) && slices.EqualFunc(e.target[:len(steps)], steps, sameStep) {
			return e.document.LocateSteps(e.written...), true
		}
	}
	for _, k := range slices.Backward(o.top.parts()) {
		if _, isText := value.(string); isText && k.spec.Replacements != nil {
			return k.document.LocateSteps("replacements"), true
		}
	}
	return manifest.Position{}, false
}

// settingFor returns the steps to the kustomization's own field that makes a value, or nil.
func (k *kustomization) settingFor(steps []string, value any) []string {
	text, _ := value.(string)
	for i, image := range k.spec.Images {
		for _, part := range [][2]string{{"digest", image.Digest}, {"newTag", image.NewTag}, {"newName", image.NewName}} {
			if slices.Contains(steps, "image") && part[1] != "" && strings.Contains(text, part[1]) {
				return []string{"images", strconv.Itoa(i), part[0]}
			}
		}
	}
	if len(steps) < 2 || steps[0] != "metadata" {
		return nil
	}
	settings := map[string][]string{
		"name": {"namePrefix", "nameSuffix"}, "namespace": {"namespace"},
		"labels": {"labels", "commonLabels"}, "annotations": {"commonAnnotations"},
	}
	for _, key := range settings[steps[1]] {
		if k.document.Object()[key] != nil {
			return append([]string{key}, steps[2:]...)
		}
	}
	return nil
}

func lookUp(value any, steps []string) (_ any, exists bool) {
	for _, step := range steps {
		value, exists = fieldpath.Child(value, step)
		if !exists {
			return nil, false
		}
	}
	return value, true
}

// align follows the built object's steps in its source, where a patch may have moved an item along its list.
func align(source, built any, steps []string) (inSource []string, value any) {
	for _, step := range steps {
		built, _ = fieldpath.Child(built, step)
		isSame := func(item any) bool {
			return reflect.DeepEqual(item, built) || untyped.NameOf(built) != "" && untyped.NameOf(item) == untyped.NameOf(built)
		}
		if atIndex, _ := fieldpath.Child(source, step); !isSame(atIndex) {
			items, _ := source.([]any)
			if i := slices.IndexFunc(items, isSame); i >= 0 {
				step = strconv.Itoa(i)
			}
		}
		inSource = append(inSource, step)
		source, _ = fieldpath.Child(source, step)
	}
	return inSource, source
}
