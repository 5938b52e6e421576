package repo

import (
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A file that is taken off its kustomization's list stays in the repository, and a sync prunes its objects.

// WithoutPruned leaves out the objects that a kustomization built or an app applied in an earlier revision, and that none does now.
func (c Contents) WithoutPruned(earlier Contents) Contents {
	listed, synced := sets.New[string](), sets.New[string]()
	for _, o := range earlier.Objects {
		if o.Kustomization != "" && !o.isUnlisted {
			listed.Insert(o.source)
		}
		if o.Sync != nil {
			synced.Insert(o.source)
		}
	}
	isWhole := c.IsWhole(earlier)
	c.Objects = slices.DeleteFunc(slices.Clone(c.Objects), func(o Object) bool {
		return o.isUnlisted && listed.Has(o.source) || isWhole && o.Sync == nil && synced.Has(o.source)
	})
	return c
}

// isBelowKustomization reports a file whose folder, or one above it, has a kustomization.
func (r *reader) isBelowKustomization(name string) bool {
	for folder := realPath(name); folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if r.kustomizations[folder] != nil {
			return true
		}
	}
	return false
}

var commentedEntry = regexp.MustCompile(`(?m)^\s*(?:#+\s*-|-\s*#+)\s*["']?([^\s"']+)`)

// commentedOut returns the real paths of the list items that a kustomization has only as comments.
func (k *kustomization) commentedOut() (paths []string) {
	for _, match := range commentedEntry.FindAllSubmatch(head(k.name), -1) {
		paths = append(paths, realPath(k.resolve(string(match[1]))))
	}
	return paths
}
