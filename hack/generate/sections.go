package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
)

// section matches a list in a manifest that is written from the table of kinds. It
// follows its comment, which names a webhook path or all of them, and what to allow.
var section = regexp.MustCompile(`(?m)^( *)# Generated: the kinds of (\S+), with (operations|verbs) (\[.*\])\.\n(?: *(?:- apiGroups|  apiVersions|  operations|  resources|  verbs): .*\n)*`)

// fillSections lists the kinds of a component, or for "" those of every install.
func fillSections(file string, component adapters.Component) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	filled := section.ReplaceAllStringFunc(string(text), func(old string) string {
		parts := section.FindStringSubmatch(old)
		indent, path, key, allowed := parts[1], parts[2], parts[3], parts[4]
		comment, _, _ := strings.Cut(old, "\n")
		lines := []string{comment}
		groups, resources := resourcesOf(path, component)
		for _, group := range groups {
			lines = append(lines, fmt.Sprintf("%s- apiGroups: [%s]", indent, cmp.Or(group.Group, `""`)))
			if key == "operations" {
				lines = append(lines, fmt.Sprintf("%s  apiVersions: [%s]", indent, group.Version))
			}
			lines = append(lines,
				fmt.Sprintf("%s  resources: [%s]", indent, strings.Join(resources[group], ", ")),
				fmt.Sprintf("%s  %s: %s", indent, key, allowed))
		}
		return strings.Join(lines, "\n") + "\n"
	})
	return os.WriteFile(file, []byte(filled), 0o644)
}

func resourcesOf(path string, component adapters.Component) (groups []schema.GroupVersion, resources map[schema.GroupVersion][]string) {
	resources = map[schema.GroupVersion][]string{}
	for _, k := range adapters.All {
		if k.Component != component || !slices.Contains([]string{k.ValidatePath, k.MutatePath, "/*"}, path) {
			continue
		}
		group := k.GroupVersion()
		if resources[group] == nil {
			groups = append(groups, group)
		}
		plural, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
		resources[group] = append(resources[group], plural.Resource)
	}
	return groups, resources
}
