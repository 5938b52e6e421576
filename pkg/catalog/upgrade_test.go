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
		"a harmless update": {next: []string{"spec.version: 1.3.0"}, want: ""},
		"a break in a minor version": {
			next: []string{"spec.version: 1.3.0", tighter}, want: breaks,
			text: `breaks 1 instance, "team/nightly"; announce the break by setting spec.version to 2.0.0`,
		},
		"a break in a major version": {next: []string{"spec.version: 2.0.0-rc.1", tighter}, want: breaks + " (advisory)", text: "spec.with.channel is required"},
		"a minor version below 1.0":  {old: []string{"spec.version: 0.1.2"}, next: []string{"spec.version: 0.2.0", tighter}, want: breaks + " (advisory)"},
		"a patch version below 1.0": {
			old: []string{"spec.version: 0.1.2"}, next: []string{"spec.version: 0.1.3", tighter}, want: breaks, text: "spec.version to 0.2.0",
		},
		"an old version that is none": {old: []string{"spec.version: latest"}, next: []string{tighter}, want: breaks + " (advisory)"},
		"a dropped mode":              {next: []string{"spec.supportedModes: [deployment]"}, want: breaks, text: "spec.mode"},
		"a new required secret":       {next: []string{"spec.secretSchema.token.required: true"}, want: breaks, text: "spec.secrets.token"},
		"a mere pin": {
			next: []string{"spec.version: 1.2.1"}, instance: []string{"spec.templateRef.version: 1.2.0"}, want: breaks + ".version (advisory)",
			text: `to "1.2.1"`,
		},
		"a fault that it had already":   {old: []string{tighter}, next: []string{"spec.version: 1.3.0", tighter}, want: ""},
		"the repair of a broken schema": {old: []string{"spec.configSchema.type: 7"}, next: []string{tighter}, want: ""},
	} {
		t.Run(name, func(t *testing.T) {
			upgrade := catalog.NewUpgrade(catalog.NewTemplate(Template(t, c.old...)), catalog.NewTemplate(Template(t, c.next...)))
			upgrade.Try(catalog.NewInstance(Edit(t, Engram(t, c.instance...), "metadata.namespace: team", "spec.with: {}")))
			Equal(t, "findings", c.want, places(upgrade.Findings(), "\x00"))
			Contains(t, fmt.Sprint(upgrade.Findings()), c.text)
		})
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
