package catalog_test

import (
	"fmt"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

func TestUpgrade(t *testing.T) {
	const (
		tighter = "spec.configSchema.required: [channel]"
		breaks  = "catalog.breaks-instances spec"
	)
	for name, c := range map[string]struct {
		old, next, instance []string
		want, text          string
	}{
		"a harmless update":             {nil, []string{"spec.version: 1.3.0"}, nil, "", ""},
		"a break in a minor version":    {nil, []string{"spec.version: 1.3.0", tighter}, nil, breaks, `breaks 1 instance, "team/nightly"; announce the break by setting spec.version to 2.0.0`},
		"a break in a major version":    {nil, []string{"spec.version: 2.0.0-rc.1", tighter}, nil, breaks + " (advisory)", "spec.with.channel is required"},
		"a minor version below 1.0":     {[]string{"spec.version: 0.1.2"}, []string{"spec.version: 0.2.0", tighter}, nil, breaks + " (advisory)", ""},
		"a patch version below 1.0":     {[]string{"spec.version: 0.1.2"}, []string{"spec.version: 0.1.3", tighter}, nil, breaks, "spec.version to 0.2.0"},
		"an old version that is none":   {[]string{"spec.version: latest"}, []string{tighter}, nil, breaks + " (advisory)", ""},
		"a dropped mode":                {nil, []string{"spec.supportedModes: [deployment]"}, nil, breaks, "spec.mode"},
		"a new required secret":         {nil, []string{"spec.secretSchema.token.required: true"}, nil, breaks, "spec.secrets.token"},
		"a mere pin":                    {nil, []string{"spec.version: 1.2.1"}, []string{"spec.templateRef.version: 1.2.0"}, breaks + ".version (advisory)", `to "1.2.1"`},
		"a fault that it had already":   {[]string{tighter}, []string{"spec.version: 1.3.0", tighter}, nil, "", ""},
		"the repair of a broken schema": {[]string{"spec.configSchema.type: 7"}, []string{tighter}, nil, "", ""},
	} {
		upgrade := catalog.NewUpgrade(catalog.NewTemplate(Template(t, c.old...)), catalog.NewTemplate(Template(t, c.next...)))
		upgrade.Try(catalog.NewInstance(Edit(t, Engram(t, c.instance...), "metadata.namespace: team", "spec.with: {}")))
		Equal(t, name, c.want, places(upgrade.Findings(), "\x00"))
		Contains(t, fmt.Sprint(upgrade.Findings()), c.text)
	}
	if catalog.NewUpgrade(catalog.NewTemplate(Template(t)), catalog.NewTemplate(Template(t, "spec.description: new"))) != nil {
		t.Error("a new description needs no look at the instances")
	}
}

func TestVersionChange(t *testing.T) {
	for edit, want := range map[string]string{
		"spec.version: 1.3.0":     "",
		"spec.description: new":   "",
		"spec.version: 1.1.9":     "goes down from 1.2.0 to 1.1.9",
		"spec.image: other:1.2.0": "raise it to 1.2.1",
	} {
		found := catalog.NewTemplate(Template(t, edit)).CheckVersionChange(catalog.NewTemplate(Template(t)))
		Equal(t, edit, min(1, len(want)), len(found))
		Contains(t, fmt.Sprint(found), want)
	}
}
