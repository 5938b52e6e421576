package repo

// A kustomization is read here before kustomize sees it, so that kustomize is
// given nothing that would make it fetch, run a plugin, or stop at another project's file.

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// kustomization is one folder's, or a component.
type kustomization struct {
	name, folder string
	document     manifest.Document
	// spec is what kustomize is given.
	spec types.Kustomization

	// isPart says that another lists it, and isLoading that a cycle would lead back to it.
	isPart, isLoading bool
	bases, components []*kustomization
	resources         []*file
	patches           []patch

	// leftOut says which objects it is built without, and obstacle why it cannot be built at all.
	leftOut  []string
	obstacle string
	// faults are those of its patches for Gantry's kinds.
	faults []*manifest.Error
}

// remote matches what kustomize would fetch or clone, even if a local path has the same name.
var remote = regexp.MustCompile(`(?i)^(git::|github\.com[/:]|[a-z][a-z0-9+.-]*:/|https?:|[a-z][a-z0-9-]*@)`)

var fluxKustomization = regexp.MustCompile(`(?m)^apiVersion:\s*["']?kustomize\.toolkit\.fluxcd\.io/`)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) && isRegular(path) && !fluxKustomization.Match(head(path))
}

// kustomizationIn returns a folder's file, or "".
func kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); isKustomization(path) {
			return path
		}
	}
	return ""
}

func readKustomization(name string) (*kustomization, error) {
	k := &kustomization{name: name, folder: filepath.Dir(name)}
	documents, err := manifest.ReadFile(name, nil)
	if err != nil || len(documents) == 0 {
		return k, err
	}
	k.document = documents[0]
	encoded, _ := json.Marshal(k.document.Value) // it was decoded
	if yaml.Unmarshal(encoded, &k.spec) != nil {
		return k, k.document.Errorf("", "has a field of the wrong type")
	}
	k.spec.FixKustomization()
	return k, nil
}

// hasPatchFile reports whether a kustomization lists a file as a patch.
func hasPatchFile(name, path string) bool {
	k, _ := readKustomization(name)
	return slices.ContainsFunc(k.listedPatches(), func(p patch) bool { return p.path != "" && realPath(k.resolve(p.path)) == realPath(path) })
}

func (k *kustomization) resolve(entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	// A .. leads out of the folder that a link points to.
	if joined := filepath.Join(k.folder, entry); exists(joined) {
		return joined
	}
	return filepath.Join(realPath(k.folder), entry)
}

func (r *reader) loadKustomization(name string) *kustomization {
	key := realPath(filepath.Dir(name))
	if known := r.kustomizations[key]; known != nil {
		return known
	}
	k, err := readKustomization(name)
	r.kustomizations[key] = k
	if err != nil {
		fault := asFault(name, err)
		k.obstacle = fault.Place() + " " + fault.Message
		r.claimFolder(k)
		return k
	}

	k.isLoading = true
	k.spec.Resources = slices.DeleteFunc(k.spec.Resources, func(entry string) bool { return !r.loadResource(k, entry) })
	for _, entry := range k.spec.Components {
		r.loadComponent(k, entry)
	}
	k.isLoading = false
	r.loadPatches(k)
	r.loadGenerators(k)
	r.loadTransformers(k)
	return k
}

// claimFolder keeps the files of a kustomization that cannot be read from being judged as whole objects.
func (r *reader) claimFolder(k *kustomization) {
	for _, key := range slices.Sorted(maps.Keys(r.files)) {
		if isWithin(key, realPath(k.folder)) {
			r.files[key].isUsed = true
			k.resources = append(k.resources, r.files[key])
		}
	}
}

// loadResource reports whether kustomize can be given the entry.
func (r *reader) loadResource(k *kustomization, entry string) bool {
	path := k.resolve(entry)
	switch {
	case remote.MatchString(entry):
		k.leaveOut("the remote resource " + withoutCredentials(entry))
	case isRegular(path) && r.isExcluded(path) && !r.isExcluded(k.name):
		k.leaveOut(finding.Quote(entry) + ", which is excluded")
	case isRegular(path):
		f := r.use(path)
		k.resources = append(k.resources, f)
		if !f.isBroken() {
			return true
		}
		k.leaveOut(finding.Quote(entry) + ", which cannot be read")
	default:
		if base := r.loadPart(k, path); base != nil {
			k.bases = append(k.bases, base)
			return true
		}
		k.leaveOut(finding.Quote(entry) + ", which is neither a file nor a kustomization here")
	}
	return false
}

func (r *reader) loadComponent(k *kustomization, entry string) {
	var component *kustomization
	if !remote.MatchString(entry) {
		component = r.loadPart(k, k.resolve(entry))
	}
	if component == nil {
		k.obstacle = "the component " + withoutCredentials(entry) + " is not here"
		return
	}
	k.components = append(k.components, component)
}

// loadPart returns nil for a folder with no kustomization, or with one that leads back to k.
func (r *reader) loadPart(k *kustomization, folder string) *kustomization {
	name := kustomizationIn(folder)
	if name == "" {
		return nil
	}
	part := r.loadKustomization(name)
	if part.isLoading {
		k.obstacle = "it includes itself through " + part.folder
		return nil
	}
	part.isPart = true
	return part
}

// use reads a file that is not applied as it stands.
func (r *reader) use(path string) *file {
	f := r.file(path)
	f.read()
	f.isUsed = true
	return f
}

func (k *kustomization) leaveOut(what string) { k.leftOut = append(k.leftOut, what) }

var userOrQuery = regexp.MustCompile(`[^/]*@|\?.*`)

func withoutCredentials(address string) string {
	return finding.Quote(userOrQuery.ReplaceAllString(address, ""))
}

// parts returns it and all that it includes, each once, in the order in which they are applied.
func (k *kustomization) parts() (all []*kustomization) {
	seen := sets.New[*kustomization]()
	var visit func(*kustomization)
	visit = func(k *kustomization) {
		if seen.Has(k) {
			return
		}
		seen.Insert(k)
		for _, part := range slices.Concat(k.bases, k.components) {
			visit(part)
		}
		all = append(all, k)
	}
	visit(k)
	return all
}

// kustomizedNames returns the [nameOf] of each object that a kustomization has among its resources.
func (r *reader) kustomizedNames() sets.Set[string] {
	names := sets.New[string]()
	for _, k := range r.kustomizations {
		for _, f := range k.resources {
			for _, d := range f.documents {
				names.Insert(nameOf(d))
			}
		}
	}
	return names
}

func nameOf(d manifest.Document) string { return fmt.Sprint(d.Kind(), "/", objectName(d)) }

func objectName(d manifest.Document) string {
	return fieldpath.At[string](d.Object(), "metadata", "name")
}
