package repo

import (
	"cmp"
	"fmt"

	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/helm"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type helmReleaseApp struct {
	*syncer
	object Object
	spec   flux.HelmRelease
}

func readHelmRelease(s *syncer, o Object) (app, error) {
	a := &helmReleaseApp{syncer: s, object: o}
	if err := untyped.Convert(specOf(o), &a.spec); err != nil || a.spec.Chart.Spec.Chart == "" && a.spec.ChartRef.Name == "" {
		return nil, err
	}
	return a, nil
}

func (a *helmReleaseApp) chart() (_ source, whyNot string) {
	found, _, whyNot := a.fluxSource(a.object, cmp.Or(a.spec.ChartRef, a.spec.Chart.Spec.SourceRef), a.spec.Chart.Spec.Chart)
	return found, whyNot
}

func (a *helmReleaseApp) folders() []string {
	if found, whyNot := a.chart(); whyNot == "" {
		return []string{found.folder}
	}
	return nil
}

func (a *helmReleaseApp) needs() []flux.Reference { return a.spec.ValuesFrom }

func (a *helmReleaseApp) apply() error {
	found, whyNot := a.chart()
	if whyNot != "" {
		a.leaveUnrendered(a.object, whyNot)
		return nil
	}
	sync := newSync(a.object, a.spec.RemoteCluster())
	sync.Account, sync.Namespace = a.spec.Account(a.object.Namespace(), "helm-controller"), cmp.Or(a.spec.TargetNamespace, a.object.Namespace())
	release := &release{Release: helm.Release{Chart: found.folder, Name: a.spec.Release(objectName(a.object.Document)), Namespace: sync.Namespace}, app: &a.object}
	a.readValues(release, found.root)
	contents, err := a.render(release)
	for i := 0; i < len(a.spec.PostRenderers) && err == nil; i++ {
		err = a.postRender(&contents, i)
	}
	if err != nil {
		return err
	}
	for i, o := range contents.Objects {
		contents.Objects[i].Value = withCommonMetadata(o.Object(), a.spec.Delivery)
		contents.Objects[i].UnknownVariables = a.object.UnknownVariables
	}
	a.deliver(a.object, Helm, sync, contents)
	return nil
}

// readValues follows helm-controller: the files take the place of the chart's own, and a value with a targetPath comes last.
func (a *helmReleaseApp) readValues(r *release, root string) {
	for _, name := range a.spec.Chart.Spec.ValuesFiles {
		if path := inRepository(root, name); exists(path) || !a.spec.Chart.Spec.IgnoreMissingValuesFiles {
			r.Defaults = r.Defaults.With(a.readValuesFile(r, path))
		}
	}
	texts := make([]string, len(a.spec.ValuesFrom))
	for i, reference := range a.spec.ValuesFrom {
		texts[i] = fieldpath.At[string](a.findSetting(a.object, reference), "data", cmp.Or(reference.ValuesKey, "values.yaml"))
		values, err := helm.ParseValues([]byte(texts[i]))
		switch {
		case reference.Kind != "ConfigMap" || texts[i] == "" || flux.IsEncrypted(texts[i]) || err != nil && reference.TargetPath == "":
			texts[i] = ""
			r.lacking = append(r.lacking, "the values of the "+finding.Printable(reference.Kind)+" "+finding.Quote(reference.Name))
		case reference.TargetPath == "":
			r.Values = r.Values.With(values)
		}
	}
	r.Values = r.Values.With(helm.ValuesOf(a.spec.Values))
	r.noteValues(a.object, "spec.values.")
	for i, reference := range a.spec.ValuesFrom {
		switch {
		case reference.TargetPath == "":
		case texts[i] == "":
			_ = r.Values.Set(reference.TargetPath, "", helm.AsText) // so that it counts as unset
		case r.Values.Set(reference.TargetPath, texts[i], helm.Typed) != nil:
			r.lacking = append(r.lacking, "the value for "+finding.Quote(reference.TargetPath))
		}
	}
}

// postRender changes the objects by one of the release's kustomize steps. None of those renames an object.
func (a *helmReleaseApp) postRender(contents *Contents, index int) error {
	settings := appSettings{app: a.object, path: fmt.Sprintf("spec.postRenderers[%d].kustomize", index)}
	changed, err := transform(contents.Objects, map[string]any{"patches": settings.list("patches"), "images": settings.list("images")})
	if isRunaway(err) {
		return a.object.faultAt(settings.path, err.Error())
	}
	if err != nil {
		contents.Objects = nil
		a.leaveUnrendered(a.object, "one of its postRenderers does not apply")
		return nil //nolint:nilerr // it is listed as not checked, and its text may quote a value
	}
	var kept []Object
	for _, before := range contents.Objects {
		after, isKept := changed[idOf(before.Document)]
		if isKept {
			kept = append(kept, before.changedTo(after, settings))
		}
	}
	contents.Objects = kept
	return nil
}
