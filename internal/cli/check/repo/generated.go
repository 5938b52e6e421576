package repo

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Some repositories have a script make a file before kustomize runs. That shows by a template of it, or by a rule of git's that
// ignores it. Such a file is not missing, unless an app builds the kustomization: Flux and Argo CD run no script.

var templateSuffixes = []string{".tpl", ".tmpl", ".template", ".example", ".sample"}

// templateOf returns the entry for a template of a file, beside it or in a folder called templates. It is "" if there is none.
func (k *kustomization) templateOf(entry string) string {
	folder, name := filepath.Split(entry)
	extension := filepath.Ext(name)
	for _, below := range []string{"", "templates"} {
		for _, suffix := range templateSuffixes {
			for _, template := range []string{name + suffix, strings.TrimSuffix(name, extension) + suffix + extension} {
				if path := filepath.Join(folder, below, template); k.hasFile(path) {
					return path
				}
			}
		}
	}
	return ""
}

// withTemplate returns the entry of a file's template where the file itself is still to be made, and otherwise the entry as it is.
func (k *kustomization) withTemplate(entry string) string {
	if remote.MatchString(entry) || exists(k.resolve(entry)) || k.templateOf(entry) == "" {
		return entry
	}
	k.noteGenerated(entry)
	return k.templateOf(entry)
}

// isGenerated is for a file that is not there, and has no template. A kustomization may also be a template itself.
func (k *kustomization) isGenerated(entry string) bool {
	rules := readIgnoreRules(k.folder, false)
	rules.enter(k.folder)
	return rules.has(k.resolve(entry), false) || slices.Contains(strings.Split(filepath.ToSlash(k.folder), "/"), "templates")
}

func (k *kustomization) noteGenerated(entry string) {
	k.toBeGenerated = append(k.toBeGenerated, k.faultAt(entry, "is not in the repository, and an app runs no script that makes it; commit it"))
}

func describeGenerated(entry string) string {
	return finding.Quote(entry) + ", which is still to be made"
}
