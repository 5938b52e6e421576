// Package check gives the webhook's verdict on files, before they are applied.
package check

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Checker judges manifests for one cluster, or for every cluster.
type Checker struct {
	Policy *policy.Policy
	User   authenticationv1.UserInfo
	// Registry is nil unless registries may be called.
	Registry image.Registry
	// Namespace is that of objects which name none.
	Namespace string
	// CRDs, if set, are preferred to the stand-ins.
	CRDs *crd.Set
	// Nodes or Live is the one cluster to judge for. With neither, a Workflow is
	// judged for every platform and architecture that its conditions tell apart.
	Nodes *cluster.Nodes
	Live  *cluster.Live
	// Platform, if set, is forced on every Workflow.
	Platform string
	// Base is the previous revision. An object that it has is judged as an update.
	Base repo.Contents
	// JudgesDeletes says that the input stands for all of Base, so that what it lacks is deleted.
	JudgesDeletes bool
	// Plans says that each run gets a plan, and that nothing else is judged.
	Plans bool
}

// Run returns a result for each object that Gantry judges, in the order of the input, and then for what cannot be read.
func (c *Checker) Run(ctx context.Context, input repo.Contents) ([]Result, error) {
	input = input.WithoutPruned(c.Base)
	files := &cluster.Files{CRDs: c.CRDs}
	clusters := repo.FindClusters(input, c.Base)
	current := c.subjects(input.Objects, files)
	for _, s := range current {
		s.files = files.SeenFrom(s.written.Place, clusters.Nearness)
	}
	if c.Plans {
		current = slices.DeleteFunc(current, func(s *subject) bool { return !s.endsInPods() })
	}
	gone := pairWithBase(current, c.subjects(c.Base.Objects, &cluster.Files{}), clusters)

	results, err := c.judgeAll(ctx, current)
	if err != nil {
		return nil, err
	}
	// What seems gone may be in a part of the input that could not be read.
	isWhole := input.Unreadable == nil && !slices.ContainsFunc(input.Skipped, func(s repo.Skipped) bool { return s.MayHideObjects(c.Base) })
	if c.JudgesDeletes && isWhole {
		deletes, err := c.judgeDeletes(ctx, current, gone, clusters)
		if err != nil {
			return nil, err
		}
		results = append(results, deletes...)
	}
	for _, fault := range input.Unreadable {
		results = append(results, unreadable(fault))
	}
	return withoutRepeats(results), nil
}

func (c *Checker) judgeAll(ctx context.Context, subjects []*subject) ([]Result, error) {
	results := make([]Result, len(subjects))
	errs := make([]error, len(subjects))
	judging, stop := context.WithCancel(ctx)
	defer stop()
	workqueue.ParallelizeUntil(judging, runtime.GOMAXPROCS(0), len(subjects), func(i int) {
		results[i], errs[i] = c.judge(ctx, subjects[i])
		if errs[i] != nil {
			stop()
		}
	})
	return results, cmp.Or(cmp.Or(errs...), ctx.Err())
}

func (c *Checker) judge(ctx context.Context, s *subject) (Result, error) {
	result := Result{File: s.written.File, Kind: s.kind.Kind, Namespace: s.namespace, Name: s.name, Findings: []Found{}, NotChecked: s.notChecked()}
	m, err := c.clustersFor(ctx, s)
	if err != nil {
		return result, err
	}
	revisions := sync.OnceValues(func() (revisions, error) { return c.revisionsOf(ctx, m.clusters[0], s) })
	seenIn := map[engine.Ruling][]*possible.Class{}
	for i, on := range m.clusters {
		var verdict engine.Verdict
		r, err := revisions()
		if err == nil {
			verdict, err = c.admit(ctx, on, s, r)
		}
		if c.Live != nil {
			verdict, err = c.withWebhook(ctx, s, verdict, err)
		}
		if err != nil {
			return result, s.couldNotCheck(err)
		}
		result.Plan = verdict.Plan
		for _, ruling := range verdict.Rulings {
			seenIn[ruling] = append(seenIn[ruling], m.class(i))
		}
		result.NotChecked = append(result.NotChecked, verdict.NotChecked...)
	}
	dead, err := c.engine(m.clusters[0], s).Rule(ctx, workload.Request{Object: s.object, Namespace: s.namespace, User: c.User}, m.unmatched(seenIn))
	if err != nil {
		return result, err
	}
	for _, ruling := range dead.Rulings {
		seenIn[ruling] = m.possible.Classes
	}
	positions := map[engine.Ruling]manifest.Position{} // held together, so that each file is parsed once
	for ruling := range seenIn {
		positions[ruling] = s.written.Locate(ruling.Path)
	}
	for ruling, at := range positions {
		f := foundAt(at, ruling)
		f.On = m.describe(seenIn[ruling])
		if s.written.Kustomization != "" {
			f.Kustomizations = []string{s.written.Kustomization}
		}
		result.Findings = append(result.Findings, f)
	}
	slices.SortFunc(result.Findings, compareFound)
	slices.Sort(result.NotChecked)
	result.NotChecked = slices.Compact(result.NotChecked)
	return result, nil
}

func (c *Checker) engine(on cluster.View, s *subject) *engine.Engine {
	e := adapters.NewEngine(on, c.Registry, func() *policy.Policy { return c.Policy })
	e.OpenValues = s.openValues()
	return e
}

// revisions are an object's manifests. old is nil for a new one.
type revisions struct {
	current engine.Manifest
	old     *engine.Manifest
}

func (c *Checker) revisionsOf(ctx context.Context, on cluster.View, s *subject) (r revisions, err error) {
	judged, _ := adapters.Find(s.kind)
	schema := judged.Schema(s.files)
	if s.kind == nvcre.WorkflowKind {
		schema, err = on.WorkflowSchema(ctx)
	} else if schema == nil {
		err = errors.New("its CRD does not have this version")
	}
	r.current = engine.NewManifest(c.prepare(s.object, s), schema)
	if s.old != nil {
		r.old = new(engine.NewManifest(c.prepare(s.old, s), schema))
	}
	return r, err
}

// admit first stores the previous revision, as the same cluster would have.
func (c *Checker) admit(ctx context.Context, on cluster.View, s *subject, r revisions) (_ engine.Verdict, err error) {
	e := c.engine(on, s)
	req := workload.Request{Namespace: s.namespace, User: c.User}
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
	if c.Platform == "" || s.kind != nvcre.WorkflowKind {
		return object
	}
	forced := (&unstructured.Unstructured{Object: object}).DeepCopy()
	_ = unstructured.SetNestedField(forced.Object, c.Platform, "metadata", "annotations", workflow.AnnotationPlatform) // malformed metadata is a finding
	return forced.Object
}
