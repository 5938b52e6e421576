package repo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// metKinds are those of other projects that make a kustomization worth building, since they can change a run's verdict.
var metKinds = sets.New("Namespace", "ResourceQuota", "LimitRange", "LocalQueue", "ClusterQueue", "ResourceFlavor", "Queue",
	"PriorityClass", "WorkloadPriorityClass", "RuntimeClass", "StorageClass", "DeviceClass", "ResourceClaimTemplate", "LogProfile",
	"Cohort", "Topology", "AdmissionCheck", "NodePool", "ComputeClass")

// survey is what a kustomization and all its parts come to.
type survey struct {
	isJudged, isMet, needsRemote bool
	// awaitsScript says that some of its files are still to be made, or are stood in for by their templates.
	awaitsScript       bool
	leftOut, unapplied []string
	obstacle           string
	faults             []*manifest.Error
}

func (r *reader) survey(top *kustomization) (s survey) {
	var otherFaults []*manifest.Error
	for _, k := range top.parts() {
		s.leftOut = append(s.leftOut, k.leftOut...)
		s.unapplied = append(s.unapplied, k.unapplied...)
		s.needsRemote = s.needsRemote || k.needsRemote
		s.obstacle = cmp.Or(s.obstacle, k.obstacle)
		s.faults = append(s.faults, k.faults...)
		otherFaults = append(otherFaults, k.otherFaults...)
		if top.settings != nil {
			otherFaults = append(otherFaults, k.toBeGenerated...)
		}
		s.awaitsScript = s.awaitsScript || k.toBeGenerated != nil
		for _, f := range k.resources {
			r.reportFaults(f)
			s.isJudged = s.isJudged || f.isJudged
			s.isMet = s.isMet || slices.ContainsFunc(f.documents, func(d manifest.Document) bool { return metKinds.Has(d.Kind()) })
		}
		for _, p := range k.patches {
			s.isJudged = s.isJudged || slices.ContainsFunc(p.documents, IsJudged) || p.mayAddAccelerator()
		}
	}
	if s.isJudged {
		s.faults = append(s.faults, otherFaults...)
	}
	return s
}

// buildAlone builds once a kustomization that no app applies.
func (r *reader) buildAlone(k *kustomization) (Contents, error) {
	key := realPath(k.folder)
	if contents, isBuilt := r.built[key]; isBuilt {
		return contents, nil
	}
	contents, err := r.build(k)
	r.built[key] = contents
	return contents, err
}

// build returns what a top-level kustomization produces. It fails only where the build runs away.
func (r *reader) build(k *kustomization) (contents Contents, _ error) {
	s := r.survey(k)
	contents.addFaults(s.faults...)
	isOfApp := k.settings != nil
	switch {
	case k.spec.Kind == types.ComponentKind && !isOfApp:
		if s.isJudged {
			contents.skip(k.name, "is a component that no kustomization of the input uses", true)
		}
		return contents, nil
	case s.obstacle != "" && s.faults != nil:
		return contents, nil
	case s.obstacle != "":
		contents.addSkipped(Skipped{Path: k.name, Reason: "cannot be built offline: " + s.obstacle, Judged: s.isJudged, Unbuilt: s.isJudged || isOfApp})
		return contents, nil
	}
	if missing := slices.Concat(s.leftOut, s.unapplied); missing != nil {
		reason := "is checked without " + strings.Join(slices.Compact(missing), "; ")
		contents.addSkipped(Skipped{Path: k.name, Reason: reason, Judged: s.isJudged, Unbuilt: (s.isJudged || isOfApp) && s.needsRemote})
	}
	if !s.isJudged && !s.isMet && !isOfApp && !k.hasApps() {
		return contents, nil
	}

	built, err := r.buildLocalPart(k, s)
	switch {
	case err == nil:
		contents.Objects = r.builtObjects(k, built)
	case isRunaway(err):
		return contents, &manifest.Error{File: k.name, Message: err.Error()}
	case !s.isJudged:
		contents.addSkipped(Skipped{Path: k.name, Reason: explainBuild(k, err).Message, Unbuilt: isOfApp})
	case s.awaitsScript:
		contents.skipUnbuilt(k.name, "cannot be built before a script has made its files")
	case s.unapplied != nil && !passesCopyLimit(err):
		// The failure may be for want of a change that is not here.
		contents.Objects = r.builtObjects(k, k.writtenObjects())
	default:
		contents.addFaults(explainBuild(k, err))
	}
	return contents, nil
}

// buildLocalPart gives up what needs the objects that are left out, but no more than it must.
func (r *reader) buildLocalPart(k *kustomization, s survey) (built []map[string]any, err error) {
	wantsCRDs := k.settings != nil // none is judged, but a variable in one can fail an app's sync
	for _, tolerance := range []tolerance{asWritten, withoutIdlePatches, withoutReplacements} {
		files := vetted{FileSystem: filesys.MakeFsOnDisk(), top: k, kustomizations: r.kustomizations, tolerance: tolerance}
		built, err = withinLimits(func() ([]map[string]any, error) { return runKustomize(k.folder, files, wantsCRDs) })
		if err == nil || isRunaway(err) || s.leftOut == nil && s.unapplied == nil {
			break
		}
	}
	return built, err
}

func (k *kustomization) writtenObjects() (objects []map[string]any) {
	for _, part := range k.parts() {
		for _, f := range part.resources {
			for _, d := range f.documents {
				objects = append(objects, d.Object())
			}
		}
	}
	return objects
}

func (r *reader) builtObjects(k *kustomization, built []map[string]any) (objects []Object) {
	origins := newOrigins(k)
	isUnlisted := r.commentedOut.Has(realPath(k.folder))
	for _, value := range built {
		d := manifest.Document{File: k.name, Value: value}
		origin := origins.of(d)
		d.File = cmp.Or(origin.source.File, d.File)
		objects = append(objects, Object{
			Document: d, Place: r.place(k.folder) + "/", Kustomization: k.folder,
			locate: origin.locate, written: origin.source, source: r.place(d.File), entry: k.folder, isUnlisted: isUnlisted,
		})
	}
	return objects
}

func passesCopyLimit(err error) bool {
	return strings.Contains(err.Error(), "accumulated size increase of copy")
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
	if passesCopyLimit(err) {
		fault.Message = fmt.Sprintf("has a patch whose copy operations pass the limit of %d copied bytes; copy less", maxCopyBytes)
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
