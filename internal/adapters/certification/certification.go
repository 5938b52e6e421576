// Package certification is the adapter of Certifications. Their categories run one after another, so a
// fault in the last one shows hours late. The pods come from templates that are compiled
// into the controller, and are not predicted.
package certification

import (
	"context"
	"errors"
	"slices"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = parent.SpecPath

// maxCategories is the CRD's limit.
const maxCategories = 64

// subject is a Certification, and its categories as the controller will run them.
type subject struct {
	*parent.Parent
	spec       nvcre.CertificationSpec
	categories []*category
}

// Adapter is that of Certifications.
type Adapter struct{}

// Expand returns the faults of each category, and the images that the user chose.
func (Adapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	s := &subject{}
	var found []finding.Finding
	s.Parent, found = parent.Read(req, &s.spec)
	if s.Parent == nil {
		return workload.Found(found...), nil
	}
	if count := len(s.spec.Categories); count > maxCategories {
		return workload.Found(finding.New(finding.RequestLimit, categoriesPath, "has %d items, and the limit is %d; split the Certification", count, maxCategories)), nil
	}
	s.readCategories()
	ofTarget, nodesErr := s.FindNodes(ctx, on)
	found = slices.Concat(found, checkSpec(s), s.eachCategory(checkMergedOptions, checkIsKnown, checkThresholds, checkOwnWorkflow), ofTarget)
	if workload.IsPastLimit(found) {
		return workload.Found(found...), nodesErr
	}

	pullNodes := image.Nodes{UsesAll: true}
	if s.Nodes != nil {
		found = append(found, s.checkNodes()...)
		pullNodes.CPUs = s.Nodes.CPUs(s.Nodes.Majority)
	}
	ofNamespace, namespaceErr := s.checkPodSecurity(ctx, on)
	return workload.Expansion{
		Findings: slices.Concat(found, ofNamespace, s.checkKindsAreServed(ctx, on)),
		Images:   s.images(), Pulls: image.PullsOn(pullNodes, s.images()),
		Parts: []workload.Expansion{s.ExpandNeeds(ctx, on, req.Settings, s.needs())},
	}, errors.Join(nodesErr, namespaceErr)
}

func (s *subject) checkNodes() []finding.Finding {
	found := slices.Concat(checkTarget(s), s.eachCategory(checkGPUs, checkModel, checkTopologyKey, checkTrainingLimits, checkTrainingRequests))
	if s.Nodes.MadeUp {
		found = append(found, finding.NotChecked("fit on the target nodes"))
	}
	return found
}

// eachCategory reports a fault of a field once, however many categories inherit that field.
func (s *subject) eachCategory(checks ...func(*subject, *category) []finding.Finding) (found []finding.Finding) {
	for _, check := range checks {
		var report workload.Report
		for _, c := range s.categories {
			report.Add(check(s, c)...)
		}
		found = append(found, report.Findings[:min(len(report.Findings), finding.MaxPerRule)]...)
	}
	return found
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

// Views returns the Certification as it is written, with the facts of its nodes.
func (Adapter) Views(ctx context.Context, on cluster.View, req workload.Request) engine.Views {
	s := &subject{Parent: parent.Of(req)}
	err := s.Prepare(ctx, on, &s.spec)
	view := custom.View{Object: req.Object, Images: image.Names(s.images()), WorkloadKind: trainer.JobKind.Kind}
	engine.AddFacts(&view, s.Nodes)
	return engine.OneView(view, err)
}
