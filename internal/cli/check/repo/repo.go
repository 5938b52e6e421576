// Package repo reads a GitOps repository as its tools would: it follows the objects of Flux and Argo CD,
// builds kustomizations, renders charts, and knows where each field of the result was written.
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
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

const (
	// Stdin is the path that stands for standard input.
	Stdin = "-"
	// StdinName is the file of its documents.
	StdinName = "stdin"
)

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

// reader is one reading of an input.
type reader struct {
	Input
	Contents
	// root is the deepest folder that holds all the paths.
	root           string
	files          map[string]*file          // by real path
	kustomizations map[string]*kustomization // by the real path of their folder
	// commentedOut has the real paths that kustomizations list only in a comment.
	commentedOut  sets.Set[string]
	sourceIgnored sourceIgnores
	// claimed has the real paths that an app takes care of.
	claimed sets.Set[string]
	// built and rendered have what a kustomization and a chart give by themselves, by the real path of the folder.
	built, rendered map[string]Contents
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
	standalone, err := r.withApps(plain, all, found.charts)
	if err == nil {
		err = r.sync(standalone)
	}
	if err == nil {
		err = r.addUnapplied(all, found.charts)
	}
	if err != nil {
		return Contents{}, err
	}
	r.addPlain(plain)
	if stdinAt > 0 {
		r.addStdin()
	}
	pool := untyped.Pool{}
	for _, o := range r.Objects {
		pool.Share(o.Object())
	}
	return r.Contents, nil
}

// withApps returns the objects of the plain files, and of those kustomizations and charts that may hold an app.
func (r *reader) withApps(plain []*file, kustomizations []*kustomization, charts []string) (objects []Object, _ error) {
	for _, f := range plain {
		if !f.isUsed && !r.isPassedOver(f) {
			objects = append(objects, r.objectsOf(f)...)
		}
	}
	for _, k := range kustomizations {
		if !k.isPart && k.hasApps() && !r.sourceIgnored.has(k.name, false) {
			built, err := r.buildAlone(k)
			if err != nil {
				return nil, err
			}
			objects = append(objects, built.Objects...)
		}
	}
	for _, chart := range charts {
		if _, hasApps := surveyChart(chart); hasApps {
			rendered, err := r.renderAlone(chart)
			if err != nil {
				return nil, err
			}
			objects = append(objects, rendered.Objects...)
		}
	}
	return objects, nil
}

// addUnapplied adds what the kustomizations and the charts give that nothing else includes.
func (r *reader) addUnapplied(kustomizations []*kustomization, charts []string) error {
	for _, k := range kustomizations {
		if k.isPart || r.sourceIgnored.has(k.name, false) {
			continue
		}
		k.isPart = true // it may have been named twice
		built, err := r.buildAlone(k)
		if err != nil {
			return err
		}
		r.add(built)
	}
	for _, chart := range charts {
		if isJudged, _ := surveyChart(chart); !isJudged || r.isApplied(chart) || r.sourceIgnored.has(chart, true) {
			continue
		}
		r.claim(chart)
		rendered, err := r.renderAlone(chart)
		if err != nil {
			return err
		}
		r.add(rendered)
	}
	return nil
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
		if f.isUsed || r.isPassedOver(f) {
			continue
		}
		f.isUsed = true
		if f.isBroken() && isChartFile(f.name) {
			continue
		}
		r.reportFaults(f)
		beside := r.kustomizations[filepath.Dir(realPath(f.name))] != nil
		for _, o := range r.objectsOf(f) {
			if beside && kustomized.Has(nameOf(o.Document)) && IsJudged(o.Document) {
				r.skip(f.name, "looks like a patch that no kustomization lists", true)
				continue
			}
			r.Objects = append(r.Objects, o)
		}
	}
}

// isPassedOver reports a file that Flux or Argo CD is told not to read, unless the command line names it.
func (r *reader) isPassedOver(f *file) bool {
	return !f.isNamed && (f.isMarked || r.sourceIgnored.has(f.name, false))
}

// objectsOf returns those of a file as they stand.
func (r *reader) objectsOf(f *file) []Object {
	place, isUnlisted := r.place(f.name), r.isBelowKustomization(f.name)
	objects := make([]Object, len(f.documents))
	for i, d := range f.documents {
		objects[i] = Object{Document: d, Place: place, written: d, source: place, entry: f.name, isUnlisted: isUnlisted}
	}
	return objects
}

func (r *reader) addStdin() {
	f := &file{name: StdinName, isNamed: true}
	text, err := manifest.ReadText(f.name, r.Stdin)
	if err != nil {
		f.fail(err, true)
	} else {
		f.parse(withHelmSources(manifest.Section{File: f.name, Text: text}.Split()))
	}
	r.reportFaults(f)
	for _, d := range f.documents {
		o := Object{Document: d, Place: f.name}
		r.Objects = append(r.Objects, o)
		if IsApp(d) {
			r.leaveUnrendered(o, "on stdin it has no repository")
		}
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
		r.skip(f.name, "is a template that is not YAML yet; fill it in, and pipe it to: gantry check -", true)
	} else if f.otherFault != nil && !f.isJudged && (f.isNamed || f.isUnopened) {
		r.Skipped = append(r.Skipped, Skipped{Path: f.otherFault.Place(), Reason: f.otherFault.Message})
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

// isWithin takes absolute paths.
func isWithin(path, folder string) bool {
	rest, hasPrefix := strings.CutPrefix(path, folder)
	return hasPrefix && (rest == "" || os.IsPathSeparator(rest[0]) || strings.HasSuffix(folder, string(filepath.Separator)))
}

// IsWithinAny reports whether a path is one of some others, or lies below one. All are absolute.
func IsWithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return isWithin(path, folder) })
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
