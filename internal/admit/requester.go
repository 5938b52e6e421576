package admit

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
)

// A dry-run comes from Gantry, and the real create from a controller. A policy may tell the two apart.

var (
	policyKind     = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"}
	refusingPolicy = regexp.MustCompile(`is forbidden: ValidatingAdmissionPolicy '([^']+)'`)
)

func isWebhookDenial(err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "admission webhook ")
}

func isPolicyDenial(err error) bool {
	return isWebhookDenial(err) || err != nil && refusingPolicy.MatchString(err.Error())
}

// weighRequester finds out whether a refusal may be for who asked.
func (cr *creation) weighRequester(ctx context.Context, api cluster.API) {
	const byRequester = "a policy refuses Gantry's dry-run, and may treat the real creator differently: "
	message := answer.WithoutValues(cr.err.Error())
	switch named := refusingPolicy.FindStringSubmatch(message); {
	case says(cr.err, "does not support dry run"), says(cr.err, "security context constraint"):
		cr.doubt = message
	case named != nil:
		policy, err := api.Get(ctx, policyKind, "", named[1])
		text := fmt.Sprint(policy["spec"])
		asksWho := strings.Contains(text, "userInfo") || strings.Contains(text, "authorizer")
		cr.sparesCreator = asksWho && admitsCreator(ctx, api, policy, cr.Creators, cr.object)
		if asksWho || err != nil {
			cr.doubt = byRequester + message
		}
	case isWebhookDenial(cr.err) && cr.object.GetKind() == "Pod":
		// A webhook cannot be read. If it says the same of a pod that asks for nothing, the workload's may not be the cause.
		_, err := api.Admit(ctx, harmless(cr.object))
		if err != nil && err.Error() == cr.err.Error() {
			cr.doubt = byRequester + message
		}
	case isWebhookDenial(cr.err) && strings.Contains(message, "system:serviceaccount:"):
		cr.doubt = byRequester + message
	}
}

// harmless returns a pod with the same name and owner, which the restricted profile of Pod Security allows.
func harmless(pod *unstructured.Unstructured) *unstructured.Unstructured {
	control := pod.DeepCopy()
	small := map[string]any{"cpu": "1", "memory": "1Gi"}
	control.Object["spec"] = map[string]any{
		"restartPolicy":   "Never",
		"securityContext": map[string]any{"runAsNonRoot": true, "seccompProfile": map[string]any{"type": "RuntimeDefault"}},
		"containers": []any{map[string]any{
			"name": "node", "image": "registry.k8s.io/pause:3.10", "resources": map[string]any{"limits": small, "requests": small},
			"securityContext": map[string]any{"allowPrivilegeEscalation": false, "capabilities": map[string]any{"drop": []any{"ALL"}}},
		}},
	}
	return control
}
