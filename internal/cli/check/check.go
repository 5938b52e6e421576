// Package check gives the webhook's verdict on files, before they are applied.
package check

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const gcPercent = 400

// Checker judges manifests for one cluster, or for every cluster.
type Checker struct {
	Policy *policy.Policy
	User   authenticationv1.UserInfo
	// Registry is nil unless registries may be called.
	Registry image.Registry
	// Namespace is that of objects which name none.
	Namespace string
	// Files has any CRDs already. Run adds the manifests.
	Files *cluster.Files
	// Nodes or Live is the one cluster to judge for. With neither, a Workflow is
	// judged for every platform and architecture that its conditions tell apart.
	Nodes *cluster.Nodes
	Live  *cluster.Live
	// Platform, if set, is forced on every Workflow.
	Platform string
	// Base is the previous revision. An object that it has is judged as an update.
	Base []manifest.Document
}

// Result is the verdict on one object.
type Result struct {
	File       string   `json:"file"`
	Kind       string   `json:"kind"`
	Namespace  string   `json:"namespace,omitempty"`
	Name       string   `json:"name"`
	Findings   []Found  `json:"findings"`
	NotChecked []string `json:"notChecked,omitempty"`
}

// Found is a finding at its place in a file.
type Found struct {
	engine.Ruling
	// On names the clusters that have it, where not all do.
	On     []string `json:"on,omitempty"`
	Line   int      `json:"line,omitempty"`
	Column int      `json:"column,omitempty"`
	source string
}

// ErrNothing means that the input had no object that Gantry judges.
var ErrNothing = errors.New("found nothing to check: the input has no Workflow, WorkloadRun or Certification of nvcre.nvidia.com, no TrainJob or runtime, and no bubustack template or instance")

// Run returns a result for each object that Gantry judges, in the order of the input.
func (c *Checker) Run(ctx context.Context, documents []manifest.Document) ([]Result, error) {
	documents = withoutPatches(documents)
	all, err := subjects(documents, c.Namespace)
	earlier, baseErr := subjects(withoutPatches(c.Base), c.Namespace)
	err = errors.Join(err, baseErr)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, ErrNothing
	}
	for _, d := range documents {
		c.Files.Hold(&unstructured.Unstructured{Object: d.Object()})
	}
	base := map[identity]map[string]any{}
	for _, s := range earlier {
		base[s.identity] = s.Object()
	}

	// Judging makes much garbage and keeps little, so collecting less often is faster.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	results := make([]Result, len(all))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range all {
		group.Go(func() (err error) {
			err = ctx.Err()
			if err == nil {
				results[i], err = c.judge(ctx, s, base[s.identity])
			}
			return err
		})
	}
	return results, group.Wait()
}

func (c *Checker) judge(ctx context.Context, s subject, old map[string]any) (Result, error) {
	result := Result{File: s.File, Kind: s.kind.Kind, Namespace: s.namespace, Name: s.name, Findings: []Found{}}
	m, err := c.clustersFor(ctx, s)
	if err != nil {
		return result, err
	}
	seenIn := map[engine.Ruling][]*possible.Class{}
	for i, on := range m.clusters {
		verdict, err := c.admit(ctx, on, s, old)
		if err != nil {
			return result, s.Errorf("", "could not check %s/%s: %v", s.kind.Kind, s.name, err)
		}
		for _, ruling := range verdict.Rulings {
			// Across all platforms, a rendered Workflow is bound to be stale on some.
			if m.possible == nil || ruling.Rule != finding.WorkflowStaleRender {
				seenIn[ruling] = append(seenIn[ruling], m.class(i))
			}
		}
		result.NotChecked = append(result.NotChecked, verdict.NotChecked...)
	}
	dead, err := c.rule(ctx, m.clusters[0], s, m.unmatched(seenIn))
	if err != nil {
		return result, err
	}
	for _, ruling := range dead.Rulings {
		seenIn[ruling] = m.possible.Classes
	}
	for ruling, classes := range seenIn {
		at := s.Locate(ruling.Path)
		result.Findings = append(result.Findings, Found{Ruling: ruling, On: m.describe(classes), Line: at.Line, Column: at.Column, source: s.SourceLine(at.Line)})
	}
	slices.SortFunc(result.Findings, func(a, b Found) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.String(), b.String()), cmp.Compare(a.Action, b.Action))
	})
	slices.Sort(result.NotChecked)
	result.NotChecked = slices.Compact(result.NotChecked)
	return result, nil
}

func (c *Checker) engine(on kinds.Cluster) *engine.Engine {
	return kinds.NewEngine(on, c.Registry, func() *policy.Policy { return c.Policy })
}

// rule applies the policy to findings that only the command can make.
func (c *Checker) rule(ctx context.Context, on kinds.Cluster, s subject, found []finding.Finding) (engine.Verdict, error) {
	if len(found) == 0 {
		return engine.Verdict{}, nil
	}
	return c.engine(on).Run(ctx, engine.Request{Object: s.Object(), Namespace: s.namespace, User: c.User}, func(_ context.Context, review *engine.Review) error {
		review.Add(found...)
		return nil
	})
}

// admit first stores the previous revision, as the same cluster would have.
func (c *Checker) admit(ctx context.Context, on kinds.Cluster, s subject, old map[string]any) (engine.Verdict, error) {
	e := c.engine(on)
	judged, _ := kinds.Find(s.kind)
	schema := c.Files.Schema(s.kind, judged.OlderFields...)
	var err error
	if s.kind == nvcre.WorkflowKind {
		schema, err = on.WorkflowSchema(ctx)
	} else if schema == nil {
		err = errors.New("its CRD does not have this version")
	}
	req := engine.Request{Namespace: s.namespace, User: c.User}
	if err == nil && old != nil {
		req.Object = c.prepare(old, s)
		req.Old, _, err = e.Admit(ctx, req, schema)
	}
	if err != nil {
		return engine.Verdict{}, err
	}
	req.Object = c.prepare(s.Object(), s)
	_, verdict, err := e.Admit(ctx, req, schema)
	return withoutPlaceholders(s, verdict), err
}

func (c *Checker) prepare(object map[string]any, s subject) map[string]any {
	if c.Platform == "" || s.kind != nvcre.WorkflowKind {
		return object
	}
	forced := (&unstructured.Unstructured{Object: object}).DeepCopy()
	_ = unstructured.SetNestedField(forced.Object, c.Platform, "metadata", "annotations", workflow.AnnotationPlatform) // malformed metadata is a finding
	return forced.Object
}
