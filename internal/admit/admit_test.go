package admit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// check is for a workload in no queue.
func check(t *testing.T, api *fake.API, w *workload.Workload) admit.Result {
	return admit.Check(t.Context(), api, w, func() workload.Turn { return workload.Unqueued(w) })
}

func forbidden(message string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "train-xxxxx", errors.New(message))
}

func invalid(path string) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "train", field.ErrorList{field.Required(field.NewPath(path), "")})
}

func deniedByWebhook(reason string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusForbidden, Message: `admission webhook "rules.example.com" denied the request: ` + reason}}
}

func TestWhatTheAPIServersAnswerMeans(t *testing.T) {
	for name, c := range map[string]struct {
		edits    []string
		job, pod error
		want     []string
		wantSent string
	}{
		"both are admitted":                   {wantSent: "Job Pod"},
		"a refused Job has no pod":            {job: invalid("spec.selector"), want: []string{"never: preflight.jobset job"}, wantSent: "Job"},
		"an invalid pod is traced to a field": {pod: invalid("spec.containers[0].name"), want: []string{"never: preflight.pod pod.spec.containers[0].name"}, wantSent: "Job Pod"},
		"Pod Security refuses the pod":        {pod: forbidden(`violates PodSecurity "restricted:latest"`), want: []string{"never: preflight.admission pod.spec"}, wantSent: "Job Pod"},
		"a LimitRange refuses its resources": {
			pod: forbidden("maximum cpu usage per Container is 1"), want: []string{"never: preflight.admission pod.spec.containers[0].resources"}, wantSent: "Job Pod",
		},
		"its account is missing": {
			edits: []string{"spec.serviceAccountName: trainer"}, pod: forbidden("error looking up service account team/trainer"),
			want: []string{"never: preflight.admission pod.spec.serviceAccountName"}, wantSent: "Job Pod",
		},
		"the default account is still to come":      {pod: forbidden(`serviceaccount "default" not found`), wantSent: "Job Pod"},
		"a quota of pods is for the stage queue":    {pod: forbidden("exceeded quota: team"), wantSent: "Job Pod"},
		"and so is one of Jobs":                     {job: forbidden("exceeded quota: team"), wantSent: "Job Pod"},
		"a call that takes too long proves nothing": {pod: context.DeadlineExceeded, want: []string{"unknown: preflight.unverified pod.spec"}, wantSent: "Job Pod"},
		"nor does a webhook that refuses even a harmless pod": {
			pod: deniedByWebhook("only controllers create pods"), want: []string{"unknown: preflight.unverified pod.spec"}, wantSent: "Job Pod Pod",
		},
		"nor one that names Gantry's account": {
			job: deniedByWebhook("system:serviceaccount:gantry-system:gantry may not"), want: []string{"unknown: preflight.unverified job"}, wantSent: "Job Pod",
		},
	} {
		t.Run(name, func(t *testing.T) {
			api := fake.NewAPI(t)
			api.CreateErrors = map[string]error{"Job": c.job, "Pod": c.pod}
			result := check(t, api, fake.Workload(t, c.edits...))
			Equal(t, "findings", c.want, Outcomes(result.Findings))
			Equal(t, "sent", c.wantSent, strings.Join(api.Sent(), " "))
		})
	}
}

func TestAPodIsMadeFromWhatAdmissionLeftOfItsJob(t *testing.T) {
	api := fake.NewAPI(t)
	api.Mutate = func(object *unstructured.Unstructured) {
		edit := map[string]string{"Job": "spec.template.spec.schedulerName: gangs", "Pod": "spec.nodeSelector: {pool: gpu}"}
		Edit(t, object.Object, edit[object.GetKind()])
	}
	admitted := check(t, api, fake.Workload(t)).PodSets[0]
	Equal(t, "the source", workload.DryRun, admitted.Source)
	Equal(t, "the scheduler", "gangs", admitted.Pod.Spec.SchedulerName)
	Equal(t, "the selector", map[string]string{"pool": "gpu"}, admitted.Pod.Spec.NodeSelector)
	Equal(t, "the template's selector", map[string]string(nil), admitted.Spec.NodeSelector)
}

func TestThePodsOfAnotherClusterAreNotSent(t *testing.T) {
	api, w := fake.NewAPI(t), fake.Workload(t)
	w.RunsElsewhere = true
	result := check(t, api, w)
	Equal(t, "sent", []string(nil), api.Sent())
	Equal(t, "admitted pod sets", 0, len(result.PodSets))
}

