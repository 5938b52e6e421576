package flux

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ArtifactGeneratorKind is that of an object which copies parts of other sources into ExternalArtifacts.
var ArtifactGeneratorKind = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

// ArtifactGenerator is what is read of a spec.
type ArtifactGenerator struct {
	Sources []struct {
		Reference `json:",inline"`
		Alias     string `json:"alias"`
	} `json:"sources"`
	Artifacts []struct {
		Name string `json:"name"`
		Copy []struct {
			From string `json:"from"`
			To   string `json:"to"`
		} `json:"copy"`
	} `json:"artifacts"`
}

// Origin returns where a folder of an artifact is copied from. It knows only an artifact that is made of whole folders, which keep their places to each other.
func (g ArtifactGenerator) Origin(artifact, folder string) (source Reference, from string, isKnown bool) {
	var top string
	for _, a := range g.Artifacts {
		for i := 0; i < len(a.Copy) && a.Name == artifact; i++ {
			copied, isFolder := strings.CutSuffix(a.Copy[i].From, "/**")
			ownTop, keepsPlace := strings.CutSuffix(copied, strings.TrimSuffix(strings.TrimPrefix(a.Copy[i].To, "@artifact"), "/"))
			if !isFolder || !keepsPlace || top != "" && ownTop != top {
				return Reference{}, "", false
			}
			top = ownTop
		}
	}
	alias, below, _ := strings.Cut(top, "/")
	for _, s := range g.Sources {
		if "@"+s.Alias == alias {
			return s.Reference, path.Join(below, folder), true
		}
	}
	return Reference{}, "", false
}
