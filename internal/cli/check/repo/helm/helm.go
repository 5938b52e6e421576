// Package helm renders a local chart as `helm template` does, with Helm's own engine. It fetches nothing.
package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"
)

// Release is a chart, and what it is installed with.
type Release struct {
	// Chart is its folder.
	Chart           string
	Name, Namespace string
	Values          Values
	// Defaults, if set, take the place of the chart's values.yaml.
	Defaults Values
	// KubeVersion is Helm's own default unless it is set. APIVersions are added to Helm's.
	KubeVersion string
	APIVersions []string
}

// Rendering is what a release comes to.
type Rendering struct {
	Manifests []Manifest
	// Missing names the dependencies that would have to be fetched.
	Missing []string
}

// Manifest is the text that one template gives.
type Manifest struct {
	// Template is its path below the chart's folder.
	Template string
	Text     string
}

// Values are a chart's settings.
type Values map[string]any

// ParseValues reads the text of a values file.
func ParseValues(text []byte) (Values, error) {
	values, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil {
		return nil, errors.New("its values are not a map in YAML") // the library's error may quote them
	}
	return values, nil
}

// ValuesOf returns a manifest's values with the types that they would have in a values file.
func ValuesOf(fields map[string]any) Values {
	text, _ := yaml.Marshal(fields) // they were decoded
	values, _ := ParseValues(text)
	return values
}

// With returns the values with later ones merged over them.
func (v Values) With(later Values) Values { return loader.MergeMaps(v, later) }

// maxDepth bounds dependencies that lead to each other.
const maxDepth = 8

// Render leaves out the chart's values.schema.json, for whose references Helm would use the network.
func Render(r Release) (rendering Rendering, _ error) {
	loaded, err := rendering.load(r.Chart, 0)
	if err != nil {
		return rendering, err
	}
	if loaded.Metadata.Type == "library" {
		return Rendering{}, nil
	}
	if r.Defaults != nil {
		loaded.Values = r.Defaults
	}
	values := Values{}.With(r.Values)
	if err := chartutil.ProcessDependencies(loaded, common.Values(values)); err != nil {
		return rendering, err
	}
	capabilities, err := r.capabilities()
	if err != nil {
		return rendering, err
	}
	options := common.ReleaseOptions{Name: cmp.Or(r.Name, "release-name"), Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
	scope, err := util.ToRenderValuesWithSchemaValidation(loaded, values, options, capabilities, true)
	if err != nil {
		return rendering, err
	}
	texts, err := engine.Render(loaded, scope)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		_, template, _ := strings.Cut(name, "/")
		if !strings.HasSuffix(name, "NOTES.txt") {
			rendering.Manifests = append(rendering.Manifests, Manifest{Template: template, Text: texts[name]})
		}
	}
	return rendering, err
}

// load does what `helm dependency build` would for the dependencies that are folders of the repository.
func (r *Rendering) load(folder string, depth int) (*chart.Chart, error) {
	loaded, err := loader.LoadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, dependency := range loaded.Metadata.Dependencies {
		if slices.ContainsFunc(loaded.Dependencies(), func(vendored *chart.Chart) bool { return vendored.Name() == dependency.Name }) {
			continue
		}
		path, isLocal := strings.CutPrefix(dependency.Repository, "file://")
		if !isLocal || depth == maxDepth {
			r.Missing = append(r.Missing, dependency.Name)
			continue
		}
		local, err := r.load(filepath.Join(folder, path), depth+1)
		if err != nil {
			return nil, err
		}
		loaded.AddDependency(local)
	}
	return loaded, nil
}

func (r Release) capabilities() (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.APIVersions)
	if r.KubeVersion == "" {
		return capabilities, nil
	}
	version, err := common.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("reading kubeVersion: %w", err)
	}
	capabilities.KubeVersion = *version
	return capabilities, nil
}
