package repo

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/pkg/finding"
)

var extensions = []string{".yaml", ".yml", ".json"}

// found is what the paths hold, in their order.
type found struct {
	files, kustomizations, charts []string
}

func find(in Input) (*reader, found, error) {
	r := &reader{Input: in, root: commonFolder(in.Paths), files: map[string]*file{}, kustomizations: map[string]*kustomization{}}
	r.commentedOut, r.claimed = sets.New[string](), sets.New[string]()
	r.built, r.rendered = map[string]Contents{}, map[string]Contents{}
	if in.checkout != nil {
		r.root = in.checkout.root
	}
	r.Root = filepath.Base(r.root)
	for _, pattern := range in.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			return nil, found{}, fmt.Errorf("--exclude %s is not a pattern; close its brackets", finding.Quote(pattern))
		}
	}

	var all found
	for _, path := range in.Paths {
		if path == Stdin {
			continue
		}
		path = filepath.Clean(path)
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, found{}, err
		case r.isExcluded(path):
		case chartAbove(path) != "":
			all.charts = append(all.charts, chartAbove(path))
		case info.IsDir():
			r.walk(path, &all)
		default:
			r.findNamed(path, &all)
		}
	}
	return r, all, nil
}

func (r *reader) walk(folder string, all *found) {
	ignored := readIgnoreRules(folder, r.checkout != nil)
	r.sourceIgnored.readAbove(folder)
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		if err != nil {
			r.skip(path, "cannot be opened", false)
			return nil //nolint:nilerr // the other folders are still read
		}
		isLeftOut := name != "." && (r.isExcluded(path) || ignored.has(path, entry.IsDir()))
		switch {
		case !entry.IsDir():
			if !isLeftOut {
				all.addFile(path)
			}
		case isLeftOut, name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isPartOfChart(path):
			return fs.SkipDir
		default:
			r.sourceIgnored.read(path)
			if isChart(path) {
				all.charts = append(all.charts, path)
			}
			ignored.enter(path)
		}
		return nil
	})
}

func (all *found) addFile(path string) {
	switch {
	case isKustomization(path):
		all.kustomizations = append(all.kustomizations, path)
	case slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && isRegular(path):
		all.files = append(all.files, path)
	}
}

// findNamed takes a patch for the kustomization that it belongs to, as when a hook names each changed file.
func (r *reader) findNamed(path string, all *found) {
	if isKustomization(path) {
		all.kustomizations = append(all.kustomizations, path)
		return
	}
	for folder := range foldersAbove(path) {
		if name := kustomizationIn(folder); name != "" && hasPatchFile(name, path) {
			all.kustomizations = append(all.kustomizations, name)
			return
		}
	}
	all.files = append(all.files, path)
	r.file(path).isNamed = true
}

// foldersAbove yields those that hold a path, up to the top of its git repository. They are written as the path is.
func foldersAbove(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for !isGitRoot(path) && absolute(path) != filepath.Dir(absolute(path)) {
			path = filepath.Join(path, "..")
			if !yield(path) {
				return
			}
		}
	}
}

// FoldersUpFrom returns the folder of some paths, and those above it in its git repository. They lead from the working folder.
func FoldersUpFrom(paths []string) []string {
	common := commonFolder(paths)
	if common == "" {
		return nil
	}
	if fromHere, err := filepath.Rel(absolute("."), common); err == nil && !slices.ContainsFunc(paths, filepath.IsAbs) {
		common = fromHere
	}
	top := cmp.Or(GitRoot(common), absolute(".")) // outside git, the working folder stands for it
	above := slices.DeleteFunc(slices.Collect(foldersAbove(common)), func(folder string) bool { return !isWithin(absolute(folder), top) })
	return append([]string{common}, above...)
}

// AnchorPattern returns a pattern of paths that holds below one folder, wherever the command is run.
func AnchorPattern(folder, pattern string) string {
	pattern = filepath.ToSlash(filepath.Clean(pattern))
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return globCharacters.ReplaceAllString(filepath.ToSlash(absolute(folder)), `\$0`) + "/" + strings.TrimPrefix(pattern, "/")
}

var globCharacters = regexp.MustCompile(`[*?\[\]{}]`)

// isExcluded matches a pattern against a path and its folders: from the working folder, or from a path that was named.
// A pattern with no slash matches at any depth.
func (r *reader) isExcluded(path string) bool {
	if len(r.Exclude) == 0 {
		return false
	}
	if r.checkout != nil {
		path = r.checkout.inWorkTree(path)
	}
	fromHere, _ := filepath.Rel(absolute("."), absolute(path))
	spellings := []string{fromHere}
	for _, named := range r.Paths {
		if r.checkout != nil {
			named = r.checkout.inWorkTree(named)
		}
		if below, err := filepath.Rel(absolute(named), absolute(path)); err == nil && filepath.IsLocal(below) && below != "." {
			spellings = append(spellings, below)
		}
	}
	return slices.ContainsFunc(r.Exclude, func(pattern string) bool {
		pattern = filepath.ToSlash(filepath.Clean(pattern))
		if filepath.IsAbs(pattern) {
			return matchesOrIsBelow(pattern, absolute(path))
		}
		if !strings.Contains(pattern, "/") {
			return matchesOrIsBelow("**/"+pattern, spellings[len(spellings)-1]) || matchesOrIsBelow(pattern, fromHere)
		}
		return slices.ContainsFunc(spellings, func(spelling string) bool { return matchesOrIsBelow(pattern, spelling) })
	})
}

func matchesOrIsBelow(pattern, path string) bool {
	path = filepath.ToSlash(path)
	return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
}
