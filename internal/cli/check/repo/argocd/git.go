package argocd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// gitGenerator makes an Application of each folder, or of each file's contents.
type gitGenerator struct {
	RepoURL     string         `json:"repoURL"`
	Directories []pathPattern  `json:"directories"`
	Files       []pathPattern  `json:"files"`
	Prefix      string         `json:"pathParamPrefix"`
	Values      map[string]any `json:"values"`
}

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

// selects lets an exclusion win, wherever it stands.
func selects(patterns []pathPattern, matches func(pattern string) bool) bool {
	has := func(exclude bool) bool {
		return slices.ContainsFunc(patterns, func(p pathPattern) bool { return p.Exclude == exclude && matches(p.Path) })
	}
	return has(false) && !has(true)
}

func (git gitGenerator) selects(name string, isFolder bool) bool {
	if isFolder {
		return selects(git.Directories, func(pattern string) bool {
			isMatch, _ := path.Match(pattern, name) // a malformed pattern matches nothing
			return isMatch
		})
	}
	return selects(git.Files, func(pattern string) bool { return matches(pattern, name) || doublestar.MatchUnvalidated(pattern, name) })
}

func (g generation) ofGit(git gitGenerator) (all []parameters, _ error) {
	root := g.root(git.RepoURL)
	if root == "" {
		return nil, errors.New("its git generator reads another repository")
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return nil //nolint:nilerr // the other folders are still read
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !git.selects(name, entry.IsDir()):
		case entry.IsDir():
			all = append(all, g.ofPath(git, name, ""))
		case entry.Type().IsRegular():
			documents, err := manifest.ReadFile(filepath.Join(root, name), nil)
			for _, d := range manifest.Flatten(documents) {
				all = append(all, Merged(d.Object(), g.ofPath(git, path.Dir(name), entry.Name())))
			}
			return err
		}
		return nil
	})
	for i := 0; i < len(all) && err == nil && git.Values != nil; i++ {
		all[i]["values"], err = g.fill(git.Values, all[i])
	}
	return all, err
}

// ofPath returns the parameters that describe a folder, and any file in it.
func (g generation) ofPath(git gitGenerator, folder, file string) parameters {
	parts := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		parts["filename"], parts["filenameNormalized"] = file, normalize(file)
	}
	described := parameters{"path": parts}
	segments := strings.Split(folder, "/")
	if g.IsGo {
		parts["path"], parts["segments"] = folder, segments
	} else {
		described["path"] = folder
		for name, value := range parts {
			described["path."+name] = value
		}
		for i, segment := range segments {
			described[fmt.Sprintf("path[%d]", i)] = segment
		}
	}
	if git.Prefix != "" {
		return parameters{git.Prefix: map[string]any(described)}
	}
	return described
}
