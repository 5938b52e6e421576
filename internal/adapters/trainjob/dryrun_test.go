package trainjob_test

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
)

// These test how answers are read. test/preflight gets them from an API server and Trainer.

// scripted answers by kind.
type scripted struct {
	refusals map[string]error
	stored   map[string]map[string]any
}

func (s *scripted) DryRun(_ context.Context, object *unstructured.Unstructured) ([]string, error) {
	return nil, s.refusals[object.GetKind()]
}

func (s *scripted) Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	_, err := s.DryRun(ctx, object)
	return object, err
}

func (*scripted) IsRemote() bool { return true }

func (*scripted) List(context.Context, schema.GroupKind, string) ([]map[string]any, error) {
	return nil, nil
}

func (s *scripted) Get(_ context.Context, kind schema.GroupKind, _, name string) (map[string]any, error) {
	if object := s.stored[kind.Kind]; object != nil {
		return object, nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
}

// admitTrainJob returns what the stage admit finds of a TrainJob, with any objects "beside" it.
func admitTrainJob(t *testing.T, api cluster.API, beside ...map[string]any) []string {
	spec := Get(Workflow(t), "$trainJob").(map[string]any)
	trainJob := &unstructured.Unstructured{Object: map[string]any{"kind": "TrainJob", "spec": spec}}
	written := trainjob.Written{Namespace: "team", Name: "demo", Spec: spec, Path: field.NewPath("spec"), Sent: trainJob}
	for i, object := range beside {
		written.Dependencies = append(written.Dependencies,
			workload.Object{Sent: &unstructured.Unstructured{Object: object}, Locate: workload.At(field.NewPath("beside").Index(i))})
	}
	w, _ := trainjob.Expand(t.Context(), api, written)
	return Places(workload.MergeGaps(admit.Check(t.Context(), api, w, func() workload.Turn { return workload.Unqueued(w) }).Findings))
}

func runtimeWith(t T, edits ...string) map[string]any {
	return Get(Workflow(t, edits...), "spec.dependencies[0]").(map[string]any)
}

func TestATrainJobOnARuntimeOfTheCluster(t *testing.T) {
	invalid := func(path string) error {
		return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Required(field.NewPath(path), "")})
	}
	forbidsPod := func(why string) map[string]error {
		return map[string]error{"Pod": apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "p", errors.New(why))}
	}
	for name, c := range map[string]struct {
		runtime  map[string]any
		refusals map[string]error
		want     []string
	}{
		"a sound one":            {runtime: runtimeWith(t)},
		"the runtime is missing": {want: []string{"preflight.runtime-missing spec.runtimeRef.name"}},
		"the TrainJob is refused": {
			runtime: runtimeWith(t), refusals: map[string]error{"TrainJob": invalid("spec.trainer.numNodes")},
			want: []string{"preflight.dry-run spec.trainer.numNodes"},
		},
		"its pod is refused": {
			runtime: runtimeWith(t), refusals: map[string]error{"Job": invalid("spec.template.spec.containers[0].image")},
			want: []string{"preflight.pod spec.trainer.image"},
		},
		"its JobSet is refused": {
			runtime: runtimeWith(t), refusals: map[string]error{"JobSet": invalid("spec.network")},
			want: []string{"preflight.jobset spec.runtimeRef"},
		},
		"the namespace refuses its pod": {
			runtime: runtimeWith(t), refusals: forbidsPod("violates PodSecurity"), want: []string{"preflight.admission spec.runtimeRef"},
		},
		"a new namespace has no account yet": {
			runtime: runtimeWith(t), refusals: forbidsPod(`error looking up service account team/default: serviceaccount "default" not found`),
		},
		"a quota is left to fit": {runtime: runtimeWith(t), refusals: forbidsPod("exceeded quota: gpus")},
		"OpenShift goes by who asks": {
			runtime: runtimeWith(t), refusals: forbidsPod("unable to validate against any security context constraint"),
			want: []string{"preflight.unverified spec.runtimeRef"},
		},
		"its pod names a ConfigMap that is missing": {
			runtime: runtimeWith(t, "$pod.volumes: [{name: v, configMap: {name: gone}}]"),
			want:    []string{"preflight.reference spec.runtimeRef"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			api := &scripted{refusals: c.refusals, stored: map[string]map[string]any{"TrainingRuntime": c.runtime}}
			Equal(t, "findings", c.want, admitTrainJob(t, api))
		})
	}
}

func TestAMissingRuntimeIsKnownInEachWebhooksWords(t *testing.T) {
	const pending = "preflight.runtime-pending spec.runtimeRef.name"
	for message, want := range map[string]string{
		`admission webhook "trainer" denied the request: TrainingRuntime.trainer.kubeflow.org "rt" not found: must be created before`: pending,
		`admission webhook "kueue" denied the request: runtime 'rt' not found`:                                                        pending,
		`admission webhook "kueue" denied the request: queue 'other' not found`:                                                       "preflight.dry-run spec",
	} {
		api := &scripted{refusals: map[string]error{"TrainJob": &apierrors.StatusError{ErrStatus: metav1.Status{Code: 403, Message: message}}}}
		Equal(t, message, []string{want}, admitTrainJob(t, api, runtimeWith(t)))
	}
}
