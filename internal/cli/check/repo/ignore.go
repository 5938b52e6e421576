package repo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// ignoreRules are git's, for one walk. A nil one ignores nothing.
type ignoreRules struct {
	patterns []gitignore.Pattern
	// tracked has the files that git knows, and their folders. No rule holds for those.
	tracked func() sets.Set[string]
}

// readIgnoreRules starts with those of the repository above a folder. In a checkout of a revision every file is tracked.
func readIgnoreRules(folder string, isCheckout bool) *ignoreRules {
	if isCheckout {
		return nil
	}
	rules := &ignoreRules{tracked: sync.OnceValue(func() sets.Set[string] { return trackedPaths(folder) })}
	if root := GitRoot(folder); root != "" {
		rules.add(filepath.Join(root, ".git", "info", "exclude"), root)
		for _, above := range slices.Backward(slices.Collect(foldersAbove(folder))) {
			rules.enter(above)
		}
	}
	// A folder that is named is read, even if it is ignored.
	rules.patterns = slices.DeleteFunc(rules.patterns, func(p gitignore.Pattern) bool { return p.Match(segments(folder), true) == gitignore.Exclude })
	return rules
}

func (rules *ignoreRules) enter(folder string) {
	if rules != nil {
		rules.add(filepath.Join(folder, ".gitignore"), folder)
	}
}

func (rules *ignoreRules) add(name, folder string) {
	if !isRegular(name) {
		return
	}
	data, _ := manifest.ReadBytes(name) // git goes on without it too
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			rules.patterns = append(rules.patterns, gitignore.ParsePattern(line, segments(folder)))
		}
	}
}

func (rules *ignoreRules) has(path string, isFolder bool) bool {
	return rules != nil && gitignore.NewMatcher(rules.patterns).Match(segments(path), isFolder) && !rules.tracked().Has(path)
}

func segments(path string) []string { return strings.Split(absolute(path), string(os.PathSeparator)) }

// trackedPaths returns none outside a repository.
func trackedPaths(folder string) sets.Set[string] {
	listed, _ := git(folder, nil, "ls-files", "-z")
	paths := sets.New[string]()
	for name := range strings.SplitSeq(listed, "\x00") {
		for ; name != "." && name != ""; name = filepath.Dir(name) {
			paths.Insert(filepath.Join(folder, name))
		}
	}
	return paths
}

// sourceIgnores are the rules of .sourceignore files. What Flux never gets is not judged by itself either.
type sourceIgnores []gitignore.Pattern

func (rules *sourceIgnores) read(folder string) {
	if name := filepath.Join(folder, sourceignore.IgnoreFile); isRegular(name) {
		patterns, _ := sourceignore.ReadIgnoreFile(name, segments(folder)) // without them more is judged
		*rules = append(*rules, patterns...)
	}
}

// readAbove starts with the rules of the repository above a folder, unless those leave out the folder that is named.
func (rules *sourceIgnores) readAbove(folder string) {
	var above sourceIgnores
	for _, parent := range slices.Backward(slices.Collect(foldersAbove(folder))) {
		above.read(parent)
	}
	if GitRoot(folder) != "" && !above.has(folder, true) {
		*rules = append(*rules, above...)
	}
}

func (rules *sourceIgnores) has(path string, isFolder bool) bool {
	return len(*rules) > 0 && gitignore.NewMatcher(*rules).Match(segments(path), isFolder)
}
