package repo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/cli/check/repo/argocd"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/helm"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type application struct {
	*syncer
	object Object
	spec   argocd.Application
}

func readApplication(s *syncer, o Object) (app, error) {
	a := &application{syncer: s, object: o}
	if err := untyped.Convert(specOf(o), &a.spec); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(a.spec.AllSources(), func(from argocd.Source) bool { return from.RepoURL != "" }) {
		return nil, nil
	}
	return a, nil
}

func (a *application) find(from argocd.Source) (_ source, whyNot string) {
	if from.Chart != "" {
		return source{}, "its chart " + finding.Quote(from.Chart) + " is in " + withoutCredentials(from.RepoURL)
	}
	return a.findSource(a.object, from.RepoURL, from.Path)
}

// withManifests leaves out the sources that only hold values.
func (a *application) withManifests() []argocd.Source {
	return slices.DeleteFunc(a.spec.AllSources(), func(from argocd.Source) bool { return from.Ref != "" && from.Path == "" })
}

func (a *application) folders() (folders []string) {
	for _, from := range a.withManifests() {
		if found, whyNot := a.find(from); whyNot == "" {
			folders = append(folders, found.folder)
		}
	}
	return folders
}

func (*application) needs() []flux.Reference { return nil }

func (a *application) apply() error {
	sync := newSync(a.object, a.spec.RemoteCluster())
	sync.Account, sync.Namespace = a.spec.Account(), a.spec.Destination.Namespace
	sync.Recreates = slices.Contains(a.spec.SyncPolicy.SyncOptions, "Force=true")
	for _, from := range a.withManifests() {
		contents, err := a.contentsOf(from)
		if err != nil {
			return err
		}
		a.deliver(a.object, ArgoCD, sync, contents)
	}
	return nil
}

// contentsOf chooses the tool as Argo CD does: by the source's settings, or else by the files in its folder.
func (a *application) contentsOf(from argocd.Source) (Contents, error) {
	found, whyNot := a.find(from)
	if whyNot == "" {
		from, whyNot = a.withOverrides(from, found.folder)
	}
	hasKustomization := kustomizationIn(found.folder) != ""
	switch {
	case whyNot != "":
		a.leaveUnrendered(a.object, whyNot)
	case a.isExcluded(found.folder):
	case from.Plugin != nil:
		a.leaveUnrendered(a.object, "it uses a plugin")
	case from.Directory != nil:
		return a.ofDirectory(*from.Directory, found.folder), nil
	case from.Helm != nil, from.Kustomize == nil && isChart(found.folder):
		return a.render(a.release(from, found))
	case hasKustomization:
		return a.ofKustomization(from, found.folder)
	case from.Kustomize != nil:
		a.leaveUnrendered(a.object, "its folder has no kustomization")
	default:
		return a.ofDirectory(argocd.Directory{}, found.folder), nil
	}
	return Contents{}, nil
}

// withOverrides merges a folder's .argocd-source files into a source.
func (a *application) withOverrides(from argocd.Source, folder string) (_ argocd.Source, whyNot string) {
	_, written := fieldpath.Follow(a.object.Value, from.Field)
	fields, _ := written.(map[string]any)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + objectName(a.object.Document) + ".yaml"} {
		if !isRegular(filepath.Join(folder, name)) {
			continue
		}
		documents, err := manifest.ReadFile(filepath.Join(folder, name), nil)
		for _, d := range documents {
			fields = argocd.Merged(fields, d.Object())
		}
		var merged argocd.Source
		if err != nil || untyped.Convert(fields, &merged) != nil {
			return from, "its " + finding.Quote(name) + " cannot be read"
		}
		merged.Field = from.Field
		from = merged
	}
	return from, ""
}

func (a *application) ofDirectory(rules argocd.Directory, folder string) (contents Contents) {
	read, leftOut := rules.Files(folder)
	for _, name := range leftOut {
		a.claim(name)
	}
	for _, name := range read {
		switch {
		case a.isExcluded(name) || !isRegular(name):
		case filepath.Ext(name) == ".jsonnet":
			contents.skipUnbuilt(name, "is Jsonnet, which is not rendered; pipe its output to: gantry check -")
		case a.use(name).isMarked:
		default:
			f := a.use(name)
			a.reportFaults(f)
			contents.Objects = append(contents.Objects, a.objectsOf(f)...)
		}
	}
	return contents
}

