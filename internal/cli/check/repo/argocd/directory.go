package argocd

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gobwas/glob"
)

// SkipMark in a file keeps Argo CD from reading it.
const SkipMark = "+argocd:skip-file-rendering"

// Directory has a source's settings for plain manifests.
type Directory struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

var extensions = []string{".yaml", ".yml", ".json", ".jsonnet"}

// Files returns those of a folder that Argo CD reads, and those that the patterns leave out.
func (d Directory) Files(folder string) (read, leftOut []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".":
		case entry.IsDir() && (!d.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir(), !slices.Contains(extensions, path.Ext(name)):
		case d.Exclude != "" && matches(d.Exclude, name), d.Include != "" && !matches(d.Include, name):
			leftOut = append(leftOut, filepath.Join(folder, name))
		default:
			read = append(read, filepath.Join(folder, name))
		}
		return nil //nolint:nilerr // the other folders are still read
	})
	return read, leftOut
}

// matches lets a * cross folders, as Argo CD does. A malformed pattern matches nothing.
func matches(pattern, name string) bool {
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(name)
}
