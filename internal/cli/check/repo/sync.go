package repo

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cli/check/repo/argocd"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Flux and Argo CD are told what to apply by objects of their own, called apps here, and what those apply may hold further
// apps. Reading starts from the apps that no other leads to. What they reach is not judged by itself as well.

// Applier is the tool that sends an object to a cluster.
type Applier string

// The appliers.
const (
	Kubectl Applier = "kubectl"
	Helm    Applier = "helm"
	Flux    Applier = "flux"
	ArgoCD  Applier = "argocd"
)

// Sync is how Flux or Argo CD applies the objects of one app.
type Sync struct {
	// App is its kind and name.
	App     string
	Account string
	// Namespace is that of objects which name none.
	Namespace string
	// Destination is "" for the cluster that the first app is in, unless that is where Flux was bootstrapped.
	Destination string
	// Recreates says that an object is deleted and made anew where it cannot be updated.
	Recreates bool

	route []string
}

// app is one of those objects, as it is read.
type app interface {
	// folders are those of the repository that it applies.
	folders() []string
	// needs are the ConfigMaps and Secrets from which it takes values.
	needs() []flux.Reference
	// apply fails only where a build runs away.
	apply() error
}

// readerOf returns nil for a kind that is no app. A reader returns nil for a part of an app, such as a patch.
func readerOf(d manifest.Document) func(*syncer, Object) (app, error) {
	switch schema.FromAPIVersionAndKind(d.APIVersion(), d.Kind()).GroupKind() {
	case flux.KustomizationKind:
		return readFluxKustomization
	case flux.HelmReleaseKind:
		return readHelmRelease
	case argocd.ApplicationKind:
		return readApplication
	case argocd.ApplicationSetKind:
		return readApplicationSet
	}
	return nil
}

// IsApp reports one of the objects that tell Flux or Argo CD what to apply.
func IsApp(d manifest.Document) bool { return readerOf(d) != nil }

// maxApps bounds those that are followed, since a chart of apps can lead to itself with ever new names.
const maxApps = 5000

// syncer follows the apps of one input.
type syncer struct {
	*reader
	waiting []pending
	// followed has a key for each app that has been read.
	followed sets.Set[string]
	// settings are the ConfigMaps, the Secrets and the GitRepositories, by kind and name.
	settings           map[string][]Object
	artifactGenerators []Object
	// ownNames has, by the top of a git repository, the names of its remotes.
	ownNames  map[string]sets.Set[string]
	artifacts map[[2]string]flux.Artifact
}

type pending struct {
	app
	object Object
}

// sync takes the objects that the input has without following any app.
func (r *reader) sync(standalone []Object) error {
	s := &syncer{
		reader: r, followed: sets.New[string](), settings: map[string][]Object{},
		ownNames: map[string]sets.Set[string]{}, artifacts: map[[2]string]flux.Artifact{},
	}
	s.noteSettings(standalone)
	var all []pending
	for _, o := range standalone {
		if read := s.readApp(o); read != nil {
			all = append(all, pending{app: read, object: o})
		}
	}
	// An app in a folder that another applies comes second. As a rule it has been reached by then.
	first, second := splitByReach(all)
	for _, s.waiting = range [][]pending{first, second} {
		for len(s.waiting) > 0 {
			if err := s.followNext(); err != nil {
				return err
			}
		}
	}
	return nil
}

func splitByReach(all []pending) (unreached, reached []pending) {
	folders, entries := make([][]string, len(all)), make([]string, len(all))
	for i, p := range all {
		entries[i] = absolute(p.object.entry)
		for _, folder := range p.folders() {
			folders[i] = append(folders[i], absolute(folder))
		}
	}
	for i, p := range all {
		isReached := false
		for other := range all {
			isReached = isReached || IsWithinAny(entries[i], folders[other]) && !IsWithinAny(entries[other], folders[i])
		}
		if isReached {
			reached = append(reached, p)
		} else {
			unreached = append(unreached, p)
		}
	}
	return unreached, reached
}

// readApp returns nil for any other object.
func (s *syncer) readApp(o Object) app {
	read := readerOf(o.Document)
	if read == nil {
		return nil
	}
	found, err := read(s, o)
	if err != nil {
		s.leaveUnrendered(o, "its spec cannot be read, since "+err.Error())
	}
	return found
}

// followNext prefers an app whose values are there, since another app may still bring them.
func (s *syncer) followNext() error {
	i := max(0, slices.IndexFunc(s.waiting, func(p pending) bool {
		return !slices.ContainsFunc(p.needs(), func(need flux.Reference) bool { return s.findSetting(p.object, need) == nil })
	}))
	next := s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	o := next.object
	key := untyped.Digest([]any{o.Place, o.Namespace(), nameOf(o.Document), o.Object()["spec"]})
	switch {
	case s.followed.Has(key), o.Sync == nil && s.isApplied(o.entry):
		return nil
	case len(s.followed) == maxApps:
		s.leaveUnrendered(o, fmt.Sprintf("it is past the limit of %d apps", maxApps))
		s.waiting = nil
		return nil
	}
	s.followed.Insert(key)
	return next.apply()
}

// newSync returns that of an app, to the cluster that the app itself is in unless it names another.
func newSync(of Object, remoteCluster string) *Sync {
	sync := &Sync{App: nameOf(of.Document), Destination: cmp.Or(remoteCluster, of.Destination())}
	if of.Sync != nil {
		sync.route = of.Sync.route
	}
	sync.route = append(slices.Clip(sync.route), absolute(of.entry))
	return sync
}

// deliver adds what an app applies, and has the apps among that followed next.
func (s *syncer) deliver(by Object, applier Applier, sync *Sync, contents Contents) {
	var further []pending
	for i := range contents.Objects {
		o := &contents.Objects[i]
		o.Place, o.Applier, o.Sync, o.isUnlisted = by.Place, applier, sync, false
	}
	s.noteSettings(contents.Objects)
	for _, o := range contents.Objects {
		if read := s.readApp(o); read != nil {
			further = append(further, pending{app: read, object: o})
		}
	}
	s.waiting = append(further, s.waiting...)
	s.add(contents)
}

func (r *reader) leaveUnrendered(app Object, why string) {
	r.skipUnbuilt(app.File, "the "+describe(app)+" is not rendered: "+why)
}

func describe(o Object) string { return o.Kind() + " " + finding.Quote(objectName(o.Document)) }

func specOf(o Object) map[string]any { return fieldpath.At[map[string]any](o.Object(), "spec") }

// faultAt returns one at a field of an object.
func (o Object) faultAt(path, problem string) *manifest.Error {
	at := o.Locate(path)
	return &manifest.Error{File: at.File, Line: at.Line, Message: problem}
}

// claim marks a file, or the folder of a kustomization or a chart, as one that an app takes care of.
func (r *reader) claim(entry string) {
	key := realPath(entry)
	r.claimed.Insert(key)
	if k := r.kustomizations[key]; k != nil {
		k.isPart = true
	}
	if f := r.files[key]; f != nil {
		f.isUsed = true
	}
}

// isApplied reports a standalone entry that an app has turned out to reach.
func (r *reader) isApplied(entry string) bool {
	key := realPath(entry)
	k, f := r.kustomizations[key], r.files[key]
	return r.claimed.Has(key) || k != nil && k.isPart || f != nil && f.isUsed
}
