package check

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// matrix is the clusters that an object is judged on.
type matrix struct {
	clusters []cluster.View
	// possible has a class for each of them. It is nil where there is only one cluster.
	possible *possible.Clusters
}

func (c *Checker) clustersFor(ctx context.Context, s *subject) (*matrix, error) {
	only := func(on cluster.View) (*matrix, error) { return &matrix{clusters: []cluster.View{on}}, nil }
	switch {
	case c.Live != nil:
		return only(cluster.NewHybrid(c.Live, s.files))
	case s.part.Nodes != nil:
		return only(cluster.NewOffline(*s.part.Nodes, s.files))
	}
	conditions := conditionsOf(s)
	var w *resolve.Workflow
	if schema := s.files.Schema(nvcre.WorkflowKind); conditions != nil && schema != nil {
		w, _ = resolve.Parse(conditions, schema.Props)
	}
	if w == nil {
		return only(cluster.NewOffline(cluster.AnyNodes(), s.files))
	}

	forced := fieldpath.At[string](conditions, "metadata", "annotations", workflow.AnnotationPlatform)
	all, err := possible.ClustersOf(ctx, w, fieldpath.At[[]any](conditions, "spec", "overrides"), forced)
	if err != nil {
		return nil, s.errorf("spec.overrides", "%v; name one cluster with --snapshot", err)
	}
	m := &matrix{possible: all}
	for _, class := range all.Classes {
		facts := class.Members[0]
		nodes, _ := cluster.Profile(facts.Platform, facts.Architecture) // the facts are of this profile
		nodes.Given = &facts
		m.clusters = append(m.clusters, cluster.NewOffline(nodes, s.files))
	}
	return m, nil
}

// conditionsOf returns a Workflow with the subject's overrides, or nil for a kind that has none.
func conditionsOf(s *subject) map[string]any {
	switch s.kind {
	case nvcre.WorkflowKind:
		return s.object
	case nvcre.WorkloadRunKind:
		return map[string]any{"spec": map[string]any{"overrides": fieldpath.At[any](s.object, "spec", "overrides")}}
	}
	return nil
}

// unmatched reports the overrides that match nowhere, unless a finding says why already.
func (m *matrix) unmatched(known map[engine.Ruling][]*possible.Class) (found []finding.Finding) {
	if m.possible == nil || m.possible.Failed {
		return nil
	}
	explained := sets.New[string]()
	for ruling := range known {
		explained.Insert(fieldpath.Ancestry(ruling.Path)...)
	}
	for _, i := range m.possible.Unmatched {
		path := field.NewPath("spec", "overrides").Index(i).Child("when")
		if !explained.Has(path.String()) {
			found = append(found, finding.New(finding.WorkflowDeadCondition, path, "matches on no platform and architecture; fix the condition, or remove the override"))
		}
	}
	return found
}

// class returns that of one of the clusters, or nil where there is no other.
func (m *matrix) class(index int) *possible.Class {
	if m.possible == nil {
		return nil
	}
	return m.possible.Classes[index]
}

// describe returns nil for all.
func (m *matrix) describe(classes []*possible.Class) []string {
	if m.possible == nil {
		return nil
	}
	return m.possible.Describe(classes...)
}