func TestADependency(t *testing.T) {
	taken := apierrors.NewAlreadyExists(schema.GroupResource{Resource: "configmaps"}, "settings")
	known := finding.New(finding.PreflightScope, field.NewPath("dependency"), "is in another namespace; move it")
	for name, c := range map[string]struct {
		object   workload.Object
		err      error
		want     []string
		wantSent int
	}{
		"that is sound":                    {wantSent: 1},
		"that is refused":                  {err: invalid("data"), want: []string{"never: preflight.dry-run dependency.data"}, wantSent: 1},
		"of a kind that is not served":     {err: answer.ErrNoKind, want: []string{"never: preflight.kind-missing dependency"}, wantSent: 1},
		"that exists":                      {err: taken, wantSent: 1},
		"that exists, and must be new":     {object: workload.Object{MustBeNew: true}, err: taken, want: []string{"never: preflight.collision dependency.metadata.name"}, wantSent: 1},
		"with a known fault is never sent": {object: workload.Object{Faults: []finding.Finding{known}}, want: []string{"never: preflight.scope dependency"}},
	} {
		t.Run(name, func(t *testing.T) {
			api := fake.NewAPI(t)
			api.CreateErrors = map[string]error{"ConfigMap": c.err}
			c.object.Name, c.object.Locate = "ConfigMap/settings", workload.At(field.NewPath("dependency"))
			c.object.Sent = &unstructured.Unstructured{Object: Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")}
			result := check(t, api, &workload.Workload{Dependencies: []workload.Object{c.object}})
			Equal(t, "findings", c.want, Outcomes(result.Findings))
			Equal(t, "objects sent", c.wantSent, len(api.Sent()))
		})
	}
}

func TestARefusalDoesNotEchoASecretValue(t *testing.T) {
	api, w := fake.NewAPI(t), fake.Workload(t, "spec.containers[0].env: [{name: HF_TOKEN, value: hunter2-hunter2}]")
	w.Sources = []map[string]any{w.PodSets[0].Template}
	api.CreateErrors = map[string]error{"Pod": forbidden("the token hunter2-hunter2 has expired")}
	message := check(t, api, w).Findings[0].Message()
	Contains(t, message, "has expired")
	Equal(t, "whether it has the value", false, strings.Contains(message, "hunter2"))
}

func TestAPanicInACallReachesTheCaller(t *testing.T) {
	defer func() { Contains(t, fmt.Sprint(recover()), "a call panicked", "fake.(*API).Admit") }()
	api := fake.NewAPI(t)
	api.Mutate = func(*unstructured.Unstructured) { panic("out of order") }
	check(t, api, fake.Workload(t))
}

// gatekeeper is a cluster whose webhook refuses a pod with one annotation.
type gatekeeper struct {
	*fake.API
	annotation, reason string
}

func (g gatekeeper) Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if object.GetKind() == "Pod" && object.GetAnnotations()[g.annotation] != "" {
		return nil, deniedByWebhook(g.reason)
	}
	return g.API.Admit(ctx, object)
}

func TestASchedulersWebhookMayRefuseOnlyTheDryRun(t *testing.T) {
	for annotation, reason := range map[string]string{
		"scheduling.k8s.io/group-name":  `failed to get PodGroup for pod <team/train>: podgroups.scheduling.volcano.sh "train" not found`,
		"yunikorn.apache.org/user.info": "user is not allowed to set user annotation",
	} {
		w := fake.Workload(t, "metadata.annotations["+annotation+"]: x")
		result := admit.Check(t.Context(), gatekeeper{API: fake.NewAPI(t), annotation: annotation, reason: reason}, w, func() workload.Turn { return workload.Unqueued(w) })
		Equal(t, "findings with "+annotation, []string(nil), Outcomes(result.Findings))
		Equal(t, "the source of the pod", workload.DryRun, result.PodSets[0].Source)
	}
}

func TestAPolicysRefusalIsCertainOnlyForTheOneFlavor(t *testing.T) {
	w := fake.Workload(t)
	api := fake.NewAPI(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: pools}}")
	api.CreateErrors = map[string]error{"Pod": forbidden("ValidatingAdmissionPolicy 'pools' with binding 'pools' denied request: select a pool")}
	for hasUnknownChoices, want := range map[bool]string{false: "never", true: "unknown"} {
		turn := workload.Unqueued(w)
		turn.HasUnknownChoices = hasUnknownChoices
		Equal(t, "findings", []string{want + ": preflight.admission pod.spec"}, Outcomes(admit.Check(t.Context(), api, w, func() workload.Turn { return turn }).Findings))
	}
}
