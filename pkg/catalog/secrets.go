package catalog

// A template's secret entries become volumes and environment variables of every
// instance's pod, with no check on the way.

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gantry-admission/gantry/pkg/finding"
)

type secret struct {
	Required     bool     `json:"required"`
	MountType    string   `json:"mountType"`
	EnvPrefix    string   `json:"envPrefix"`
	MountPath    string   `json:"mountPath"`
	ExpectedKeys []string `json:"expectedKeys"`
}

func (t *Template) checkSecrets() []finding.Finding {
	p := problems{rule: finding.CatalogSecrets}
	mounted := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.secrets)) {
		s, at := t.secrets[name], specPath.Child("secretSchema", name)
		p.oneOf(at.Child("mountType"), s.MountType, "env", "file", "both")
		if s.MountType == "file" || s.MountType == "both" {
			if len(validation.IsDNS1123Label("secret-"+name)) > 0 {
				p.add(at, "is mounted as the volume %s, which is not a valid name; use at most 56 lower-case letters, digits and '-'", finding.Quote("secret-"+name))
			}
			directory := path.Clean(cmp.Or(s.MountPath, "/etc/bubu/secrets/"+name))
			if other, taken := mounted[directory]; taken {
				p.add(at.Child("mountPath"), "is also where %s is mounted; give each secret its own", finding.Quote(other))
			}
			mounted[directory] = name
		} else if strings.TrimSpace(name) == "" {
			p.add(at, "has a blank name; name the secret")
		}
		if s.MountPath != "" && (!path.IsAbs(s.MountPath) || strings.Contains(s.MountPath, ":")) {
			p.add(at.Child("mountPath"), "%s must be an absolute path without ':'", finding.Quote(s.MountPath))
		}
		if s.EnvPrefix != "" && len(validation.IsEnvVarName(s.EnvPrefix)) > 0 {
			p.add(at.Child("envPrefix"), `%s cannot start an environment variable; write it like "API_"`, finding.Quote(s.EnvPrefix))
		}
		for i, key := range s.ExpectedKeys {
			if len(validation.IsConfigMapKey(key)) > 0 {
				p.add(at.Child("expectedKeys").Index(i), "%s cannot be a key of a Secret; use letters, digits, '-', '_' and '.'", finding.Quote(key))
			}
		}
	}
	return p.found
}

// checkSecrets never shows the values, in case one is a credential and not a Secret's name.
func (i *Instance) checkSecrets(t *Template) []finding.Finding {
	p := problems{rule: finding.InstanceSecrets}
	declared := slices.Sorted(maps.Keys(t.secrets))
	absent := slices.DeleteFunc(slices.Clone(declared), func(name string) bool {
		_, given := i.secrets[name]
		return given
	})
	for _, name := range slices.Sorted(maps.Keys(i.secrets)) {
		if _, known := t.secrets[name]; known || p.full() {
			continue
		}
		fix := "it takes none, so remove it"
		if meant := finding.Nearest(name, absent); meant != "" {
			fix = "did you mean " + finding.Quote(meant) + "?"
			absent = slices.DeleteFunc(absent, func(name string) bool { return name == meant })
		} else if len(declared) > 0 {
			fix = "it takes " + finding.List(declared)
		}
		p.add(specPath.Child("secrets", name), "is not a secret of template %s; %s", finding.Quote(t.name), fix)
	}
	for _, name := range absent {
		if t.secrets[name].Required {
			p.add(specPath.Child("secrets", name), "is required by template %s; set it to the name of a Secret", finding.Quote(t.name))
		}
	}
	return p.found
}
