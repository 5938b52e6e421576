package preflight

import (
	"context"
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/run/predict"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func TestDeniedAndCouldNotCheckAreToldApart(t *testing.T) {
	const noPermission = `configmaps is forbidden: User "gantry" cannot create resource "configmaps"`
	for err, want := range map[error]outcome{
		status(403, noPermission): unverified,
		status(403, `admission webhook "a" denied the request: `+noPermission):                                             refused,
		status(403, `configmaps "c" is forbidden: exceeded quota`):                                                         refused,
		status(500, `Internal error occurred: failed calling webhook "a"`):                                                 unverified,
		status(403, `configmaps "c" is forbidden: status unknown for quota: q, resources: count/configmaps`):               unverified,
		status(403, `configmaps "c" is forbidden: not yet ready to handle request`):                                        unverified,
		status(403, `configmaps "c" is forbidden: ValidatingAdmissionPolicy 'p' denied request: status unknown for quota`): refused,
		status(429, "too many requests"):                                                                                   unverified,
		status(422, "invalid"):                                                                                             refused,
		context.DeadlineExceeded:                                                                                           unverified,
		errors.New("connection reset"):                                                                                     unverified,
		apierrors.NewAlreadyExists(schema.GroupResource{}, "c"):                                                            nameTaken,
	} {
		Equal(t, err.Error(), want, classify(err))
	}
}

func TestEchoedValuesAreCut(t *testing.T) {
	for message, want := range map[string]string{
		`env: Invalid value: [{"name":"A","value":"x\"]: y"}]: reserved`:                  "env: Invalid value: reserved",
		`[a: Invalid value: []v1.EnvVar{v1.EnvVar{Value:"x", From:(*v1.S)(nil)}}: no, b]`: "[a: Invalid value: no, b]",
		`Duplicate value: {"name":"A"}`:                                                   "Duplicate value",
		`name: Invalid value: "Bad[0]": must be lower case`:                               `name: Invalid value: "Bad[0]": must be lower case`,
	} {
		Equal(t, message, want, withoutValues(message))
	}
}

func TestAMissingRuntimeIsKnownInEachWebhooksWords(t *testing.T) {
	for message, want := range map[string]string{
		`admission webhook "trainer" denied the request: TrainingRuntime.trainer.kubeflow.org "rt-abcde-job" not found: must be created before`: "preflight.runtime-pending $trainJob.runtimeRef.name",
		`admission webhook "kueue" denied the request: runtime 'rt-abcde-job' not found`:                                                        "preflight.runtime-pending $trainJob.runtimeRef.name",
		`admission webhook "kueue" denied the request: queue 'rt' not found`:                                                                    "preflight.dry-run $trainJob",
	} {
		spec := Workflow(t)["spec"].(map[string]any)
		p := newPlan(Input{Workflow: predict.Workflow{Namespace: "a", Name: "w-abcde", Spec: spec, Nodes: fleet.Inventory{}.SelectAll("")}})
		p.planPods()
		p.trainJob.err = status(403, message)
		Equal(t, message, []string{want}, Places(interpret(p).Findings))
	}
}

func TestWhatIsOutOfScopeIsNeverSent(t *testing.T) {
	spec := Workflow(t, "spec.dependencies: [{apiVersion: v1, kind: Secret, metadata: {name: a}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: other}}]")["spec"]
	for kind, want := range map[string][]string{"": {"Job", "TrainJob"}, "Secret": {"Job", "Secret", "TrainJob"}} {
		api := make(recorder, 10)
		Check(context.Background(), api, Input{
			Workflow:   predict.Workflow{Namespace: "a", Name: "w", Spec: spec.(map[string]any), Nodes: fleet.Inventory{}.SelectAll("")},
			ExtraKinds: []schema.GroupKind{{Kind: kind}},
		})
		close(api)
		sent := map[string]bool{}
		for kind := range api {
			sent[kind] = true
		}
		Equal(t, "sent", len(want), len(sent))
		for _, kind := range want {
			Equal(t, kind+" is sent", true, sent[kind])
		}
	}
}

func TestAPanicInACallReachesTheCaller(t *testing.T) {
	defer func() { Contains(t, fmt.Sprint(recover()), "a pre-flight call panicked", "recorder.DryRun") }()
	closed := make(recorder)
	close(closed)
	spec := Workflow(t)["spec"].(map[string]any)
	Check(t.Context(), closed, Input{Workflow: predict.Workflow{Namespace: "a", Name: "w", Spec: spec, Nodes: fleet.Inventory{}.SelectAll("")}})
}

// recorder notes the kinds that are sent.
type recorder chan string

func (r recorder) DryRun(_ context.Context, object *unstructured.Unstructured) ([]string, error) {
	r <- object.GetKind()
	return nil, nil
}

func (recorder) Get(context.Context, schema.GroupKind, string, string) (map[string]any, error) {
	return nil, ErrNotChecked
}
