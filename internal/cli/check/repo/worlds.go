package repo

// One repository often feeds several clusters, and does not say which files go where.
// Names of folders and files stand for different clusters where they
//   - are those of stages, such as dev and prod,
//   - are the folders in one called clusters, overlays or the like, or
//   - lie side by side and each define the same object.
// A place with none of these names is shared by all.

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

var (
	stageNames  = sets.New("dev", "development", "test", "qa", "uat", "stage", "staging", "preprod", "prod", "production")
	parentNames = sets.New("clusters", "environments", "envs", "overlays", "stages", "regions", "sites")
	sharedNames = sets.New("", "base", "bases", "common", "shared", "global", "all")
)

// stages is the family of the stage names. Any other is named after its parent folder.
const stages = "\x00"

// Clusters knows which places of a repository are applied to one cluster.
type Clusters struct {
	// families has, for a name, the sets of rival names that it is in.
	families map[string]sets.Set[string]
}

// FindClusters also learns from earlier revisions, about the names that are still there.
func FindClusters(current Contents, earlier ...Contents) Clusters {
	w := Clusters{families: map[string]sets.Set[string]{}}
	for _, o := range current.Objects {
		for _, name := range namesIn(o.Place) {
			w.families[name] = sets.New[string]()
		}
	}
	for _, contents := range append(earlier, current) {
		w.learnFromNames(contents)
		w.learnFromRepeats(contents.Objects)
	}
	return w
}

func (w Clusters) learnFromNames(contents Contents) {
	for _, o := range contents.Objects {
		names, parent := namesIn(o.Place), contents.Root
		for i, name := range names {
			if stageNames.Has(name) {
				w.add(name, stages)
			}
			if isFolder := i < len(names)-1; isFolder && parentNames.Has(parent) {
				w.add(name, path.Join(names[:i]...))
			}
			parent = name
		}
	}
}

func (w Clusters) learnFromRepeats(objects []Object) {
	places := map[string][]string{}
	for _, o := range objects {
		if IsJudged(o.Document) && objectName(o.Document) != "" {
			id := fieldpath.At[string](o.Object(), "metadata", "namespace") + "/" + nameOf(o.Document)
			places[id] = append(places[id], o.Place)
		}
	}
	for _, repeats := range places {
		slices.Sort(repeats)
		for i := range len(repeats) - 1 {
			shared, a, b := part(repeats[i], repeats[i+1])
			if len(a) > 0 && len(b) > 0 {
				w.add(a[0], path.Join(shared...))
				w.add(b[0], path.Join(shared...))
			}
		}
	}
}

func (w Clusters) add(name, family string) {
	if families, isPresent := w.families[name]; isPresent && !sharedNames.Has(name) {
		families.Insert(family)
	}
}

// Nearness is negative for places of different clusters. Otherwise it grows with
// the folders that they are both in, and then with the clusters' names that they share.
func (w Clusters) Nearness(from, to string) int {
	shared, a, b := part(from, to)
	nearness := len(shared) << 8
	for _, name := range a {
		families := w.families[name]
		if len(families) == 0 {
			continue
		}
		if slices.Contains(b, name) {
			nearness++
			continue
		}
		for _, other := range b {
			if !slices.Contains(a, other) && families.Intersection(w.families[other]).Len() > 0 {
				return -1
			}
		}
	}
	return nearness
}

// part returns the names that two places start with, and the rest of each.
func part(from, to string) (shared, a, b []string) {
	a, b = namesIn(from), namesIn(to)
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n], a[n:], b[n:]
}

// namesIn has a file's without its extension.
func namesIn(place string) []string {
	return strings.Split(strings.TrimSuffix(place, path.Ext(place)), "/")
}
