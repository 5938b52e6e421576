package repo_test

import (
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestWhichPlacesGoToOneCluster(t *testing.T) {
	for name, c := range map[string]struct {
		instance, template string
		// twin has another template of the same name.
		twin string
		want bool
	}{
		"a catalog and its users":            {instance: "apps/e.yaml", template: "catalog/t.yaml", want: true},
		"two stages":                         {instance: "dev/e.yaml", template: "prod/t.yaml", want: false},
		"two stages below different folders": {instance: "apps/dev/e.yaml", template: "catalog/prod/t.yaml", want: false},
		"one stage below different folders":  {instance: "apps/dev/e.yaml", template: "catalog/dev/t.yaml", twin: "catalog/prod/t.yaml", want: true},
		"two clusters":                       {instance: "clusters/a/e.yaml", template: "clusters/b/t.yaml", want: false},
		"two overlays that are built":        {instance: "overlays/a/", template: "overlays/b/", want: false},
		"a cluster and what all share":       {instance: "clusters/a/e.yaml", template: "clusters/common/t.yaml", want: true},
		"files right in clusters":            {instance: "clusters/e.yaml", template: "clusters/t.yaml", want: true},
		"folders that define one object":     {instance: "east/e.yaml", template: "west/t.yaml", twin: "east/t.yaml", want: false},
	} {
		t.Run(name, func(t *testing.T) {
			at := func(place string, object map[string]any) repo.Object {
				return repo.Object{Place: place, Document: manifest.Document{Value: object}}
			}
			contents := repo.Contents{Objects: []repo.Object{at(c.instance, Engram(t)), at(c.template, Template(t))}}
			if c.twin != "" {
				contents.Objects = append(contents.Objects, at(c.twin, Template(t)))
			}
			Equal(t, "they meet", c.want, repo.FindClusters(contents).Nearness(c.instance, c.template) >= 0)
		})
	}
}