func (a *application) ofKustomization(from argocd.Source, folder string) (Contents, error) {
	own, err := readKustomization(kustomizationIn(folder))
	if err != nil {
		return a.build(a.loadKustomization(own.name)) // which reports it
	}
	edits := *cmp.Or(from.Kustomize, &argocd.Kustomize{})
	edits.Components = slices.DeleteFunc(edits.Components, func(name string) bool { return edits.IgnoreMissingComponents && !exists(filepath.Join(folder, name)) })
	edits.Edit(&own.spec)
	return a.build(a.loadForApp(folder, own.spec, appSettings{app: a.object, path: from.Field + ".kustomize"}))
}

// release has the values in Argo CD's order: files, those in the Application, and then parameters.
func (a *application) release(from argocd.Source, found source) *release {
	settings := *cmp.Or(from.Helm, &argocd.Helm{})
	r := &release{app: &a.object, Release: helm.Release{
		Chart: found.folder, Name: cmp.Or(settings.ReleaseName, objectName(a.object.Document)), Namespace: cmp.Or(settings.Namespace, a.spec.Destination.Namespace),
		KubeVersion: settings.KubeVersion, APIVersions: settings.APIVersions,
	}}
	for _, name := range settings.ValueFiles {
		if path := a.valuesPath(name, found); exists(path) || !settings.IgnoreMissingValueFiles {
			r.Values = r.Values.With(a.readValuesFile(r, path))
		}
	}
	inline, err := helm.ParseValues([]byte(settings.Values))
	if settings.ValuesObject != nil {
		inline, err = helm.ValuesOf(settings.ValuesObject), nil
	}
	r.Values = r.Values.With(inline)
	r.noteValues(a.object, from.Field+".helm.valuesObject.")
	for i, parameter := range settings.Parameters {
		typing := helm.Typed
		if parameter.ForceString {
			typing = helm.AsText
		}
		err = errors.Join(err, r.Values.Set(parameter.Name, argocd.ForHelm(a.expand(parameter.Value)), typing))
		r.noteValue(parameter.Name, a.object, fmt.Sprintf("%s.helm.parameters[%d]", from.Field, i))
	}
	for _, parameter := range settings.FileParameters {
		text, readErr := readRegular(a.valuesPath(parameter.Path, found))
		err = errors.Join(err, readErr, r.Values.Set(parameter.Name, string(text), helm.Literal))
	}
	if err != nil {
		r.lacking = append(r.lacking, "some of its values or parameters, which cannot be read")
	}
	return r
}

// valuesPath takes a name from the chart's folder, from the top of the repository, or from that of the source with a ref.
func (a *application) valuesPath(name string, chart source) string {
	for _, other := range a.spec.Sources {
		if below, isOfOther := strings.CutPrefix(name, "$"+other.Ref+"/"); isOfOther {
			if found, whyNot := a.findSource(a.object, other.RepoURL, filepath.Dir(below)); whyNot == "" {
				return inRepository(found.root, below)
			}
		}
	}
	if filepath.IsAbs(name) {
		return inRepository(chart.root, name)
	}
	fromTop, _ := filepath.Rel(chart.root, chart.folder) // it lies below
	return inRepository(chart.root, filepath.Join(fromTop, a.expand(name)))
}

// expand fills in the variables of Argo CD's build environment that a manifest tells. Any other is given a value that fits most places.
func (a *application) expand(text string) string {
	known := map[string]string{"$": "$", "ARGOCD_APP_NAME": objectName(a.object.Document), "ARGOCD_APP_NAMESPACE": a.spec.Destination.Namespace}
	return os.Expand(text, func(name string) string {
		if strings.HasPrefix(name, "ARGOCD_APP_") {
			return cmp.Or(known[name], "unknown")
		}
		return known[name]
	})
}
