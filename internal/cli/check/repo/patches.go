package repo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// patch is an entry of one of a kustomization's three lists of them.
type patch struct {
	// path is its file. Without one, field is where the kustomization has its text.
	path, field, text string
	target            *types.Selector
	documents         []manifest.Document
}

// listedPatches are in the order in which kustomize applies them.
func (k *kustomization) listedPatches() (patches []patch) {
	for i, entry := range k.spec.PatchesStrategicMerge { //nolint:staticcheck // repositories still use it
		p := patch{field: fmt.Sprintf("patchesStrategicMerge[%d]", i), text: string(entry)}
		if !isInline(string(entry)) {
			p.path = string(entry)
		}
		patches = append(patches, p)
	}
	for i, entry := range k.spec.Patches {
		patches = append(patches, patch{path: entry.Path, field: fmt.Sprintf("patches[%d].patch", i), text: entry.Patch, target: entry.Target})
	}
	for i, entry := range k.spec.PatchesJson6902 { //nolint:staticcheck // likewise
		patches = append(patches, patch{path: entry.Path, field: fmt.Sprintf("patchesJson6902[%d].patch", i), text: entry.Patch, target: entry.Target})
	}
	return patches
}

func (r *reader) loadPatches(k *kustomization) {
	for _, p := range k.listedPatches() {
		if remote.MatchString(p.path) {
			k.leaveUnapplied("the remote patch " + withoutCredentials(p.path))
			continue
		}
		if p.path != "" && !k.hasFile(p.path) {
			k.obstacle = "the patch " + finding.Quote(p.path) + " is not here"
			k.lacks(p.path)
			continue
		}
		var err error
		isJudged := slices.ContainsFunc(ownKinds, func(kind adapters.Kind) bool { return p.target != nil && p.target.Kind == kind.Kind })
		if p.path == "" {
			p.documents, err = k.readInline(p)
		} else {
			f := r.use(k.resolve(p.path))
			isJudged = isJudged || f.isJudged
			p.documents, err = manifest.ReadFile(f.name, nil)
		}
		if err != nil {
			k.obstacle = "the patch " + finding.Quote(cmp.Or(p.path, p.field)) + " cannot be read"
		}
		if err != nil && isJudged {
			k.faults = append(k.faults, asFault(k.name, err))
		}
		k.patches = append(k.patches, p)
	}
	k.dropRemotePatches()
}

func (k *kustomization) readInline(p patch) ([]manifest.Document, error) {
	if _, written := fieldpath.Follow(k.document.Value, p.field); k.settings != nil && written != p.text {
		return k.settings.readPatch(p.text)
	}
	return k.document.Embedded(p.field)
}

// mayAddAccelerator is for a patch of an object that asks for none by itself.
func (p patch) mayAddAccelerator() bool {
	return slices.ContainsFunc(p.documents, func(d manifest.Document) bool {
		text, _ := json.Marshal(d.Value) // it was decoded
		return acceleratorInPatch.Match(text)
	})
}

var acceleratorInPatch = regexp.MustCompile(`\.com(/|~1)(gpu|tpu|mig-|neuron)|resourceClaims`)

//nolint:staticcheck // repositories still use the older lists
func (k *kustomization) dropRemotePatches() {
	isRemote := func(p types.Patch) bool { return remote.MatchString(p.Path) }
	k.spec.Patches = slices.DeleteFunc(k.spec.Patches, isRemote)
	k.spec.PatchesJson6902 = slices.DeleteFunc(k.spec.PatchesJson6902, isRemote)
	k.spec.PatchesStrategicMerge = slices.DeleteFunc(k.spec.PatchesStrategicMerge, func(entry types.PatchStrategicMerge) bool {
		return remote.MatchString(string(entry))
	})
}

// targetedPatches returns its patches with a target each. Such a patch does nothing where its object is absent, and any other fails.
func (k *kustomization) targetedPatches() (patches []types.Patch) {
	for _, p := range k.patches {
		for _, d := range p.documents {
			text, _ := json.Marshal(d.Value) // it was decoded
			own := &types.Selector{ResId: resid.NewResIdKindOnly(d.Kind(), regexp.QuoteMeta(objectName(d)))}
			patches = append(patches, types.Patch{Patch: string(text), Target: cmp.Or(p.target, own)})
		}
	}
	return patches
}

// isFor goes by kind and name alone. An object may have gained a prefix and a suffix on its way.
func (p patch) isFor(d manifest.Document, source, built manifest.Document) bool {
	if p.target == nil {
		name := objectName(d)
		return d.Kind() == built.Kind() && strings.Contains(objectName(built), name) && strings.Contains(name, objectName(source))
	}
	return selects(p.target.Kind, built.Kind()) && (selects(p.target.Name, objectName(source)) || selects(p.target.Name, objectName(built)))
}

func selects(pattern, name string) bool {
	matches, _ := regexp.MatchString("^(?:"+pattern+")$", name)
	return pattern == "" || matches
}
