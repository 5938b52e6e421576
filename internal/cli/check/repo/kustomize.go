package repo

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// maxCopyBytes bounds what the operations of one patch may copy.
const maxCopyBytes = 256 << 10

// limitCopies sets the patch library's one limit, which kustomize has no option for.
var limitCopies = sync.OnceFunc(func() { jsonpatch.AccumulatedCopySizeLimit = maxCopyBytes })

// runKustomize leaves out the CRDs unless they are wanted. They are most of what many repositories hold.
func runKustomize(folder string, files filesys.FileSystem, wantsCRDs bool) (objects []map[string]any, _ error) {
	limitCopies()
	options := krusty.MakeDefaultOptions()                // with plugins and Helm off
	options.LoadRestrictions = types.LoadRestrictionsNone // as Flux has it
	resources, err := krusty.MakeKustomizer(options).Run(files, absolute(folder))
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
		if resource.GetKind() == "CustomResourceDefinition" && !wantsCRDs {
			continue
		}
		encoded, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		object, err := untyped.Decode(encoded)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// vetted is the disk as kustomize may see it.
type vetted struct {
	filesys.FileSystem
	// top is the one that is built. An app may have changed it, or made it up.
	top            *kustomization
	kustomizations map[string]*kustomization
	tolerance      tolerance
}

// tolerance is how much of a kustomization is given up, where some of its objects are left out.
type tolerance int

const (
	asWritten tolerance = iota
	withoutIdlePatches
	withoutReplacements
)

// ReadFile has only the kustomizations that have been loaded, as they were left.
func (v vetted) ReadFile(path string) ([]byte, error) {
	if isKustomization(path) || v.isMadeUp(path) {
		return v.readKustomization(realPath(filepath.Dir(path)))
	}
	if !isRegular(path) {
		return nil, fs.ErrNotExist
	}
	data, err := manifest.ReadBytes(path)
	if text, decodeErr := manifest.DecodeText(path, data); err == nil && decodeErr == nil {
		return text, nil
	}
	return data, err // a generator's source may be binary
}

// isMadeUp says that the path stands for the kustomization of an app whose folder has none.
func (v vetted) isMadeUp(path string) bool {
	if filepath.Base(path) != konfig.DefaultKustomizationFileName() {
		return false
	}
	folder := realPath(filepath.Dir(path))
	return folder == realPath(v.top.folder) && kustomizationIn(folder) == ""
}

func (v vetted) readKustomization(folder string) ([]byte, error) {
	k := v.kustomizations[folder]
	if folder == realPath(v.top.folder) {
		k = v.top
	}
	if k == nil {
		return nil, fs.ErrNotExist
	}
	spec := k.spec
	spec.BuildMetadata = nil
	if v.tolerance >= withoutIdlePatches {
		spec.Patches, spec.PatchesStrategicMerge, spec.PatchesJson6902 = k.targetedPatches(), nil, nil //nolint:staticcheck // repositories still use them
	}
	if v.tolerance >= withoutReplacements {
		spec.Replacements, spec.Replicas, spec.Vars = nil, nil, nil //nolint:staticcheck // likewise
	}
	if spec.CheckEmpty() != nil {
		spec.MetaData = &types.ObjectMeta{Name: "empty"} // all that it had is left out
	}
	return json.Marshal(spec)
}
