package workflow

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/predict"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// predictRun works out what the controller will create for the first job.
func predictRun(cluster run.Reader) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		metadata := unstructured.Unstructured{Object: s.manifest}
		name := cmp.Or(metadata.GetName(), metadata.GetGenerateName()+"xxxxx")
		spec, templatePath := s.result.Spec, specPath.Child("jobTemplate")
		objects := predict.Workflow{Namespace: review.Namespace, Name: name, Spec: spec, Nodes: s.nodes.Selection}.Objects()

		s.predicted = preflight.Input{
			Namespace:  review.Namespace,
			Parent:     &preflight.Parent{Sent: objects.Job, Path: templatePath},
			TrainJob:   objects.TrainJob,
			ExtraKinds: review.Policy.ExtraKinds,
			Creating:   review.Old == nil,
		}
		for _, measurement := range []string{"goodputMeasurement", "bandwidthMeasurement"} {
			references := preflight.FindReferences(fieldpath.At[any](spec, "jobTemplate", "spec", measurement), templatePath.Child("spec", measurement))
			s.predicted.References = append(s.predicted.References, references...)
		}
		written := run.Written{Namespace: review.Namespace, Spec: nvcre.TrainJobOf(spec), Path: nvcre.TrainJobPath}
		for i, item := range fieldpath.At[[]any](spec, "dependencies") {
			dependency := run.Dependency{Object: asObject(item), Path: specPath.Child("dependencies").Index(i)}
			written.Dependencies = append(written.Dependencies, dependency)
			s.predicted.Dependencies = append(s.predicted.Dependencies, preflight.Dependency{Dependency: dependency, Sent: objects.Dependencies[i]})
		}
		if objects.TrainJob != nil {
			written.RuntimeName = fieldpath.At[string](objects.TrainJob.Object, "spec", "runtimeRef", "name")
			s.predicted.Run = run.New(ctx, rememberingReader{Reader: cluster, known: s.firstRuntime}, written)
		}
		return nil
	}
}

func checkPreflight(api preflight.API) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		report := preflight.Check(ctx, api, s.predicted)
		s.dryRuns = report.Rows
		review.NotChecked = append(review.NotChecked, report.NotChecked...)

		cutShort := review.Hurried && ctx.Err() != nil && review.WouldDeny(finding.PreflightDryRun, finding.PreflightPod)
		deniedAlready := sets.New[string]()
		for _, f := range review.Denials(review.Findings) {
			if review.Policy.Rule(f.Rule).FailsDryRun {
				deniedAlready.Insert(f.Path)
			}
		}
		for _, f := range report.Findings {
			switch {
			case cutShort && f.Rule == finding.PreflightUnverified:
				f.Message += "; try again with a longer request timeout, or none"
				review.Unfinished = append(review.Unfinished, f)
			case !deniedAlready.Has(f.Path) || review.Policy.Rule(f.Rule).Guard:
				review.Add(f)
			}
		}
		return nil
	}
}

// NUMAReader returns what is known about alignment, which may be nothing.
type NUMAReader interface {
	NUMA(ctx context.Context) fit.NUMA
}

func checkFit(cluster NUMAReader) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		if r := s.predicted.Run; r != nil {
			pods, numa := predict.PlacedPods(r), cluster.NUMA(ctx)
			review.Add(s.nodes.Check(r, pods, numa)...)
			review.NotChecked = append(review.NotChecked, numa.NotChecked(pods)...)
		}
		if s.nodes.MadeUp {
			review.NotChecked = append(review.NotChecked, "fit on the target nodes")
		}
		return nil
	}
}
