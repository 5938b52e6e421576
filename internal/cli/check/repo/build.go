package repo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/rawjson"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// metKinds are those of other projects that make a kustomization worth building, since they can change a run's verdict.
var metKinds = sets.New("Namespace", "ResourceQuota", "LimitRange", "LocalQueue", "ClusterQueue", "ResourceFlavor", "Queue",
	"PriorityClass", "WorkloadPriorityClass", "RuntimeClass", "StorageClass", "DeviceClass", "ResourceClaimTemplate", "LogProfile")

// survey is what a kustomization and all its parts come to.
type survey struct {
	isJudged, isMet bool
	leftOut         []string
	obstacle        string
}

func (r *reader) survey(top *kustomization) (s survey) {
	for _, k := range top.parts() {
		s.leftOut = append(s.leftOut, k.leftOut...)
		s.obstacle = cmp.Or(s.obstacle, k.obstacle)
		s.isJudged = s.isJudged || k.faults != nil
		r.Unreadable, k.faults = append(r.Unreadable, k.faults...), nil
		for _, f := range k.resources {
			r.reportFaults(f)
			s.isJudged = s.isJudged || f.isJudged
			s.isMet = s.isMet || slices.ContainsFunc(f.documents, func(d manifest.Document) bool { return metKinds.Has(d.Kind()) })
		}
		for _, p := range k.patches {
			s.isJudged = s.isJudged || slices.ContainsFunc(p.documents, IsJudged)
		}
	}
	return s
}

// build adds what a top-level kustomization produces.
func (r *reader) build(k *kustomization) {
	k.isPart = true // it may have been named twice
	s := r.survey(k)
	switch {
	case k.spec.Kind == types.ComponentKind:
		if s.isJudged {
			r.skip(k.name, "is a component that no kustomization of the input uses", true)
		}
		return
	case s.obstacle != "":
		r.skip(k.name, "cannot be built offline: "+s.obstacle, s.isJudged)
		return
	case !s.isJudged && !s.isMet:
		r.skipLeftOut(k, s, "is checked without ")
		return
	}

	built, err := runKustomize(k.folder, vetted{FileSystem: filesys.MakeFsOnDisk(), kustomizations: r.kustomizations})
	switch {
	case err == nil:
		r.skipLeftOut(k, s, "is checked without ")
	case s.leftOut != nil:
		r.skipLeftOut(k, s, "cannot be built without ")
	case s.isJudged:
		r.Unreadable = append(r.Unreadable, explainBuild(k, err))
	default:
		r.skip(k.name, explainBuild(k, err).Message, false)
	}
	origins := newOrigins(k)
	for _, value := range built {
		d := manifest.Document{File: k.name, Value: value}
		origin := origins.of(d)
		d.File = cmp.Or(origin.source.File, d.File)
		r.Objects = append(r.Objects, Object{Document: d, Place: r.place(k.folder) + "/", Kustomization: k.folder, origin: origin})
	}
}

func (r *reader) skipLeftOut(k *kustomization, s survey, lead string) {
	if s.leftOut != nil {
		r.skip(k.name, lead+strings.Join(slices.Compact(s.leftOut), "; "), s.isJudged)
	}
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
		object, err := rawjson.Decode(encoded)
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
}

// ReadFile has only the kustomizations that have been loaded, as they were left.
func (v vetted) ReadFile(path string) ([]byte, error) {
	if isKustomization(path) {
		k := v.kustomizations[realPath(filepath.Dir(path))]
		if k == nil {
			return nil, fs.ErrNotExist
		}
		spec := k.spec
		spec.BuildMetadata = nil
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

// kustomize's errors can hold whole patches and objects, so only these parts of them are shown.
var (
	failedOperation = regexp.MustCompile(`\w+ operation does not apply: doc is missing (?:\w+ )?(?:path|key): "?([^\s":]*)`)
	otherCause      = regexp.MustCompile(`no resource matches strategic merge patch "[^"]*"|no matches for Id \S+[^\s;]|` +
		`may not add resource with an already registered id: \S+|missing metadata\.name|must specify a target for JSON patch|unable to find field "[^"]*"`)
)

func explainBuild(top *kustomization, err error) *manifest.Error {
	fault := &manifest.Error{File: top.name, Line: 1, Message: fmt.Sprintf("cannot be built; `kustomize build %s` says why", top.folder)}
	if cause := otherCause.FindString(err.Error()); cause != "" {
		fault.Message = "cannot be built: " + cause
	}
	if match := failedOperation.FindStringSubmatch(err.Error()); match != nil {
		fault.Message = fmt.Sprintf("keeps %s from being built, since the object lacks %s or its parent; fix the path, or add the parent whole",
			top.folder, finding.Quote(match[1]))
		if at, isFound := top.operationAt(match[1]); isFound {
			fault.File, fault.Line = at.File, at.Line
		}
	}
	return fault
}

// operationAt returns the first of the JSON patches' operations that has a path.
func (k *kustomization) operationAt(pointer string) (_ manifest.Position, isFound bool) {
	for _, part := range k.parts() {
		for _, p := range part.patches {
			for _, operation := range manifest.Flatten(p.documents) {
				if operation.Object()["path"] == pointer {
					return operation.LocateSteps("path"), true
				}
			}
		}
	}
	return manifest.Position{}, false
}
