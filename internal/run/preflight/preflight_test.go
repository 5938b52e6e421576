package preflight_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

// These test how answers are read. test/preflight gets them from an API server and Trainer.

// scripted answers by kind, and notes the kinds that are sent.
type scripted struct {
	refusals map[string]error
	stored   map[string]map[string]any

	mu   sync.Mutex
	sent []string
}

func (s *scripted) DryRun(_ context.Context, object *unstructured.Unstructured) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = append(s.sent, object.GetKind())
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

// plainTrainJob is the input for a manifest that is a TrainJob, with any objects "beside" it.
func plainTrainJob(t *testing.T, api preflight.API, beside ...map[string]any) preflight.Input {
	spec := Get(Workflow(t), "$trainJob").(map[string]any)
	trainJob := Object(t, "{kind: TrainJob, metadata: {name: demo}}")
	trainJob["spec"] = spec
	in := preflight.Input{Namespace: "team", TrainJob: &unstructured.Unstructured{Object: trainJob}}
	written := run.Written{Namespace: "team", Name: "demo", Spec: spec, Path: field.NewPath("spec")}
	for i, object := range beside {
		dependency := run.Dependency{Object: object, Path: field.NewPath("beside").Index(i)}
		written.Dependencies = append(written.Dependencies, dependency)
		in.Dependencies = append(in.Dependencies, preflight.Dependency{Dependency: dependency, Sent: &unstructured.Unstructured{Object: object}})
	}
	in.Run = run.New(t.Context(), api, written)
	return in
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
			Equal(t, "findings", c.want, Places(new(preflight.Check(t.Context(), api, plainTrainJob(t, api))).All()))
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
		report := preflight.Check(t.Context(), api, plainTrainJob(t, api, runtimeWith(t)))
		Equal(t, message, []string{want}, Places(report.Findings))
	}
}

func TestWhatIsOutOfScopeIsNeverSent(t *testing.T) {
	for extraKind, want := range map[string][]string{"": {"TrainJob"}, "Secret": {"Secret", "TrainJob"}} {
		api := &scripted{}
		in := plainTrainJob(t, api,
			Object(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}}"),
			Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: other}}"))
		in.ExtraKinds = []schema.GroupKind{{Kind: extraKind}}
		preflight.Check(t.Context(), api, in)
		Equal(t, "sent", want, slices.Sorted(slices.Values(api.sent)))
	}
}

func TestAPanicInACallReachesTheCaller(t *testing.T) {
	defer func() { Contains(t, fmt.Sprint(recover()), "a call panicked", "scripted).DryRun") }()
	preflight.Check(t.Context(), (*scripted)(nil), plainTrainJob(t, &scripted{}))
}
