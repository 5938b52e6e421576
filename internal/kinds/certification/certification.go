// Package certification judges Certifications. Their categories run one after another, so a
// fault in the last one shows hours late. The pods come from templates that are compiled
// into the controller, and are not predicted.
package certification

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/kinds/parent"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = parent.SpecPath

// maxCategories is the CRD's limit.
const maxCategories = 64

// Cluster is all that the checks of a Certification ask.
type Cluster interface {
	parent.Cluster
	engine.Namespaces
	// Serves returns answer.ErrNoKind for a kind that the cluster does not have.
	Serves(ctx context.Context, kind schema.GroupVersionKind) error
}

// subject is a Certification, and its categories as the controller will run them.
type subject struct {
	*parent.Parent
	spec       nvcre.CertificationSpec
	categories []*category
}

// Kind returns how Certifications are judged on a cluster.
func Kind(cluster Cluster) engine.Kind {
	checks := []engine.Check[*subject]{
		{Run: engine.Pure(checkSpec), Reports: parent.Rules},
		{Run: eachCategory(checkMergedOptions, checkIsKnown, checkThresholds, checkOwnWorkflow)},
		{Run: findNodes(cluster)},
		{Run: checkImages, Reports: image.Rules},
		{When: hasTarget, Run: engine.Pure(checkTarget)},
		{When: hasTarget, Run: eachCategory(checkGPUs, checkModel, checkTopologyKey, checkTrainingLimits, checkTrainingRequests)},
		{Run: checkPodSecurity(cluster)},
		{Run: checkKindsAreServed(cluster)},
		{Run: checkNeeds(cluster)},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		s := &subject{}
		s.Parent = parent.Read(review, &s.spec)
		if s.Parent == nil {
			return nil
		}
		if len(s.spec.Categories) > maxCategories {
			review.Add(finding.New(finding.RequestLimit, categoriesPath, "has %d items, and the limit is %d; split the Certification",
				len(s.spec.Categories), maxCategories))
			return nil
		}
		s.readCategories()
		return engine.RunChecks(ctx, review, s, checks)
	}
	return engine.Kind{
		Family: parent.Family, Rules: engine.RulesOf(checks), Validate: validate,
		Views: view(cluster), Lacks: []string{custom.VarPods, custom.VarRun}, GainsFields: true, WorkflowShares: parent.WorkflowShares,
	}
}

// eachCategory reports a fault of a field once, however many categories inherit that field.
func eachCategory(checks ...func(*subject, *category) []finding.Finding) engine.CheckFunc[*subject] {
	return engine.Pure(func(s *subject) (found []finding.Finding) {
		for _, check := range checks {
			var report run.Report
			for _, c := range s.categories {
				report.Add(check(s, c)...)
			}
			found = append(found, report.Findings[:min(len(report.Findings), finding.MaxPerRule)]...)
		}
		return found
	})
}

// images returns those that the user chose. The catalog's own show only in a Workflow.
func (s *subject) images() (uses []image.Use) {
	for path, options := range s.writtenOptions {
		if options.Image != "" {
			uses = append(uses, image.Use{Image: options.Image, Path: path.Child("image")})
		}
	}
	return uses
}

func checkImages(ctx context.Context, review *engine.Review, s *subject) error {
	nodes := image.Nodes{UsesAll: true}
	if hasTarget(s) && review.IsOn(finding.ImagePull) {
		nodes.CPUs = s.Nodes.CPUs(s.Nodes.Majority)
	}
	review.CheckImagesOn(ctx, s.images(), nodes)
	return nil
}

func view(cluster Cluster) engine.Views {
	return engine.OneView(func(ctx context.Context, req engine.Request) (custom.View, error) {
		s := &subject{Parent: parent.Of(req)}
		err := s.Prepare(ctx, cluster, &s.spec)
		view := custom.View{Object: req.Object, Images: image.Names(s.images()), WorkloadKind: trainer.JobKind.Kind}
		s.Nodes.AddTo(&view)
		return view, err
	})
}

func findNodes(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		found, err := s.FindNodes(ctx, cluster)
		review.Add(found...)
		if hasTarget(s) && s.Nodes.MadeUp {
			review.NotChecked = append(review.NotChecked, "fit on the target nodes")
		}
		return err
	}
}

func hasTarget(s *subject) bool { return s.Nodes != nil }
