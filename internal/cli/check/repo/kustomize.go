package repo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime/metrics"
	"sync"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// The limits of one build. A few operations or replacements that each double an object would take any amount of memory.
const (
	maxCopyBytes  = 256 << 10
	maxBuildBytes = 1 << 30
)

// limitCopies sets the patch library's one limit, which kustomize has no option for.
var limitCopies = sync.OnceFunc(func() { jsonpatch.AccumulatedCopySizeLimit = maxCopyBytes })

// errTooLarge ends the command, since kustomize cannot be stopped in any other way.
var errTooLarge = fmt.Errorf("building it takes more than the limit of %d MiB; copy less with its patches and replacements, or leave it out with --exclude", maxBuildBytes>>20)

// buildWithinLimits returns errTooLarge while the build still runs.
func buildWithinLimits(folder string, files filesys.FileSystem) ([]map[string]any, error) {
	limitCopies()
	type result struct {
		objects []map[string]any
		err     error
	}
	done, before := make(chan result, 1), heapBytes()
	go func() {
		objects, err := runKustomize(folder, files)
		done <- result{objects: objects, err: err}
	}()
	for looks := time.Tick(20 * time.Millisecond); heapBytes() < before+maxBuildBytes; {
		select {
		case built := <-done:
			return built.objects, built.err
		case <-looks:
		}
	}
	return nil, errTooLarge
}

func heapBytes() uint64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64()
}

func runKustomize(folder string, files filesys.FileSystem) (objects []map[string]any, err error) {
	defer func() {
		if recover() != nil {
			objects, err = nil, errors.New("kustomize has crashed")
		}
	}()
	options := krusty.MakeDefaultOptions()                // with plugins and Helm off
	options.LoadRestrictions = types.LoadRestrictionsNone // as Flux has it
	resources, err := krusty.MakeKustomizer(options).Run(files, absolute(folder))
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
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
	if isKustomization(path) {
		k := v.kustomizations[realPath(filepath.Dir(path))]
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
	if !isRegular(path) {
		return nil, fs.ErrNotExist
	}
	data, err := manifest.ReadBytes(path)
	if text, decodeErr := manifest.DecodeText(path, data); err == nil && decodeErr == nil {
		return text, nil
	}
	return data, err // a generator's source may be binary
}
