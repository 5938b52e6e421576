package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Of all the clusters that a Workflow could meet, those on which the same
// overrides match give the same result. So one of each class is judged.

const (
	// otherGPU stands for every architecture that no condition names.
	otherGPU = "other"
	// The limits keep a hostile Workflow from multiplying the work.
	maxNamed   = 32
	maxCounts  = 16
	maxClasses = 256
)

type class struct {
	cluster kinds.Cluster
	members []fleet.Facts
}

type matrix struct {
	classes []*class
	// all is nil where there is only one cluster.
	all       []fleet.Facts
	overrides int
	matched   sets.Set[int]
}

func (c *Checker) clustersFor(s subject) (*matrix, error) {
	only := func(on kinds.Cluster) (*matrix, error) { return &matrix{classes: []*class{{cluster: on}}}, nil }
	switch {
	case c.Live != nil:
		return only(cluster.NewHybrid(c.Live, c.Files))
	case c.Nodes != nil:
		return only(cluster.NewOffline(*c.Nodes, c.Files))
	}
	conditions := conditionsOf(s)
	var w *resolve.Workflow
	if schema := c.Files.Schema(nvcre.WorkflowKind); conditions != nil && schema != nil {
		w, _ = resolve.Parse(conditions, schema.Props)
	}
	if w == nil {
		return only(cluster.NewOffline(cluster.AnyNodes(), c.Files))
	}

	overrides := fieldpath.At[[]any](conditions, "spec", "overrides")
	m := &matrix{overrides: len(overrides), matched: sets.New[int]()}
	m.all = candidates(w, overrides, fieldpath.At[string](conditions, "metadata", "annotations", workflow.AnnotationPlatform))
	byMatches := map[string]*class{}
	for _, facts := range m.all {
		matching := w.Matching(facts)
		m.matched.Insert(matching...)
		key := fmt.Sprint(matching)
		if byMatches[key] == nil {
			nodes, _ := cluster.Profile(facts.Platform, facts.Architecture) // candidates has built it before
			nodes.Given = &facts
			byMatches[key] = &class{cluster: cluster.NewOffline(nodes, c.Files)}
			m.classes = append(m.classes, byMatches[key])
		}
		byMatches[key].members = append(byMatches[key].members, facts)
	}
	if len(m.classes) > maxClasses {
		return nil, s.Errorf("spec.overrides", "the conditions tell %d kinds of cluster apart, and the limit is %d; name one with --nodes-file", len(m.classes), maxClasses)
	}
	return m, nil
}

// conditionsOf returns a Workflow with the subject's overrides, or nil for a kind that has none.
func conditionsOf(s subject) map[string]any {
	switch s.kind {
	case nvcre.WorkflowKind:
		return s.Object()
	case nvcre.WorkloadRunKind:
		return map[string]any{"spec": map[string]any{"overrides": fieldpath.At[any](s.Object(), "spec", "overrides")}}
	}
	return nil
}

var (
	quoted = regexp.MustCompile(`["']([a-z0-9]+)["']`)
	number = regexp.MustCompile(`\b[0-9]{1,6}\b`)
)

// candidates crosses the platforms with the well-known architectures and those
// that a condition names, and with the domain counts around each bound.
func candidates(w *resolve.Workflow, overrides []any, forced string) (all []fleet.Facts) {
	named, counts := sets.New[string](), sets.New(1)
	for _, override := range overrides {
		fields, _ := override.(map[string]any)
		when := fieldpath.At[map[string]any](fields, "when")
		expression := fieldpath.At[string](when, "expression")
		for _, match := range quoted.FindAllStringSubmatch(fmt.Sprintf("%q %s", when["gpuArchitecture"], expression), -1) {
			named.Insert(match[1])
		}
		for _, digits := range number.FindAllString(fmt.Sprint(fieldpath.At[any](when, "topology", "domainCount"), " ", expression), maxCounts) {
			n, _ := strconv.Atoi(digits)
			counts.Insert(max(0, n-1), n, n+1)
		}
	}
	named.Delete(fleet.Platforms()...).Delete("equals", "in", "simple", "topology")
	architectures := sets.New(sets.List(named)[:min(named.Len(), maxNamed)]...).Insert(otherGPU)
	for _, profile := range fleet.Profiles() {
		architectures.Insert(profile[strings.Index(profile, "-")+1:])
	}
	domains, mode := []int{0}, "simple"
	if w.TopologyKey() != "" {
		domains, mode = sets.List(counts)[:min(counts.Len(), maxCounts)], "topology"
	}

	for _, platform := range fleet.Platforms() {
		if forced != platform && fleet.CheckPlatform(forced) == nil {
			continue
		}
		for _, arch := range sets.List(architectures) {
			facts, ok := profileFacts(platform, arch)
			for i := 0; ok && i < len(domains); i++ {
				facts.TopologyMode, facts.DomainCount = mode, domains[i]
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

var detected sync.Map // of a platform and an architecture to their fleet.Facts

func profileFacts(platform, arch string) (fleet.Facts, bool) {
	key := [2]string{platform, arch}
	if facts, ok := detected.Load(key); ok {
		return facts.(fleet.Facts), true
	}
	node, err := fleet.Profile(platform, arch)
	if err != nil {
		return fleet.Facts{}, false
	}
	facts := fleet.Inventory{Nodes: []*corev1.Node{node}}.SelectAll("").Facts
	detected.Store(key, facts)
	return facts, true
}

// unmatched reports the overrides that match nowhere, unless a finding says why already.
func (m *matrix) unmatched(known map[engine.Ruling][]*class) (found []finding.Finding) {
	explained := sets.New[string]()
	for ruling := range known {
		explained.Insert(fieldpath.Ancestry(ruling.Path)...)
	}
	for i := 0; i < m.overrides && !m.matched.Has(-1); i++ {
		path := field.NewPath("spec", "overrides").Index(i).Child("when")
		if !m.matched.Has(i) && !explained.Has(path.String()) {
			found = append(found, finding.New(finding.WorkflowDeadCondition, path, "matches on no platform and architecture; fix the condition, or remove the override"))
		}
	}
	return found
}

// describe names the clusters of some classes as briefly as is exact: a whole
// platform as "oci/*", a whole architecture as "*/h100". It returns nil for all.
func (m *matrix) describe(classes []*class) []string {
	if len(classes) == len(m.classes) {
		return nil
	}
	members := sets.New[fleet.Facts]()
	for _, c := range classes {
		members.Insert(c.members...)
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
	for _, facts := range m.all {
		for i := 0; !members.Has(facts) && i < len(names); i++ {
			tooWide.Insert(names[i](facts))
		}
	}
	described := sets.New[string]()
	for facts := range members {
		i := slices.IndexFunc(names, func(name func(fleet.Facts) string) bool { return !tooWide.Has(name(facts)) })
		described.Insert(names[i](facts))
	}
	return sets.List(described)
}
