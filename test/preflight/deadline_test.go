package preflight

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/cert"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestASlowDryRunIsUnverifiedAndHidesNoDenial(t *testing.T) {
	u := user(t)
	hanging := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer hanging.Close()
	bundle, err := cert.EncodeCertificates(hanging.Certificate())
	NoError(t, err)
	hook := u.Own(Object(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: slow}, webhooks: [{
  name: slow.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}`, u.Namespace)))
	Set(hook.Object, "webhooks[0].clientConfig", Value(t, YAML(t, admissionregistrationv1.WebhookClientConfig{URL: &hanging.URL, CABundle: bundle})))
	u.Creates(hook.Object).OK()
	defer u.Deletes(hook.Object)
	harness.Eventually(t, "the webhook is called", func() bool {
		_, err := u.Kubectl(nil, "create", "configmap", "probe", "--dry-run=server", "--request-timeout=1s")
		return err != nil
	})

	w := workflow(t, "spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")
	u.Tries(w).Has("preflight.unverified spec.dependencies[1] (advisory)").Says(`could not check "ConfigMap/c": the API server did not answer in time`)

	// With less time than the webhook has, the requester could be hiding a refusal.
	create := []string{"create", "-f", "-", "--dry-run=server", "--request-timeout=2s"}
	output, _ := u.Kubectl(w, create...)
	Contains(t, output, "denied the request", "try again with a longer request timeout, or none [preflight.unverified]")
	output, _ = u.Kubectl(Edit(t, w, "$job.checkpoint.pvcName: gone"), create...)
	Contains(t, output, "denied the request", "[workflow.resolved]")
}
