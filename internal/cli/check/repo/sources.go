package repo

import (
	"cmp"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// An app names its repository by a URL, and takes values from other objects. Both are looked for here.

func (s *syncer) noteSettings(objects []Object) {
	for _, o := range objects {
		if o.groupKind() == flux.ArtifactGeneratorKind {
			s.artifactGenerators = append(s.artifactGenerators, o)
		}
		if o.APIVersion() == "v1" && (o.Kind() == "ConfigMap" || o.Kind() == "Secret") || o.groupKind() == flux.GitRepositoryKind {
			s.settings[nameOf(o.Document)] = append(s.settings[nameOf(o.Document)], o)
		}
	}
}

// findSetting returns the object that an app refers to, as another app applies it or else as it is written.
// It returns nil where there is none for the app's cluster, or different ones are equally near.
func (s *syncer) findSetting(from Object, reference flux.Reference) map[string]any {
	namespace := cmp.Or(reference.Namespace, from.Namespace())
	candidates := slices.DeleteFunc(slices.Clone(s.settings[reference.Kind+"/"+reference.Name]), func(o Object) bool {
		isElsewhere := o.Sync != nil && from.Sync != nil && o.Destination() != from.Destination()
		return isElsewhere || namespace != "" && cmp.Or(o.Namespace(), namespace) != namespace
	})
	clusters := FindClusters(Contents{Root: s.Root, Objects: append(slices.Clip(candidates), from)})
	var best map[string]any
	most := -1
	for _, o := range candidates {
		rank := 2 * clusters.Nearness(from.Place, o.Place)
		if o.Sync != nil {
			rank++
		}
		switch {
		case rank > most:
			best, most = o.Object(), rank
		case rank == most && !reflect.DeepEqual(best, o.Object()):
			best = nil
		}
	}
	return best
}

// repositoryName is the same for each way to write a URL, and for a fork.
func repositoryName(url string) string {
	return strings.ToLower(strings.TrimSuffix(path.Base(strings.ReplaceAll(url, ":", "/")), ".git"))
}

// ownRepositories returns the names of the repository that holds an app: those of git's remotes, and that from which Flux was bootstrapped.
func (s *syncer) ownRepositories(app Object) sets.Set[string] {
	top := GitRoot(app.File)
	if s.checkout != nil {
		top = s.checkout.workTree
	}
	if s.ownNames[top] != nil {
		return s.ownNames[top]
	}
	names := sets.New[string]()
	if top != "" {
		remotes, _ := git(top, nil, "config", "--get-regexp", `^remote\..*\.url$`) // it fails where there is none
		for line := range strings.Lines(remotes) {
			names.Insert(repositoryName(strings.TrimSpace(line)))
		}
	}
	for _, source := range s.settings[flux.GitRepositoryKind.Kind+"/"+flux.Bootstrap] {
		names.Insert(repositoryName(fieldpath.At[string](specOf(source), "url")))
	}
	s.ownNames[top] = names
	return names
}

// source is a path in a repository that is here.
type source struct{ root, folder string }

// inRepository joins as the appliers do: no path leads above the top.
func inRepository(root, below string) string { return filepath.Join(root, filepath.Clean("/"+below)) }

// findSource returns where an app's folder is, or else why it is not here. The URL is "" if it is not known.
// Where the repository's own name is not known either, a folder that exists is taken to be meant.
func (s *syncer) findSource(app Object, url, below string) (_ source, whyNot string) {
	own := s.ownRepositories(app)
	if url != "" && len(own) > 0 && !own.Has(repositoryName(url)) {
		return source{}, "it is in the repository " + withoutCredentials(url)
	}
	for _, root := range s.possibleRoots(app) {
		if folder := inRepository(root, below); isFolder(folder) {
			return source{root: root, folder: folder}, ""
		}
	}
	return source{}, "this repository has no folder " + finding.Quote(below)
}

// possibleRoots has the top of git's repository first, then that of the input, and then the other folders above an app.
func (s *syncer) possibleRoots(app Object) []string {
	roots := slices.DeleteFunc(slices.Collect(foldersAbove(app.File)), func(folder string) bool { return absolute(folder) == filepath.Dir(absolute(folder)) })
	slices.SortStableFunc(roots, func(a, b string) int {
		rank := func(folder string) int {
			return slices.Index([]bool{isGitRoot(folder), absolute(folder) == s.root, true}, true)
		}
		return rank(a) - rank(b)
	})
	return roots
}

// fluxSource is findSource for a reference to one of Flux's sources. It also returns what Flux takes from there.
func (s *syncer) fluxSource(app Object, reference flux.Reference, below string) (_ source, _ flux.Artifact, whyNot string) {
	if reference.Kind == "ExternalArtifact" {
		reference, below = s.originOfArtifact(app, reference, below)
	}
	if reference.Kind != flux.GitRepositoryKind.Kind {
		return source{}, flux.Artifact{}, "it comes from the " + finding.Printable(reference.Kind) + " " + finding.Quote(reference.Name)
	}
	spec := fieldpath.At[map[string]any](s.findSetting(app, reference), "spec")
	url := fieldpath.At[string](spec, "url")
	isOwn := reference.Name == flux.Bootstrap || url != "" && s.ownRepositories(app).Has(repositoryName(url))
	found, whyNot := s.findSource(app, url, below)
	if whyNot == "" && !isOwn && found.folder == found.root { // which every repository has
		whyNot = "its GitRepository " + finding.Quote(reference.Name) + " is not known to be this one"
	}
	if whyNot != "" {
		return source{}, flux.Artifact{}, whyNot
	}
	key := [2]string{found.root, fieldpath.At[string](spec, "ignore")}
	if _, isRead := s.artifacts[key]; !isRead {
		s.artifacts[key] = flux.NewArtifact(key[0], key[1])
	}
	return found, s.artifacts[key], ""
}

// originOfArtifact returns the source and the folder that an ArtifactGenerator of the app's cluster copies, or else the ones that it is given.
func (s *syncer) originOfArtifact(app Object, artifact flux.Reference, below string) (flux.Reference, string) {
	clusters := FindClusters(Contents{Root: s.Root, Objects: append(slices.Clip(s.artifactGenerators), app)})
	for _, o := range s.artifactGenerators {
		var generator flux.ArtifactGenerator
		if clusters.Nearness(app.Place, o.Place) < 0 || untyped.Convert(specOf(o), &generator) != nil {
			continue
		}
		if origin, from, isKnown := generator.Origin(artifact.Name, below); isKnown {
			return origin, from
		}
	}
	return artifact, below
}
