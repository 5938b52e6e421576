package repo

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// Flux and Argo CD write an app's patches, images and namespace into the kustomization that they build.

// appSettings is where an app has those.
type appSettings struct {
	app  Object
	path string
}

// loadForApp returns the kustomization of a folder as an app has changed it. The folder need not have one of its own.
func (r *reader) loadForApp(folder string, spec types.Kustomization, settings appSettings) *kustomization {
	k := &kustomization{name: settings.app.File, folder: folder, document: settings.app.written, spec: spec, settings: &settings}
	if name := kustomizationIn(folder); name != "" {
		own := r.loadKustomization(name)
		k.name, k.document = own.name, own.document
	}
	r.claim(folder)
	r.loadParts(k)
	return k
}

func (s appSettings) list(key string) []any {
	_, value := fieldpath.Follow(s.app.Value, s.path+"."+key)
	items, _ := value.([]any)
	return items
}

// readPatch returns the documents of one of the app's patches, with their lines if it is written as it is applied.
func (s appSettings) readPatch(text string) ([]manifest.Document, error) {
	for i := range s.list("patches") {
		path := fmt.Sprintf("%s.patches[%d].patch", s.path, i)
		if _, written := fieldpath.Follow(s.app.written.Value, path); written == text {
			return s.app.written.Embedded(path)
		}
	}
	documents, err := manifest.Read(s.app.File, strings.NewReader(text))
	for i, d := range documents {
		documents[i] = manifest.Document{File: d.File, Value: d.Value}
	}
	return documents, err
}

// locate finds the setting that has made an image or a namespace.
func (s appSettings) locate(steps []string, value any) (_ manifest.Position, isFound bool) {
	text, _ := value.(string)
	for i, image := range s.list("images") {
		if slices.Contains(steps, "image") && slices.ContainsFunc(newParts(image), func(part string) bool { return part != "" && strings.Contains(text, part) }) {
			return s.app.Locate(fmt.Sprintf("%s.images[%d]", s.path, i)), true
		}
	}
	for _, key := range []string{"targetNamespace", "namespace"} {
		if _, written := fieldpath.Follow(s.app.Value, s.path+"."+key); written == text && slices.Equal(steps, []string{"metadata", "namespace"}) {
			return s.app.Locate(s.path + "." + key), true
		}
	}
	return manifest.Position{}, false
}

// newParts returns what an entry of images puts into one. Argo CD writes an entry as a text, and Flux as a map.
func newParts(image any) []string {
	if text, isText := image.(string); isText {
		return []string{text[strings.Index(text, "=")+1:]}
	}
	fields, _ := image.(map[string]any)
	return []string{fieldpath.At[string](fields, "newName"), fieldpath.At[string](fields, "newTag"), fieldpath.At[string](fields, "digest")}
}
