package check

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/internal/workload"
)

// verdicts are the engine's on one object, for each kind of cluster that it is judged on.
type verdicts struct {
	// rulings has for each the kinds of cluster that give it, or nil if all do.
	rulings    map[engine.Ruling][]string
	notChecked []string
	plan       *engine.Plan
}

func (c *Checker) verdictsOn(ctx context.Context, s *subject) (v verdicts, _ error) {
	m, err := c.clustersFor(ctx, s)
	if err != nil {
		return v, err
	}
	revisions := sync.OnceValues(func() (revisions, error) { return c.revisionsOf(ctx, m.clusters[0], s) })
	seenIn := map[engine.Ruling][]*possible.Class{}
	for i, on := range m.clusters {
		var verdict engine.Verdict
		r, err := revisions()
		if err == nil {
			v.notChecked = append(v.notChecked, r.uncovered...)
			verdict, err = c.admit(ctx, on, s, r)
		}
		if c.Live != nil {
			verdict, err = c.withWebhook(ctx, s, verdict, err)
		}
		if err != nil {
			return v, s.couldNotCheck(err)
		}
		v.plan = verdict.Plan
		for _, ruling := range verdict.Rulings {
			seenIn[ruling] = append(seenIn[ruling], m.class(i))
		}
		v.notChecked = append(v.notChecked, verdict.NotChecked...)
	}
	dead, err := c.engine(m.clusters[0], s).Rule(ctx, workload.Request{Object: s.object, Namespace: s.namespace, User: c.userOf(s)}, m.unmatched(seenIn))
	for _, ruling := range dead.Rulings {
		seenIn[ruling] = m.possible.Classes
	}
	v.rulings = make(map[engine.Ruling][]string, len(seenIn))
	for ruling, classes := range seenIn {
		v.rulings[c.afterSync(s, ruling)] = m.describe(classes)
	}
	slices.Sort(v.notChecked)
	v.notChecked = slices.Clone(slices.Compact(v.notChecked))
	return v, err
}

func (c *Checker) engine(on cluster.View, s *subject) *engine.Engine {
	e := adapters.NewEngine(on, c.Registry, func() *policy.Policy { return s.part.Policy })
	e.OpenValues = s.openValues()
	return e
}

// revisions are an object's manifests. old is nil for a new one.
type revisions struct {
	current engine.Manifest
	old     *engine.Manifest
	// uncovered names the parts of it of which the built-in schema says nothing.
	uncovered []string
}

func (c *Checker) revisionsOf(ctx context.Context, on cluster.View, s *subject) (r revisions, err error) {
	judged, _ := adapters.Find(s.kind)
	schema := judged.Schema(s.files)
	if s.kind == nvcre.WorkflowKind {
		schema, err = on.WorkflowSchema(ctx)
	} else if schema == nil {
		err = errors.New("its CRD does not have this version")
	}
	if err != nil {
		return r, err
	}
	r.current = engine.NewManifest(c.prepare(s.object, s), schema)
	r.current.MayBeRecreated = s.isRecreated()
	if s.old != nil {
		r.old = new(engine.NewManifest(c.prepare(s.old.object, s), schema))
	}
	if !c.Plans {
		for _, path := range judged.Uncovered(schema, s.object) {
			r.uncovered = append(r.uncovered, "the fields of "+path+", which the built-in schema of "+s.kind.Kind+" lacks")
		}
	}
	return r, nil
}

// admit first stores the previous revision, as the same cluster would have.
func (c *Checker) admit(ctx context.Context, on cluster.View, s *subject, r revisions) (_ engine.Verdict, err error) {
	e := c.engine(on, s)
	req := workload.Request{Namespace: s.namespace, User: c.userOf(s)}
	if c.Plans {
		req.DryRun, req.FieldManager, req.Old = true, workload.PlanManager, c.replaced(ctx, s)
	}
	if r.old != nil {
		req.Old, _, err = e.Admit(ctx, req, *r.old)
	}
	if err != nil {
		return engine.Verdict{}, err
	}
	_, verdict, err := e.Admit(ctx, req, r.current)
	return verdict, err
}

func (c *Checker) prepare(object map[string]any, s *subject) map[string]any {
	if s.kind != nvcre.WorkflowKind {
		return object
	}
	if c.Platform != "" {
		object = withAnnotation(object, workflow.AnnotationPlatform, c.Platform)
	}
	return s.asSent(object)
}
