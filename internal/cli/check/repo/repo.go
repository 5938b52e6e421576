// Package repo reads a GitOps repository as its tools would: it builds kustomizations,
// leaves Helm's templates alone, and knows where each field of the result was written.
package repo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// Stdin is the path that stands for it.
const Stdin = "-"

// Input names what is read.
type Input struct {
	// Paths are files, folders or [Stdin].
	Paths []string
	// Exclude has patterns of paths to leave out.
	Exclude []string
	Stdin   io.Reader

	// checkout, if set, holds another revision of the paths.
	checkout *checkout
}

// Contents are what would be applied, and what could not be told.
type Contents struct {
	Objects []Object
	// Unreadable has the faults that keep objects of Gantry's kinds from being read.
	Unreadable []*manifest.Error
	Skipped    []Skipped
	// Root is the name of the folder that all places are in.
	Root string
}

// Object is one as it would be applied.
type Object struct {
	manifest.Document
	// Place is its file, or its kustomization's folder with a final slash, below the root.
	Place string
	// Kustomization is the folder of the one that builds it, if any.
	Kustomization string

	origin *origin
	// source is the place of the file that defines it.
	source string
	// isUnlisted says that it lies where a kustomization could list it, and none does.
	isUnlisted bool
}

// Locate returns where a person would edit a field.
func (o Object) Locate(path string) manifest.Position {
	if o.origin != nil {
		return o.origin.locate(path)
	}
	return o.Document.Locate(path)
}

// Skipped is a part of the input that is not checked.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Judged says that it has one of the kinds that Gantry judges.
	Judged bool `json:"-"`
	// Unbuilt says further that it is a kustomization which cannot be built whole offline.
	Unbuilt bool `json:"-"`
}

// MayHideObjects reports whether objects of an earlier revision may now be in it: it has Gantry's kinds, and was not skipped then.
func (s Skipped) MayHideObjects(earlier Contents) bool {
	return s.Judged && !slices.ContainsFunc(earlier.Skipped, func(before Skipped) bool {
		return before.Judged && filepath.Base(before.Path) == filepath.Base(s.Path) && filepath.Base(filepath.Dir(before.Path)) == filepath.Base(filepath.Dir(s.Path))
	})
}

// reader is one reading of an input.
type reader struct {
	Input
	Contents
	// root is the deepest folder that holds all the paths.
	root           string
	files          map[string]*file          // by real path
	kustomizations map[string]*kustomization // by the real path of their folder
	// commentedOut has the real paths that kustomizations list only in a comment.
	commentedOut sets.Set[string]
}

// Read fails only where a path does not exist, a pattern is malformed, or a build runs away.
func Read(in Input) (Contents, error) {
	r, found, err := find(in)
	if err != nil {
		return Contents{}, err
	}
	stdinAt := slices.Index(in.Paths, Stdin)
	if stdinAt == 0 {
		r.addStdin()
	}
	plain := r.readAll(found.files)
	var all []*kustomization
	for _, name := range found.kustomizations {
		all = append(all, r.loadKustomization(name))
	}
	for _, k := range all {
		if k.isPart {
			continue
		}
		if err := r.build(k); err != nil {
			return Contents{}, err
		}
	}
	r.addPlain(plain)
	r.skipCharts(found.charts)
	if stdinAt > 0 {
		r.addStdin()
	}
	return r.Contents, nil
}

