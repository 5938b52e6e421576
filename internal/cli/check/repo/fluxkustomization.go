package repo

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// ApplierRule is for an object's Remarks.
const ApplierRule finding.Rule = "file.applier"

type fluxKustomizationApp struct {
	*syncer
	object Object
	spec   flux.Kustomization
}

func readFluxKustomization(s *syncer, o Object) (app, error) {
	a := &fluxKustomizationApp{syncer: s, object: o}
	if err := untyped.Convert(specOf(o), &a.spec); err != nil || a.spec.SourceRef.Name == "" {
		return nil, err
	}
	return a, nil
}

func (a *fluxKustomizationApp) folders() []string {
	if found, _, whyNot := a.fluxSource(a.object, a.spec.SourceRef, a.spec.Path); whyNot == "" {
		return []string{found.folder}
	}
	return nil
}

func (a *fluxKustomizationApp) needs() []flux.Reference {
	if a.spec.PostBuild == nil {
		return nil
	}
	return a.spec.PostBuild.SubstituteFrom
}

func (a *fluxKustomizationApp) apply() error {
	found, artifact, whyNot := a.fluxSource(a.object, a.spec.SourceRef, a.spec.Path)
	if whyNot != "" {
		a.leaveUnrendered(a.object, whyNot)
		return nil
	}
	if a.isExcluded(found.folder) {
		return nil
	}
	spec, err := withinLimits(func() (types.Kustomization, error) {
		return artifact.Generate(a.object.Object(), found.folder, kustomizationIn(found.folder) != "")
	})
	if isRunaway(err) {
		return a.object.faultAt("spec.path", err.Error())
	}
	if err != nil {
		a.refuse(found.folder, err)
		return nil
	}
	k := a.loadForApp(found.folder, spec, appSettings{app: a.object, path: "spec"})
	requireInArtifact(k, artifact)
	contents, err := a.build(k)
	if err != nil {
		return err
	}
	a.finish(&contents)

	sync := newSync(a.object, a.spec.RemoteCluster())
	sync.Account, sync.Recreates = a.spec.Account(a.object.Namespace(), "kustomize-controller"), a.spec.Force
	if a.object.Sync == nil && isWithin(absolute(a.object.entry), absolute(found.folder)) {
		sync.Destination = cmp.Or(sync.Destination, a.place(found.folder)) // each bootstrap is a cluster of its own
	}
	a.deliver(a.object, Flux, sync, contents)
	return nil
}

// refuse is for a folder of which Flux makes no kustomization. Its files are then judged as they stand.
func (a *fluxKustomizationApp) refuse(folder string, err error) {
	fault := a.object.faultAt("spec.path", "cannot be built: "+err.Error())
	if stopper, isOfFile := errors.AsType[*flux.NoManifestError](err); isOfFile {
		name := a.file(stopper.File).name
		fault = &manifest.Error{File: name, Line: 1, Message: "is not a Kubernetes manifest, so the " + describe(a.object) + " fails; mend it, or list it in .sourceignore"}
	}
	for path, f := range a.files {
		if f.isJudged && isWithin(path, realPath(folder)) {
			a.addFaults(fault)
			return
		}
	}
	a.skipUnbuilt(fault.File, fault.Message)
}

// requireInArtifact notes the files that a kustomization lists, and that Flux never gets.
func requireInArtifact(top *kustomization, artifact flux.Artifact) {
	for _, k := range top.parts() {
		for _, f := range k.resources {
			if artifact.Lacks(f.name, false) {
				top.otherFaults = append(top.otherFaults, &manifest.Error{
					File: f.name, Line: 1, Message: "is listed in " + k.name + ", but left out of Flux's source; take it out of .sourceignore, or off that list",
				})
			}
		}
	}
}

// finish does what Flux does after the build.
func (a *fluxKustomizationApp) finish(contents *Contents) {
	variables := a.spec.Variables(func(reference flux.Reference) map[string]any { return a.findSetting(a.object, reference) })
	hasJudged := slices.ContainsFunc(contents.Objects, func(o Object) bool { return IsJudged(o.Document) })
	for i := range contents.Objects {
		o := &contents.Objects[i]
		substituted, err := variables.Substitute(o.Object())
		switch {
		case err != nil && hasJudged:
			contents.addFaults(o.faultAt("kind", "the "+describe(*o)+" "+err.Error()))
		case err != nil:
			contents.skipUnbuilt(o.File, "the "+describe(*o)+" "+err.Error())
		}
		o.Value, o.UnknownVariables = withCommonMetadata(substituted.Object, a.spec.Delivery), substituted.Unknown
		o.Unquoted = substituted.Unquoted
		for _, path := range slices.Sorted(maps.Keys(substituted.Emptied)) {
			name := substituted.Emptied[path]
			o.remark(path, "the postBuild of the %s does not define %s, so Flux puts nothing in its place; define it, or write $${%[2]s} if it is for a shell", describe(a.object), name)
		}
		if kind, isJudged := adapters.Of(o.Object()); isJudged && kind.Namespaced && fieldpath.At[string](o.Object(), "metadata", "namespace") == "" {
			o.remark("metadata", "has no namespace, and Flux has no default for it; set one, or the targetNamespace of the %s", describe(a.object))
		}
	}
}

func (o *Object) remark(path, format string, args ...any) {
	o.Remarks = append(o.Remarks, finding.New(ApplierRule, field.NewPath(path), format, args...))
}

func withCommonMetadata(object map[string]any, delivery flux.Delivery) map[string]any {
	common := &delivery.CommonMetadata
	if len(common.Labels)+len(common.Annotations) == 0 {
		return object
	}
	object = runtime.DeepCopyJSON(object)
	untyped.CopyMetadata(object, map[string]any{"metadata": untyped.From(common)})
	return object
}
