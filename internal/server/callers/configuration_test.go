package callers

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestPrivateCopiesFollowTheirOriginalsAndLeaveNothingBehind(t *testing.T) {
	installed := &admissionv1.ValidatingWebhookConfiguration{}
	NoError(t, yaml.Unmarshal([]byte(`webhooks:
- {name: a.example.com, clientConfig: {service: {name: gantry, path: /validate-run}}, matchConditions: [{name: own, expression: "true"}]}
- {name: b.example.com, clientConfig: {url: "https://127.0.0.1:9443/validate-catalog"}}`), installed))
	Equal(t, "it is called openly", true, CallsOpenly(installed))

	private := withSecret(installed, "first").(*admissionv1.ValidatingWebhookConfiguration)
	Equal(t, "the paths", []string{"/validate-run/first", "/validate-catalog/first"}, calledPaths(private))
	Equal(t, "a second pass", private, withSecret(private, secretOf(private)))
	Equal(t, "without the secret", installed, withSecret(private, ""))

	private.Webhooks[0].TimeoutSeconds = new(int32(3))
	renewed := withSecret(private, "second").(*admissionv1.ValidatingWebhookConfiguration)
	Equal(t, "the renewed paths", []string{"/validate-run/second", "/validate-catalog/second"}, calledPaths(renewed))
	Equal(t, "the copy's timeout", new(int32(3)), renewed.Webhooks[2].TimeoutSeconds)
	Equal(t, "the copy's conditions", installed.Webhooks[0].MatchConditions, renewed.Webhooks[2].MatchConditions)
}
