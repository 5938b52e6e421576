package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/gantry-admission/gantry/internal/cli/check/repo/argocd"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

const (
	// maxSize bounds the fields and items of a document, each of which takes some hundred bytes to parse.
	// An object that the API server would store has fewer.
	maxSize = 1_000_000
	// maxOtherSize is ample for the other projects' objects that a run meets.
	maxOtherSize = 100_000
	// headBytes is how much is looked at of a file that cannot be read whole.
	headBytes = 64 << 10
)

// file is one of manifests, or a patch.
type file struct {
	name string
	read func()
	// isNamed says that the command line names it, and isUsed that its objects are taken care of.
	isNamed, isUsed, isReported bool

	documents []manifest.Document
	// isJudged says that it has, or seems meant to have, an object of Gantry's kinds.
	isJudged bool
	// faults are those that kubectl would stop at, in a file that is judged.
	faults []*manifest.Error
	// otherFault is the first of any other, and isUnopened says that nothing is known of the contents.
	otherFault *manifest.Error
	isUnopened bool
	// isTemplate says that it has a workload that is YAML only once it has been filled in.
	isTemplate bool
	// isMarked says that it tells Argo CD to pass over it.
	isMarked bool
	// isMalformed says that it is no YAML at all, so that kustomize would stop at it too.
	isMalformed bool
}

func (r *reader) file(name string) *file {
	key := realPath(name)
	if r.files[key] == nil {
		f := &file{name: name}
		f.read = sync.OnceFunc(f.readOnce)
		r.files[key] = f
	}
	return r.files[key]
}

func (f *file) isBroken() bool { return f.faults != nil || f.otherFault != nil }

func (f *file) readOnce() {
	data, err := manifest.ReadBytes(f.name)
	if err != nil {
		f.isUnopened = true
		f.fail(err, f.isNamed || mentionsJudgedKind(head(f.name)))
		return
	}
	f.isMarked = bytes.Contains(data, []byte(argocd.SkipMark))
	text, err := manifest.DecodeText(f.name, data)
	if err != nil {
		f.fail(err, slices.ContainsFunc(manifest.Section{Text: data}.Split(), seemsJudged))
		return
	}
	f.parse(manifest.Section{File: f.name, Text: text}.Split())
}

func head(name string) []byte {
	if !isRegular(name) {
		return nil
	}
	opened, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = opened.Close() }()
	data, _ := io.ReadAll(io.LimitReader(opened, headBytes))
	return data
}

// parsed is what a section holds.
type parsed struct {
	documents  []manifest.Document
	err        error
	isJudged   bool
	isTemplate bool
}

func (f *file) parse(sections []manifest.Section) {
	results := make([]parsed, len(sections))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(sections), func(i int) { results[i] = parseSection(sections[i]) })

	f.isJudged = slices.ContainsFunc(results, func(p parsed) bool { return p.isJudged })
	for _, p := range results {
		if p.isTemplate {
			f.isTemplate = true
		}
		if p.err != nil {
			f.fail(p.err, p.isJudged || f.isJudged && manifest.IsSyntax(p.err))
		}
		for _, d := range p.documents {
			f.add(d)
		}
	}
}

// snapshotMark is that of a file of `gantry snapshot`, whose objects are in the cluster already.
var snapshotMark = regexp.MustCompile(`(?m)^\s{0,2}"?kind"?: "?` + cluster.ClusterSnapshotKind)

func parseSection(section manifest.Section) parsed {
	if bytes.Contains(section.Text, []byte(cluster.ClusterSnapshotKind)) && snapshotMark.Match(section.Text) {
		return parsed{}
	}
	if size := section.Size(); size > maxSize || size > maxOtherSize && !mentionsJudgedKind(section.Text) {
		message := fmt.Sprintf("has a document past the limit of %d fields and items; split it with ---", maxSize)
		return parsed{err: &manifest.Error{File: section.File, Line: section.LinesBefore + 1, Message: message}, isJudged: seemsJudged(section)}
	}
	documents, err := section.Documents()
	if err != nil && isWorkloadTemplate(section) {
		return parsed{err: err, isTemplate: true}
	}
	if err != nil {
		return parsed{err: err, isJudged: seemsJudged(section) || isBrokenApp(section)}
	}
	documents = manifest.Flatten(documents)
	isMeant := func(d manifest.Document) bool { return IsJudged(d) || Misnamed(d) != nil }
	return parsed{documents: documents, isJudged: slices.ContainsFunc(documents, isMeant)}
}

func (f *file) add(d manifest.Document) {
	switch misnamed := Misnamed(d); {
	case misnamed != nil:
		f.fail(misnamed, true)
	case d.Kind() != "" && d.APIVersion() != "":
		f.documents = append(f.documents, d)
	case f.isJudged:
		f.fail(d.Errorf("", "is a document with no apiVersion or no kind, which kubectl refuses; add them, or remove the --- above it"), true)
	}
}

func (f *file) fail(err error, isJudged bool) {
	fault := asFault(f.name, err)
	switch {
	case isJudged:
		f.isJudged, f.faults = true, append(f.faults, fault)
	case f.otherFault == nil:
		f.otherFault, f.isMalformed = fault, manifest.IsSyntax(err)
	}
}

func asFault(name string, err error) *manifest.Error {
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return fault
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return &manifest.Error{File: name, Message: "cannot be read: " + err.Error()}
}
