package repo

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/cli/check/repo/helm"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// release is a chart with its values, and with where those are written.
type release struct {
	helm.Release
	// app is nil for a chart that is rendered with only its own values.
	app *Object
	// lacking names the values that the app gives it from outside the repository.
	lacking []string
	// places each find a value by its path, such as image.tag. A later one wins.
	places []func(path string) (manifest.Position, bool)
}

// mayLackValues says that what is wrong with the rendering may be for want of a value.
func (r *release) mayLackValues() bool { return r.app == nil || r.lacking != nil }

func readRegular(path string) ([]byte, error) {
	if !isRegular(path) {
		return nil, fs.ErrNotExist
	}
	return manifest.ReadBytes(path)
}

// readValuesFile notes a file that is missing, malformed or encrypted as lacking.
func (r *reader) readValuesFile(of *release, path string) helm.Values {
	text, err := readRegular(path)
	if err == nil {
		text, err = manifest.DecodeText(path, text)
	}
	var values helm.Values
	if err == nil {
		values, err = helm.ParseValues(text)
	}
	if err != nil || values["sops"] != nil {
		of.lacking = append(of.lacking, "the values of "+finding.Quote(path))
		return nil
	}
	r.claim(path)
	of.noteValuesFile(path)
	return values
}

// surveyChart tells from a chart's text whether it may render Gantry's kinds, or apps.
func surveyChart(folder string) (isJudged, hasApps bool) {
	var text []byte
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if slices.Contains([]string{".yaml", ".yml", ".tpl"}, filepath.Ext(path)) {
			text = append(append(text, head(path)...), '\n')
		}
		return nil
	})
	return mentionsJudgedKind(text), appGroup.Match(text)
}

// renderAlone is for a chart that no app installs. It is rendered once.
func (r *reader) renderAlone(folder string) (Contents, error) {
	key := realPath(folder)
	if contents, isRendered := r.rendered[key]; isRendered {
		return contents, nil
	}
	contents, err := r.render(&release{Release: helm.Release{Chart: folder}})
	r.rendered[key] = contents
	return contents, err
}

// render fails only where a template runs away.
func (r *reader) render(of *release) (contents Contents, _ error) {
	if r.isExcluded(of.Chart) {
		return contents, nil
	}
	if of.app != nil {
		r.claim(of.Chart)
	}
	rendering, err := withinLimits(func() (helm.Rendering, error) { return helm.Render(of.Release) })
	if isRunaway(err) {
		return contents, &manifest.Error{File: of.Chart, Message: err.Error()}
	}
	lacking := slices.Clone(of.lacking)
	for _, name := range rendering.Missing {
		lacking = append(lacking, "the remote chart "+finding.Quote(name))
	}
	if err != nil {
		contents.refuseChart(of, of.explain(err), lacking)
		return contents, nil
	}
	for _, rendered := range rendering.Manifests {
		f := of.parse(rendered)
		if f.isBroken() {
			problem := "renders no valid manifest; `helm template " + of.Chart + " --debug` shows it"
			contents.refuseChart(of, &manifest.Error{File: f.name, Line: 1, Message: problem}, lacking)
		}
		for _, d := range f.documents {
			contents.Objects = append(contents.Objects, Object{
				Document: manifest.Document{File: f.name, Value: d.Value}, Place: r.place(of.Chart) + "/", Applier: Helm,
				locate: of.locator(d), source: r.place(f.name), entry: of.Chart,
			})
		}
	}
	if lacking != nil {
		isJudged := of.app != nil || slices.ContainsFunc(contents.Objects, func(o Object) bool { return IsJudged(o.Document) })
		contents.addSkipped(Skipped{Path: of.Chart, Reason: "is rendered without " + strings.Join(lacking, "; "), Judged: isJudged, Unbuilt: isJudged})
	}
	if of.mayLackValues() {
		of.markUnset(contents.Objects)
	}
	return contents, nil
}

func (r *release) parse(rendered helm.Manifest) *file {
	f := &file{name: filepath.Join(r.Chart, rendered.Template)}
	if !isRegular(f.name) { // it is in an archive, or in another folder
		f.name = filepath.Join(r.Chart, chartFile)
	}
	f.parse(manifest.Section{File: f.name, Text: []byte(rendered.Text)}.Split())
	return f
}

func (r *release) explain(err error) *manifest.Error {
	fault := &manifest.Error{File: filepath.Join(r.Chart, chartFile), Line: 1, Message: fmt.Sprintf("cannot be rendered; `helm template %s` says why", r.Chart)}
	if template, line := helm.Blame(err); isRegular(filepath.Join(r.Chart, template)) {
		fault.File, fault.Line = filepath.Join(r.Chart, template), line
	}
	return fault
}

// refuseChart makes it an error only where the chart has Gantry's kinds, and an app gives it all of its values.
func (c *Contents) refuseChart(of *release, fault *manifest.Error, lacking []string) {
	isJudged, _ := surveyChart(of.Chart)
	switch {
	case of.app == nil:
		c.addSkipped(Skipped{Path: fault.File, Reason: "with the chart's own values it " + fault.Message, Judged: isJudged, Unbuilt: isJudged})
	case lacking != nil:
		c.skipUnbuilt(fault.File, "without "+strings.Join(lacking, " and ")+" it "+fault.Message)
	case !isJudged:
		c.skipUnbuilt(fault.File, "with the values of the "+describe(*of.app)+" it "+fault.Message)
	default:
		fault.Message = "with the values of the " + describe(*of.app) + " it " + fault.Message
		c.addFaults(fault)
	}
}
