// Package check gives the webhook's verdict on files, before they are applied.
package check

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/pace"
)

// Checker judges manifests for the clusters that they go to.
type Checker struct {
	// Cluster is for the objects that go to none of those which are Named.
	Cluster
	Named []*Cluster
	// Live, if set, is the one cluster to judge for.
	Live *cluster.Live

	// User, if set, takes the place of each applier's account.
	User authenticationv1.UserInfo
	// Registry is nil unless registries may be called.
	Registry image.Registry
	// Namespace is that of objects which name none, and get none from their applier.
	Namespace string
	// Platform, if set, is forced on every Workflow.
	Platform string
	// Only, if set, are the absolute paths whose objects are judged. The others are there to be met.
	Only []string
	// Base is the previous revision. An object that it has is judged as an update.
	Base repo.Contents
	// JudgesDeletes says that the input stands for all of Base, so that what it lacks is deleted.
	JudgesDeletes bool
	// Plans says that each run gets a plan, and that nothing else is judged.
	Plans bool

	shared sync.Map // of a sharing to its *sharedVerdicts
}

// Run returns a result for each object that Gantry judges, cluster by cluster in the order of the input, and then for what cannot be read.
func (c *Checker) Run(ctx context.Context, input repo.Contents) ([]Result, error) {
	input = input.WithoutPruned(c.Base)
	judgesDeletes := c.JudgesDeletes && len(c.Base.Objects) > 0 && input.IsWhole(c.Base)
	var subjects []*subject
	var deletes []Result
	for _, p := range c.split(input) {
		nearness := p.nearness(input.Root)
		files, earlierFiles := &cluster.Files{CRDs: p.crds()}, &cluster.Files{CRDs: p.crds()}
		if judgesDeletes {
			files.Replace(earlierFiles)
		}
		current := c.subjects(p, p.current, files, nearness)
		gone := pairWithBase(current, c.subjects(p, p.earlier, earlierFiles, nearness), nearness)
		subjects = append(subjects, slices.DeleteFunc(slices.Clone(current), c.passesOver)...)
		if judgesDeletes {
			results, err := c.judgeDeletes(ctx, current, gone, nearness)
			if err != nil {
				return nil, err
			}
			deletes = append(deletes, results...)
		}
	}
	markRepeats(subjects)
	results, err := c.judgeAll(ctx, subjects)
	if err != nil {
		return nil, err
	}
	results = append(results, deletes...)
	for _, fault := range input.Unreadable {
		results = append(results, unreadable(fault))
	}
	return withoutRepeats(results), nil
}

func (c *Checker) passesOver(s *subject) bool {
	return c.Plans && !s.endsInPods() || c.Only != nil && s.written.Route() != nil && !s.written.IsWithin(c.Only)
}

func (c *Checker) judgeAll(ctx context.Context, subjects []*subject) ([]Result, error) {
	results := make([]Result, len(subjects))
	errs := make([]error, len(subjects))
	judging, stop := context.WithCancel(ctx)
	defer stop()
	var batch *pace.Batch
	if c.Live == nil { // with a cluster, one object may take a read of all its pods
		batch = pace.StartBatch(len(subjects))
	}
	defer batch.End()
	workqueue.ParallelizeUntil(judging, runtime.GOMAXPROCS(0), len(subjects), func(i int) {
		batch.Pause()
		results[i], errs[i] = c.judge(ctx, subjects[i])
		if errs[i] != nil {
			stop()
		}
	})
	return results, cmp.Or(cmp.Or(errs...), ctx.Err())
}

func (c *Checker) judge(ctx context.Context, s *subject) (Result, error) {
	result := Result{File: s.written.File, Kind: s.kind.Kind, Namespace: s.namespace, Name: s.name, Cluster: s.part.label(), Findings: []Found{}}
	v, err := c.sharedVerdictsOn(ctx, s)
	if err != nil {
		return result, err
	}
	result.Plan, result.NotChecked = v.plan, v.notChecked
	if unknown := s.notChecked(); unknown != nil {
		result.NotChecked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(unknown, v.notChecked))))
	}
	result.Findings = append(result.Findings, s.located(v)...)
	if s.old != nil && s.endsInPods() {
		broken, err := c.breakage(ctx, s)
		if err != nil {
			return result, err
		}
		result.Findings = withBreakage(result.Findings, broken)
	}
	for i := range result.Findings {
		s.noteRoute(&result.Findings[i])
	}
	slices.SortFunc(result.Findings, compareFound)
	return result, nil
}

// located returns the findings of some verdicts and of the applier, each at its line.
func (s *subject) located(v verdicts) (found []Found) {
	positions := map[engine.Ruling]manifest.Position{} // held together, so that each file is parsed once
	for ruling := range v.rulings {
		positions[ruling] = s.written.Locate(ruling.Path)
	}
	for _, remark := range s.written.Remarks {
		positions[engine.Ruling{Finding: remark, Text: remark.Message(), Action: applierRule.Default}] = s.written.Locate(remark.Path)
	}
	for ruling, at := range positions {
		f := foundAt(at, s.withAppliersFix(ruling))
		f.On = v.rulings[ruling]
		found = append(found, f)
	}
	return found
}

// withBreakage puts what a change breaks in the place of the same finding on the run itself.
func withBreakage(found, broken []Found) []Found {
	found = slices.DeleteFunc(found, func(f Found) bool {
		return slices.ContainsFunc(broken, func(b Found) bool { return b.Rule == f.Rule && b.Path == f.Path })
	})
	return append(found, broken...)
}

// noteRoute says by which ways the object reaches a cluster.
func (s *subject) noteRoute(f *Found) {
	if s.written.Kustomization != "" {
		f.Kustomizations = []string{s.written.Kustomization}
	}
	if s.written.Sync != nil {
		f.Apps = []string{s.written.Sync.App}
	}
	if label := s.part.label(); label != "" {
		f.Clusters = []string{label}
	}
}
