package possible

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Of all the clusters that a Workflow could meet, those on which the same
// overrides match give the same result. So one of each class is enough to judge.

const (
	// otherGPU stands for every architecture that no condition names.
	otherGPU = "other"
	// The limits keep a hostile Workflow from multiplying the work.
	maxNamed   = 64
	maxBounds  = 64
	maxClasses = 256
)

// Class is the facts of the clusters on which the same overrides match.
type Class struct{ Members []fleet.Facts }

// Clusters are the kinds of cluster that a Workflow's conditions tell apart.
type Clusters struct {
	Classes []*Class
	// Unmatched are the indexes of the overrides that match in none. Failed says that a condition fails in some.
	Unmatched []int
	Failed    bool

	all []fleet.Facts
}

// ClustersOf takes a Workflow with its overrides as they are written, and any platform that is forced on it.
func ClustersOf(ctx context.Context, w *resolve.Workflow, overrides []any, forced string) (*Clusters, error) {
	architectures, domains, err := namedBy(w, overrides)
	if err != nil {
		return nil, err
	}
	c := &Clusters{all: candidates(w, architectures, domains, forced)}
	byMatches, matched := map[string]*Class{}, sets.New[int]()
	for _, facts := range c.all {
		if ctx.Err() != nil {
			return nil, errors.New("there was no time to match the conditions against every kind of cluster")
		}
		matching := w.Matching(facts)
		matched.Insert(matching...)
		key := fmt.Sprint(matching)
		if byMatches[key] == nil {
			byMatches[key] = &Class{}
			c.Classes = append(c.Classes, byMatches[key])
		}
		byMatches[key].Members = append(byMatches[key].Members, facts)
	}
	if len(c.Classes) > maxClasses {
		return nil, fmt.Errorf("the conditions tell %d kinds of cluster apart, and the limit is %d", len(c.Classes), maxClasses)
	}
	c.Failed = matched.Has(-1)
	for i := range overrides {
		if !matched.Has(i) {
			c.Unmatched = append(c.Unmatched, i)
		}
	}
	return c, nil
}

var (
	quoted = regexp.MustCompile(`["']([a-z0-9]+)["']`)
	number = regexp.MustCompile(`\b[0-9]{1,6}\b`)
)

// namedBy returns the well-known architectures with those that a condition names, and the domain counts around each bound.
func namedBy(w *resolve.Workflow, overrides []any) (architectures []string, domains []int, _ error) {
	named, bounds := sets.New[string](), sets.New[int]()
	for _, override := range overrides {
		fields, _ := override.(map[string]any)
		when := fieldpath.At[map[string]any](fields, "when")
		expression := fieldpath.At[string](when, "expression")
		for _, match := range quoted.FindAllStringSubmatch(fmt.Sprintf("%q %s", when["gpuArchitecture"], expression), -1) {
			named.Insert(match[1])
		}
		for _, digits := range number.FindAllString(fmt.Sprint(fieldpath.At[any](when, "topology", "domainCount"), " ", expression), -1) {
			bound, _ := strconv.Atoi(digits)
			bounds.Insert(bound)
		}
	}
	named.Delete(fleet.Platforms()...).Delete("equals", "in", "simple", "topology")
	hasDomains := w.TopologyKey() != ""
	if named.Len() > maxNamed || hasDomains && bounds.Len() > maxBounds {
		return nil, nil, fmt.Errorf("the conditions name %d architectures and %d counts, and the limit is %d of each", named.Len(), bounds.Len(), maxNamed)
	}
	architectures = sets.List(named.Insert(profileArchitectures()...).Insert(otherGPU))
	if !hasDomains {
		return architectures, []int{0}, nil
	}
	counts := sets.New(1)
	for bound := range bounds {
		counts.Insert(max(0, bound-1), bound, bound+1)
	}
	return architectures, sets.List(counts), nil
}

// candidates crosses the platforms with the architectures and the domain counts.
func candidates(w *resolve.Workflow, architectures []string, domains []int, forced string) []fleet.Facts {
	all := make([]fleet.Facts, 0, len(fleet.Platforms())*len(architectures)*len(domains))
	mode := "simple"
	if w.TopologyKey() != "" {
		mode = "topology"
	}
	for _, platform := range fleet.Platforms() {
		if forced != platform && fleet.CheckPlatform(forced) == nil {
			continue
		}
		for _, arch := range architectures {
			facts, ok := profileFacts(platform, arch)
			if !ok {
				continue
			}
			for _, count := range domains {
				facts.TopologyMode, facts.DomainCount = mode, count
				all = append(all, facts)
				if facts.FabricVaries() && w.UsesFabric() {
					all = append(all, facts)
					all[len(all)-1].Fabric = "efa"
				}
			}
		}
	}
	return all
}

// wellKnown has the facts of each platform with each architecture of a profile.
var wellKnown = sync.OnceValue(func() map[[2]string]fleet.Facts {
	known := map[[2]string]fleet.Facts{}
	for _, platform := range fleet.Platforms() {
		for _, arch := range append(profileArchitectures(), otherGPU) {
			known[[2]string{platform, arch}], _ = detect(platform, arch)
		}
	}
	return known
})

func profileArchitectures() (names []string) {
	for _, profile := range fleet.Profiles() {
		names = append(names, profile[strings.Index(profile, "-")+1:])
	}
	return names
}

func profileFacts(platform, arch string) (_ fleet.Facts, ok bool) {
	if facts, isKnown := wellKnown()[[2]string{platform, arch}]; isKnown {
		return facts, true
	}
	return detect(platform, arch)
}

func detect(platform, arch string) (_ fleet.Facts, ok bool) {
	node, err := fleet.Profile(platform, arch)
	if err != nil {
		return fleet.Facts{}, false
	}
	return fleet.Inventory{Nodes: []*corev1.Node{node}}.SelectAll("").Facts, true
}

// Describe names the clusters of some classes as briefly as is exact: a whole
// platform as "oci/*", a whole architecture as "*/h100". It returns nil for all.
func (c *Clusters) Describe(classes ...*Class) []string {
	if len(classes) == len(c.Classes) {
		return nil
	}
	members := sets.New[fleet.Facts]()
	for _, class := range classes {
		members.Insert(class.Members...)
	}
	names := []func(fleet.Facts) string{
		func(f fleet.Facts) string { return f.Platform + "/*" },
		func(f fleet.Facts) string { return "*/" + f.Architecture },
		func(f fleet.Facts) string { return fmt.Sprintf("%d domains", f.DomainCount) },
		func(f fleet.Facts) string { return f.Platform + "/" + f.Architecture },
		func(f fleet.Facts) string { return f.Platform + "/" + f.Architecture + " with " + f.Fabric },
		func(f fleet.Facts) string { return fmt.Sprintf("%s/* in %d domains", f.Platform, f.DomainCount) },
		func(f fleet.Facts) string {
			return fmt.Sprintf("%s/%s with %s in %d domains", f.Platform, f.Architecture, f.Fabric, f.DomainCount)
		},
	}
	tooWide := sets.New[string]()
	for _, facts := range c.all {
		if members.Has(facts) {
			continue
		}
		for _, name := range names {
			tooWide.Insert(name(facts))
		}
	}
	described := sets.New[string]()
	for facts := range members {
		i := slices.IndexFunc(names, func(name func(fleet.Facts) string) bool { return !tooWide.Has(name(facts)) })
		described.Insert(names[i](facts))
	}
	return sets.List(described)
}
