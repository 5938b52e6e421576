package repo

// A kustomization is read here before kustomize sees it, so that kustomize is
// given nothing that would make it fetch, run a plugin, or stop at another project's file.

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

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
	// settings is nil unless an app has added its own to that.
	settings *appSettings

	// isPart says that another lists it, and isLoading that a cycle would lead back to it.
	isPart, isLoading bool
	bases, components []*kustomization
	resources         []*file
	patches           []patch

	// leftOut names the objects that it is built without, and unapplied the changes to objects.
	leftOut, unapplied []string
	// needsRemote says that one of those is not in the repository, so that no flag or edit would bring it in.
	needsRemote bool
	// obstacle says why it cannot be built offline at all.
	obstacle string
	// faults are those for which kustomize refuses it, and which may hide objects of Gantry's kinds.
	faults []*manifest.Error
	// otherFaults are those for which it refuses it too. They count only where it has Gantry's kinds.
	otherFaults []*manifest.Error
	// toBeGenerated are for the files that a script makes. They count only where an app builds it.
	toBeGenerated []*manifest.Error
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

var unknownKey = regexp.MustCompile(`unknown field "(.*)"`)

// readKustomization fails where kustomize would.
func readKustomization(name string) (*kustomization, error) {
	k := &kustomization{name: name, folder: filepath.Dir(name)}
	data, err := manifest.ReadBytes(name)
	if err != nil {
		return k, err
	}
	text, err := manifest.DecodeText(name, data)
	if err != nil {
		return k, err
	}
	documents, readErr := manifest.Read(name, bytes.NewReader(text))
	k.document = manifest.Document{File: name}
	if len(documents) > 0 {
		k.document = documents[0]
	}
	if err := k.spec.Unmarshal(text); err != nil {
		return k, cmp.Or(readErr, k.explainRefusal(err))
	}
	k.spec.FixKustomization()
	if refusals := k.spec.EnforceFields(); refusals != nil {
		return k, k.document.Errorf("kind", "its %s", refusals[0])
	}
	return k, nil
}

func (k *kustomization) explainRefusal(err error) error {
	match := unknownKey.FindStringSubmatch(err.Error())
	if match == nil {
		return k.document.Errorf("", "has a field of the wrong type; `kustomize build %s` says which", k.folder)
	}
	var keys []string
	for field := range reflect.TypeFor[types.Kustomization]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	return k.document.Errorf(match[1], "%s is not a field that kustomize knows; %s", finding.Quote(match[1]), finding.Hint(match[1], keys, "remove it"))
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
		k.faults = append(k.faults, asFault(name, err))
		k.obstacle = "it cannot be read"
		r.claimFolder(k)
		return k
	}

	r.commentedOut.Insert(k.commentedOut()...)
	r.loadParts(k)
	return k
}

// loadParts reads all that a kustomization lists, and takes from its spec what kustomize cannot be given.
func (r *reader) loadParts(k *kustomization) {
	k.isLoading = true
	for i, entry := range k.spec.Resources {
		k.spec.Resources[i] = k.withTemplate(entry)
	}
	k.spec.Resources = slices.DeleteFunc(k.spec.Resources, func(entry string) bool { return !r.loadResource(k, entry) })
	k.spec.Components = slices.DeleteFunc(k.spec.Components, func(entry string) bool { return !r.loadComponent(k, entry) })
	k.isLoading = false
	r.loadPatches(k)
	r.loadGenerators(k)
	r.loadTransformers(k)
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
		k.leaveOutRemote("the remote resource " + withoutCredentials(entry))
	case !isFolder(path) && r.isExcluded(path) && !r.isExcluded(k.name):
		k.leaveOut(finding.Quote(entry) + ", which is excluded")
	case isRegular(path):
		f := r.use(path)
		k.resources = append(k.resources, f)
		if !f.isBroken() {
			return true
		}
		k.leaveOut(finding.Quote(entry) + ", which cannot be read")
		if f.faults == nil && f.isMalformed {
			k.otherFaults = append(k.otherFaults, f.otherFault)
		}
	case !exists(path) && k.isGenerated(entry):
		k.noteGenerated(entry)
		k.leaveOut(describeGenerated(entry))
	default:
		if base := r.loadPart(k, entry); base != nil {
			k.bases = append(k.bases, base)
			return true
		}
		k.leaveOut(finding.Quote(entry))
	}
	return false
}

// loadComponent reports whether kustomize can be given the entry.
func (r *reader) loadComponent(k *kustomization, entry string) bool {
	if remote.MatchString(entry) {
		k.leaveUnapplied("the remote component " + withoutCredentials(entry))
		return false
	}
	component := r.loadPart(k, entry)
	if component == nil {
		k.obstacle = "the component " + finding.Quote(entry) + " is not here"
		return false
	}
	k.components = append(k.components, component)
	return true
}

// loadPart notes a fault and returns nil for a folder with no kustomization, or with one that leads back to k.
func (r *reader) loadPart(k *kustomization, entry string) *kustomization {
	name := kustomizationIn(k.resolve(entry))
	if name == "" {
		k.faults = append(k.faults, k.faultAt(entry, "is neither a file nor a folder with a kustomization; "+k.hintFor(entry)))
		return nil
	}
	part := r.loadKustomization(name)
	if part.isLoading {
		k.faults = append(k.faults, k.faultAt(entry, "leads back to this kustomization; remove it"))
		return nil
	}
	part.isPart = true
	return part
}

// faultAt points at the first line that has an entry.
func (k *kustomization) faultAt(entry, problem string) *manifest.Error {
	name := k.name
	if k.settings != nil && !bytes.Contains(head(name), []byte(entry)) {
		name = k.settings.app.File
	}
	before, _, isFound := bytes.Cut(head(name), []byte(entry))
	fault := &manifest.Error{File: name, Line: 1, Message: finding.Quote(entry) + " " + problem}
	if isFound {
		fault.Line += bytes.Count(before, []byte("\n"))
	}
	return fault
}

// hintFor returns the fix for an entry that names nothing.
func (k *kustomization) hintFor(entry string) string {
	beside, _ := os.ReadDir(filepath.Dir(k.resolve(entry))) // the hint can do without
	var names []string
	for _, other := range beside {
		names = append(names, other.Name())
	}
	return finding.Hint(filepath.Base(entry), names, "add it, or remove the entry")
}

// lacks notes a local file that kustomize would need.
func (k *kustomization) lacks(entry string) {
	if k.isGenerated(entry) {
		k.noteGenerated(entry)
		return
	}
	k.otherFaults = append(k.otherFaults, k.faultAt(entry, "is not a file; "+k.hintFor(entry)))
}

// use reads a file that is not applied as it stands.
func (r *reader) use(path string) *file {
	f := r.file(path)
	f.read()
	f.isUsed = true
	return f
}

func (k *kustomization) leaveOut(what string) { k.leftOut = append(k.leftOut, what) }

func (k *kustomization) leaveOutRemote(what string) {
	k.leaveOut(what)
	k.needsRemote = true
}

func (k *kustomization) leaveUnapplied(what string) {
	k.unapplied = append(k.unapplied, what)
	k.needsRemote = true
}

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

func (k *kustomization) hasApps() bool {
	return slices.ContainsFunc(k.parts(), func(part *kustomization) bool {
		return slices.ContainsFunc(part.resources, func(f *file) bool { return slices.ContainsFunc(f.documents, IsApp) })
	})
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
