package check

import (
	"cmp"
	"slices"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
)

// Cluster is what is known of one that objects are applied to.
type Cluster struct {
	// Name and Paths are those in .gantry.yaml. The paths are absolute.
	Name  string
	Paths []string

	Policy *policy.Policy
	// Nodes is nil where they are not known. A Workflow is then judged for every platform and architecture that its conditions tell apart.
	Nodes *cluster.Nodes
	// CRDs, if set, are preferred to those of a snapshot, and to the stand-ins.
	CRDs *crd.Set
	// Applier is that of objects which no Flux or Argo CD of the input applies.
	Applier repo.Applier
}

func (c *Cluster) crds() *crd.Set {
	if c.CRDs == nil && c.Nodes != nil {
		return c.Nodes.CRDs()
	}
	return c.CRDs
}

// Rules returns those of every cluster's policy.
func (c *Checker) Rules() rule.Set {
	rules := slices.Clone(c.Policy.Rules())
	for _, named := range c.Named {
		for _, r := range named.Policy.Rules() {
			if rules.Find(r.ID).ID == "" {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

// part is the objects that go to one cluster, now and in the previous revision.
type part struct {
	*Cluster
	destination      string
	current, earlier []repo.Object
	// isNamed says that all of them are known to go there. Otherwise the names of their folders may tell further clusters apart.
	isNamed bool
}

// label names it in a report.
func (p *part) label() string {
	if p.Name != "" {
		return p.Name
	}
	return p.destination
}

// split returns the input by cluster: by those of .gantry.yaml, and within each by the destinations of its apps.
func (c *Checker) split(input repo.Contents) (parts []*part) {
	current, earlier := c.assign(input.Objects), c.assign(c.Base.Objects)
	for _, to := range append(slices.Clip(c.Named), &c.Cluster) {
		parts = append(parts, byDestination(to, current[to], earlier[to])...)
	}
	return parts
}

func (c *Checker) assign(objects []repo.Object) map[*Cluster][]repo.Object {
	assigned := map[*Cluster][]repo.Object{}
	for _, o := range objects {
		for _, to := range c.clustersOf(o) {
			assigned[to] = append(assigned[to], o)
		}
	}
	return assigned
}

// clustersOf goes by the name of an app's destination, or else by the first step of the object's route that is among any cluster's paths.
func (c *Checker) clustersOf(o repo.Object) []*Cluster {
	if i := slices.IndexFunc(c.Named, func(named *Cluster) bool { return named.Name == o.Destination() }); i >= 0 {
		return c.Named[i : i+1]
	}
	if len(c.Named) == 0 {
		return []*Cluster{&c.Cluster}
	}
	for _, step := range o.Route() {
		having := slices.DeleteFunc(slices.Clone(c.Named), func(named *Cluster) bool { return !repo.IsWithinAny(step, named.Paths) })
		if len(having) > 0 {
			return having
		}
	}
	return []*Cluster{&c.Cluster}
}

// byDestination keeps apart what apps send to different clusters. What no app applies is then a part of its own.
func byDestination(to *Cluster, current, earlier []repo.Object) (parts []*part) {
	var destinations []string
	for _, o := range current {
		if o.Sync != nil && !slices.Contains(destinations, o.Destination()) {
			destinations = append(destinations, o.Destination())
		}
	}
	if len(destinations) < 2 {
		return []*part{{Cluster: to, current: current, earlier: earlier, isNamed: to.Name != ""}}
	}
	where := func(objects []repo.Object, isSynced bool, destination string) []repo.Object {
		return slices.DeleteFunc(slices.Clone(objects), func(o repo.Object) bool { return (o.Sync != nil) != isSynced || o.Destination() != destination })
	}
	for _, destination := range destinations {
		parts = append(parts, &part{
			Cluster: to, destination: destination, current: where(current, true, destination), earlier: where(earlier, true, destination),
			isNamed: cmp.Or(to.Name, destination) != "",
		})
	}
	return append(parts, &part{Cluster: to, current: where(current, false, ""), earlier: where(earlier, false, ""), isNamed: to.Name != ""})
}

func (p *part) nearness(root string) cluster.Nearness {
	if p.isNamed {
		return repo.Clusters{}.Nearness
	}
	return repo.FindClusters(repo.Contents{Root: root, Objects: p.current}, repo.Contents{Root: root, Objects: p.earlier}).Nearness
}
