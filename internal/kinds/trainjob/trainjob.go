// Package trainjob judges Kubeflow Trainer's own kinds: TrainJobs, and the runtimes that they name.
package trainjob

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

var specPath = field.NewPath("spec")

// Cluster is all that the checks of a TrainJob ask.
type Cluster interface {
	preflight.API
	fit.Cluster
	// AllNodes returns the whole cluster as a fleet.
	AllNodes(ctx context.Context) (*fit.Fleet, error)
	Fleet(ctx context.Context, target fleet.Target, topologyKey string, fresh bool) (*fit.Fleet, error)
}

// subject is a TrainJob, and what the checks have made of it so far.
type subject struct {
	*run.Run
	pods       []fit.Pod
	askedAhead fit.Cluster
	// nodes has none where they are not known.
	nodes *fit.Fleet
}

// Kind returns how TrainJobs are judged on a cluster.
func Kind(cluster Cluster) engine.Kind {
	checks := []engine.Check[*subject]{
		{Run: checkImages, Reports: image.Rules},
		{Run: checkPreflight(cluster), Reports: preflight.Rules},
		{When: hasPods, Run: checkFit(cluster), Reports: fit.Rules},
		{Run: checkPulls},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		if review.HasEnded("Complete", "Failed") {
			return nil
		}
		s := read(ctx, cluster, review.Request)
		if isByKueue(review.Request) {
			return checkImages(ctx, review, s)
		}
		return engine.RunChecks(ctx, review, s, checks)
	}
	return engine.Kind{
		Family: family, Rules: engine.RulesOf(checks), Validate: validate, Views: view(cluster),
		JudgedElsewhere: func(req engine.Request, p *policy.Policy) bool {
			return isJudgedElsewhere(req, p) || isJudgedAtResume(req)
		},
		IsByQueue: isByKueue, OwnPart: func(req engine.Request) *engine.Kind { return ownPartOnResume(cluster, req) },
	}
}

func read(ctx context.Context, cluster run.Reader, req engine.Request) *subject {
	spec := inCurrentTerms(fieldpath.At[map[string]any](req.Object, "spec"))
	return &subject{nodes: &fit.Fleet{}, Run: run.New(ctx, cluster, run.Written{
		Namespace: req.Namespace, Name: req.Name(), Labels: (&unstructured.Unstructured{Object: req.Object}).GetLabels(), Spec: spec,
		Path: specPath, NamePath: field.NewPath("metadata", "name"), LabelsPath: field.NewPath("metadata", "labels"),
	})}
}

func checkImages(ctx context.Context, review *engine.Review, s *subject) error {
	hasImage := fieldpath.At[string](s.Spec, "trainer", "image") != ""
	ofRuntime, unread := s.Runtime.Images(specPath.Child("runtimeRef", "name"), hasImage)
	review.Add(review.CheckImages(ctx, append(image.Find(s.Spec, specPath, ""), ofRuntime...))...)
	review.AddUnfinished(unread, review.ImageRestrictions())
	return nil
}

func checkPulls(ctx context.Context, review *engine.Review, s *subject) error {
	if review.IsOn(finding.ImagePull) && s.RunsHere() {
		review.CheckPulls(ctx, fit.Pulls(s.Run, s.nodes, fit.Placement{Anywhere: true}))
	}
	return nil
}

func checkPreflight(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		if s.RunsHere() {
			s.askedAhead = fit.AskAhead(ctx, cluster, s.Run)
		}
		report := preflight.Check(ctx, cluster, preflight.Input{Namespace: s.Namespace, Run: s.Run, Started: review.IsStored()})
		s.pods = report.Pods
		s.report(ctx, review, report.Report, preflight.AskedRules)
		return nil
	}
}

func hasPods(s *subject) bool { return len(s.pods) > 0 }

func checkFit(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		in := fit.Input{Run: s.Run, Pods: s.pods, Fleet: s.nodes, Started: review.IsStored(), Placement: fit.Placement{Anywhere: true, Path: specPath}}
		switch nodes, err := cluster.AllNodes(ctx); {
		case apierrors.IsForbidden(err):
			review.NotChecked = append(review.NotChecked, "fit on the cluster's nodes (no permission to list them)")
		case errors.Is(err, answer.ErrNotChecked):
			review.NotChecked = append(review.NotChecked, "fit on the cluster's nodes")
		case err != nil:
			return err
		case len(nodes.Nodes) == 0:
			review.Add(finding.New(finding.FitNodeCount, specPath, "the cluster has no nodes, so the pods would wait; add some"))
		default:
			s.nodes = nodes
			in.Fleet, in.Placement.Groups = nodes, [][]*corev1.Node{nodes.Nodes}
		}
		s.report(ctx, review, fit.Check(ctx, s.askedAhead, in), fit.AskedRules)
		return nil
	}
}

// report names the runtime in a finding whose field is written there.
func (s *subject) report(ctx context.Context, review *engine.Review, report run.Report, asked []finding.Rule) {
	found := report.All()
	runtime := s.Runtime.Ref.Kind + " " + finding.Quote(s.Runtime.Ref.Name)
	for i, f := range found {
		if f.Path == "spec.runtimeRef" && s.Runtime.Object != nil && !strings.Contains(f.Message, runtime) {
			found[i].Message += " (in the " + runtime + ")"
		}
	}
	review.AddAnswers(ctx, found, asked)
	review.NoteUnchecked(report.NotChecked, report.Withheld)
}
