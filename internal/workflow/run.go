package workflow

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/predict"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// prediction is what the controller makes of a Workflow for its first job.
type prediction struct {
	predict.Objects
	preflight.Input
	// asWritten takes the job's suffix off the names of dependencies.
	asWritten *strings.Replacer
	// ownPatch is where the controller's runtime patch would stand, were it in the manifest.
	ownPatch string
}

// predictRun works out what the controller will create for the first job.
func predictRun(cluster run.Reader) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		ctx, end := telemetry.StartSpan(ctx, "predict")
		defer end()
		s.predicted = newPrediction(ctx, rememberingReader{Reader: cluster, known: s.firstRuntime}, review.Request, s.result.Spec, s.nodes)
		s.predicted.ExtraKinds = review.Policy.ExtraKinds
		return nil
	}
}

func newPrediction(ctx context.Context, cluster run.Reader, req engine.Request, spec map[string]any, nodes *fit.Fleet) prediction {
	templatePath := specPath.Child("jobTemplate")
	objects := predict.Workflow{Namespace: req.Namespace, Name: req.Name(), Spec: spec, Nodes: nodes.Selection}.Objects()
	objects.Placement.Path = targetPath

	in := preflight.Input{
		Namespace: req.Namespace,
		Parent:    &preflight.Parent{Sent: objects.Job, Path: templatePath},
		TrainJob:  objects.TrainJob,
		Creating:  req.Old == nil,
		Started:   req.IsStored(),
	}
	for _, measurement := range []string{"goodputMeasurement", "bandwidthMeasurement"} {
		references := preflight.FindReferences(fieldpath.At[any](spec, "jobTemplate", "spec", measurement), templatePath.Child("spec", measurement))
		in.References = append(in.References, references...)
	}

	written := run.Written{
		Namespace: req.Namespace,
		Path:      nvcre.TrainJobPath, NamePath: namePath, LabelsPath: templatePath.Child("spec", "workloadMetadata", "labels"),
	}
	var renamed []string
	for i, item := range fieldpath.At[[]any](spec, "dependencies") {
		path := specPath.Child("dependencies").Index(i)
		sent := objects.Dependencies[i]
		written.Dependencies = append(written.Dependencies, run.Dependency{Object: sent.Object, Path: path})
		in.Dependencies = append(in.Dependencies, preflight.Dependency{Dependency: run.Dependency{Object: asObject(item), Path: path}, Sent: sent})
		if own := objects.Written[sent.GetName()]; own != "" {
			renamed = append(renamed, finding.Quote(sent.GetName()), finding.Quote(own))
		}
	}
	if objects.TrainJob != nil {
		written.Name = objects.TrainJob.GetName()
		written.Labels = objects.TrainJob.GetLabels()
		written.Spec = asObject(objects.TrainJob.Object["spec"])
		in.Run = run.New(ctx, cluster, written)
	}
	patches := len(fieldpath.At[[]any](nvcre.TrainJobOf(spec), "runtimePatches"))
	return prediction{
		Objects: objects, Input: in,
		asWritten: strings.NewReplacer(renamed...), ownPatch: nvcre.TrainJobPath.Child("runtimePatches").Index(patches).String(),
	}
}

var namePath = field.NewPath("metadata", "name")

func hasPods(s *subject) bool { return len(s.preflight.Pods) > 0 }

func checkPreflight(api preflight.API) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		s.preflight = preflight.Check(ctx, api, s.predicted.Input)
		s.report(ctx, review, s.preflight.Report, preflight.AskedRules)
		return nil
	}
}

func runsHere(s *subject) bool { return s.predicted.Run != nil && s.predicted.Run.RunsHere() }

func askAheadForFit(cluster fit.Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, _ *engine.Review, s *subject) error {
		s.askedAhead = fit.AskAhead(ctx, cluster, s.predicted.Run)
		return nil
	}
}

func checkPulls(ctx context.Context, review *engine.Review, s *subject) error {
	if review.IsOn(finding.ImagePull) {
		review.CheckPulls(ctx, fit.Pulls(s.predicted.Run, s.nodes, s.predicted.Placement))
	}
	return nil
}

func checkFit(ctx context.Context, review *engine.Review, s *subject) error {
	p := s.predicted
	in := fit.Input{Run: p.Run, Pods: s.preflight.Pods, Fleet: s.nodes, Placement: p.Placement, Started: p.Started, SizeUnknown: p.SizedByNodes && s.nodes.MadeUp}
	if len(p.Nodes.Remaining) == 0 && len(p.Nodes.LeftOut) > 0 {
		in.Placement.Groups = [][]*corev1.Node{p.Nodes.LeftOut} // so that a pod which asks for too many is named
	}
	s.report(ctx, review, fit.Check(ctx, s.askedAhead, in), fit.AskedRules)
	return nil
}

func (s *subject) report(ctx context.Context, review *engine.Review, report run.Report, asked []finding.Rule) {
	found := report.All()
	for i, f := range found {
		found[i] = s.predicted.inManifestTerms(f)
	}
	review.AddAnswers(ctx, found, asked)
	review.NoteUnchecked(report.NotChecked, report.Withheld)
}

// inManifestTerms takes out of a finding what the controller has added.
func (p prediction) inManifestTerms(f finding.Finding) finding.Finding {
	f.Message = p.asWritten.Replace(f.Message)
	if fieldpath.Within(f.Path, p.ownPatch) {
		f.Path = targetPath.String()
	}
	return f
}