// Documents returns all that the files hold, with nothing built. Any fault is an error.
func Documents(in Input) (all []manifest.Document, _ error) {
	_, found, err := find(in)
	if err != nil {
		return nil, err
	}
	if slices.Contains(in.Paths, Stdin) {
		found.files = append(found.files, Stdin)
	}
	var errs []error
	for _, name := range found.files {
		documents, err := manifest.ReadFile(name, in.Stdin)
		all = append(all, manifest.Flatten(documents)...)
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

// Covers reports whether an input's paths stand for all of a base's. Single files do not stand for a folder, nor a folder for one above it.
func Covers(paths, base []string) bool {
	if !slices.ContainsFunc(base, isFolder) || slices.Contains(paths, Stdin) {
		return true
	}
	root, baseRoot := commonFolder(paths), commonFolder(base)
	isBelowBase := filepath.Base(root) != filepath.Base(baseRoot) && isFolder(filepath.Join(baseRoot, filepath.Base(root))) && !isFolder(filepath.Join(root, filepath.Base(root)))
	return slices.ContainsFunc(paths, isFolder) && !isBelowBase && (root == baseRoot || !isWithin(root, baseRoot))
}

// readAll reads each file once, however many links lead to it.
func (r *reader) readAll(names []string) (files []*file) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		f := r.file(name)
		files = append(files, f)
		group.Go(func() error {
			f.read()
			return nil
		})
	}
	_ = group.Wait()
	return files
}

// addPlain adds the objects of the files that no kustomization uses.
func (r *reader) addPlain(files []*file) {
	kustomized := r.kustomizedNames()
	for _, f := range files {
		if f.isUsed {
			continue
		}
		f.isUsed = true
		if f.faults != nil && r.skipChartFile(f) {
			continue
		}
		r.reportFaults(f)
		beside := r.kustomizations[filepath.Dir(realPath(f.name))] != nil
		place, isUnlisted := r.place(f.name), r.isBelowKustomization(f.name)
		for _, d := range f.documents {
			if beside && kustomized.Has(nameOf(d)) && IsJudged(d) {
				r.skip(f.name, "looks like a patch that no kustomization lists", true)
				continue
			}
			r.Objects = append(r.Objects, Object{Document: d, Place: place, source: place, isUnlisted: isUnlisted})
		}
	}
}

func (r *reader) addStdin() {
	f := &file{name: "stdin", isNamed: true}
	text, err := manifest.ReadText(f.name, r.Stdin)
	if err != nil {
		f.fail(err, true)
	} else {
		f.parse(withHelmSources(manifest.Section{File: f.name, Text: text}.Split()))
	}
	r.reportFaults(f)
	for _, d := range f.documents {
		r.Objects = append(r.Objects, Object{Document: d, Place: f.name})
	}
}

// reportFaults tells of a file once. What is wrong with another project's is its own affair.
func (r *reader) reportFaults(f *file) {
	if f.isReported {
		return
	}
	f.isReported = true
	r.Unreadable = append(r.Unreadable, f.faults...)
	if f.isTemplate && !f.isJudged {
		r.skip(f.name, "is a template that is no YAML yet; fill it in, and pipe it to: gantry check -", true)
	} else if f.otherFault != nil && !f.isJudged && (f.isNamed || f.isUnopened) {
		r.Skipped = append(r.Skipped, Skipped{Path: f.otherFault.Place(), Reason: f.otherFault.Message})
	}
}

func (r *reader) skip(path, reason string, isJudged bool) {
	r.addSkipped(Skipped{Path: path, Reason: reason, Judged: isJudged})
}

func (r *reader) addSkipped(skipped Skipped) {
	if !slices.Contains(r.Skipped, skipped) {
		r.Skipped = append(r.Skipped, skipped)
	}
}

func (r *reader) place(path string) string {
	below, _ := filepath.Rel(r.root, absolute(path)) // both are absolute
	return filepath.ToSlash(below)
}

// commonFolder returns the deepest one that holds all the paths.
func commonFolder(paths []string) (root string) {
	for _, path := range paths {
		if path == Stdin {
			continue
		}
		folder := absolute(path)
		if !isFolder(folder) {
			folder = filepath.Dir(folder)
		}
		if root == "" {
			root = folder
		}
		for !isWithin(folder, root) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	return root
}

func isWithin(path, folder string) bool {
	below, err := filepath.Rel(folder, path)
	return err == nil && below != ".." && !strings.HasPrefix(below, ".."+string(filepath.Separator))
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // without a working folder no relative path has been found
	return full
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(absolute(path)); err == nil {
		return resolved
	}
	return absolute(path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isRegular is false for a pipe or a device, whose reading may never end.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
