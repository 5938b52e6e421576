package status

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/server/callers"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (in *Install) lookAtWebhooks(ctx context.Context) {
	const part = "webhooks"
	var mutating admissionv1.MutatingWebhookConfiguration
	key := client.ObjectKey{Name: installName}
	if !in.read(ctx, part, "ValidatingWebhookConfiguration", key, &in.validating) || !in.read(ctx, part, "MutatingWebhookConfiguration", key, &mutating) {
		return
	}
	var untrusting []string
	all, closed := 0, 0
	count := func(name string, config admissionv1.WebhookClientConfig, onFailure *admissionv1.FailurePolicyType) {
		if len(config.CABundle) == 0 && config.Service != nil {
			untrusting = append(untrusting, name)
		}
		if strings.HasPrefix(name, callers.PrivatePrefix) {
			return
		}
		all++
		if ptr.Deref(onFailure, admissionv1.Fail) == admissionv1.Fail {
			closed++
		}
	}
	for _, webhook := range mutating.Webhooks {
		count(webhook.Name, webhook.ClientConfig, webhook.FailurePolicy)
	}
	for _, webhook := range in.validating.Webhooks {
		count(webhook.Name, webhook.ClientConfig, webhook.FailurePolicy)
	}
	if untrusting != nil {
		in.say(part, Wrong, "no caBundle in %s; the certificate's source has to fill them", finding.List(untrusting))
		return
	}
	in.say(part, OK, "%d, of which %d fail closed", all, closed)
	if callers.CallsOpenly(&mutating) || callers.CallsOpenly(&in.validating) {
		in.say("callers", Off, "the paths have no secret, so Gantry answers whoever reaches its port; its log says why")
	} else {
		in.say("callers", OK, "only the API server knows the paths")
	}
}

// lookAtAnswers dry-runs an object that Gantry is bound to speak of.
func (in *Install) lookAtAnswers(ctx context.Context) {
	const part = "answers"
	probe := in.probe(ctx)
	if probe == nil {
		in.say(part, Unknown, "the cluster serves none of the kinds that Gantry judges")
		return
	}
	warnings, err := in.Cluster.DryRun(ctx, probe)
	said := strings.Join(warnings, " ")
	if err != nil {
		said += err.Error()
	}
	switch {
	case strings.Contains(said, "failed calling webhook") && strings.Contains(said, "gantry.admission"):
		in.say(part, Wrong, "the API server cannot reach Gantry: %v", err)
	case ruleTag.MatchString(said):
		in.say(part, OK, "Gantry has judged a dry-run")
	case err != nil:
		in.say(part, Unknown, "%v", err)
	case probe.GetKind() != nvcre.WorkflowKind.Kind || in.leavesOutNamespaces():
		in.say(part, Unknown, "a dry-run passed without a word from Gantry; it is down, or its policy or its selector lets that pass")
	default:
		in.say(part, Wrong, "a dry-run passed without a word from Gantry, so objects are admitted unchecked")
	}
}

var ruleTag = regexp.MustCompile(`\[(request|image|preflight|instance|workflow)\.[a-z-]+\]`)

func (in *Install) leavesOutNamespaces() bool {
	return slices.ContainsFunc(in.validating.Webhooks, func(w admissionv1.ValidatingWebhook) bool {
		return w.NamespaceSelector.Size() > 0 && strings.HasSuffix(w.Name, "workflows.gantry.admission")
	})
}

// probe returns a faulty object of a kind that is served. A Workflow's is past a limit, which no policy lifts.
func (in *Install) probe(ctx context.Context) *unstructured.Unstructured {

	absent := map[string]any{"name": "gantry-status-probe"}
	specs := map[string]map[string]any{
		"Workflow": {
			"overrides": slices.Repeat([]any{map[string]any{"when": map[string]any{}}}, 1000), "orchestration": map[string]any{},
			"jobTemplate": map[string]any{"spec": map[string]any{"workload": map[string]any{"trainJob": map[string]any{"runtimeRef": absent}}}},
		},
		"Engram":   {"templateRef": absent},
		"TrainJob": {"runtimeRef": absent},
	}
	for _, kind := range adapters.All {
		if specs[kind.Kind] != nil && in.Cluster.Serves(ctx, kind.GroupVersionKind) == nil {
			probe := cluster.NewObject(kind.GroupVersionKind)
			probe.SetNamespace(in.Namespace)
			probe.SetName("gantry-status-probe")
			probe.Object["spec"] = specs[kind.Kind]
			return probe
		}
	}
	return nil
}

func (in *Install) lookAtGuard(ctx context.Context) {
	const part = "guard"
	var guard admissionv1.ValidatingAdmissionPolicy
	var binding admissionv1.ValidatingAdmissionPolicyBinding
	key := client.ObjectKey{Name: cluster.GuardName}
	if !in.read(ctx, part, "ValidatingAdmissionPolicy", key, &guard) || !in.read(ctx, part, "ValidatingAdmissionPolicyBinding", key, &binding) {
		return
	}
	config := rest.CopyConfig(in.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: in.account()}
	asGantry, err := cluster.NewLive(config)
	if err == nil {
		err = asGantry.ProbeGuard(ctx, in.Namespace, nil)
	}
	switch {
	case err == nil:
		in.say(part, OK, "%s may only dry-run", in.account())
	case errors.Is(err, cluster.ErrUnguarded):
		in.say(part, Wrong, "the policy %s does not bind %s, so that account can write for real; apply the whole install", key.Name, in.account())
	case apierrors.IsForbidden(err):
		in.say(part, Unknown, "it is installed, and trying it takes the right to impersonate %s", in.account())
	default:
		in.say(part, Unknown, "%v", err)
	}
}
