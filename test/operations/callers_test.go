package operations

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// stranger sends the review of an Engram that would be denied, as a pod could.
func stranger(t T, address, path, namespace string) (status int, answer string) {
	review, err := json.Marshal(map[string]any{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": map[string]any{
		"uid": "1", "namespace": namespace, "name": "forged", "operation": "CREATE", "kind": map[string]any{"kind": "Engram"}, "object": Engram(t, "spec.templateRef.name: absent"),
	}})
	NoError(t, err)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	response, err := client.Post("https://"+address+path, "application/json", bytes.NewReader(review))
	NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	NoError(t, err)
	return response.StatusCode, string(body)
}

func refusesStrangers(t T, address string) bool {
	status, _ := stranger(t, address, "/validate-catalog", "default")
	return status == http.StatusNotFound
}

// certificateDir returns one with a certificate for Gantry's Service, and the bundle that trusts it.
func certificateDir(t *testing.T) (dir, bundle string) {
	chain, key, err := cert.GenerateSelfSignedCertKey("gantry.gantry-system.svc", nil, nil)
	NoError(t, err)
	dir = t.TempDir()
	NoError(t, errors.Join(os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)))
	return dir, string(chain)
}

func TestOnlyTheAPIServerIsAnswered(t *testing.T) {
	e := ownCluster(t, "trainer")
	launch := func() *harness.Process {
		p := e.LaunchCommand(t, exec.Command(env.Binary(t)), service(e), "--cert-source=self-signed").Ready(t)
		NoError(t, e.WaitEnforcing(t.Context()))
		return p
	}
	p, u := launch(), e.User(t)
	secret := e.CalledPath(t, "/validate-catalog")
	for _, path := range []string{
		"/validate-catalog", "/validate-catalog/", "/validate-catalog/guess", secret[:len(secret)-1], "/validate-run", "/validate-workflow", "/mutate-workflow", "/",
	} {
		status, answer := stranger(t, p.Webhook, path, u.Namespace)
		Equal(t, path, "404 404 page not found\n", fmt.Sprint(status, " ", answer))
	}
	u.Creates(Engram(t, "spec.templateRef.name: absent")).Says(`"private.catalog.gantry.admission" denied`)
	var events string
	harness.Eventually(t, "the real denial has its Event", func() bool {
		events = u.MustKubectl(nil, "get", "events")
		return strings.Contains(events, "nightly")
	})
	Equal(t, "a stranger has left one", false, strings.Contains(events, "forged"))

	t.Run("a GitOps tool finds no drift", func(t *testing.T) {
		objects, err := sandbox.Overlay("trainer")
		NoError(t, err)
		objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return object.Object["webhooks"] == nil })
		flux := ssa.NewResourceManager(e.Client, nil, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
		for _, object := range objects {
			for _, webhook := range object.Object["webhooks"].([]any) {
				Set(webhook.(map[string]any), "clientConfig.service.port", int64(servicePort(t, e)))
			}
			change, _, _, err := flux.Diff(t.Context(), object, ssa.DefaultDiffOptions())
			NoError(t, err)
			Equal(t, "what Flux would do", ssa.UnchangedAction, change.Action)
			// Argo CD's default diff is that of a client-side apply.
			Equal(t, "the client-side diff", "", u.MustKubectl(object.Object, "diff", "-f", "-"))
		}
	})

	t.Run("a change of the install reaches the private copies", func(t *testing.T) {
		u.Tries(TrainJob(t)).Says("[preflight.runtime-missing]")
		NoError(t, e.Install(t.Context(), "default", servicePort(t, e)))
		harness.Eventually(t, "TrainJobs are not judged", func() bool { return u.Tries(TrainJob(t)).Err == nil })
	})

	t.Run("a secret that an outage has shown is replaced", func(t *testing.T) {
		NoError(t, p.Terminate())
		u.Tries(Engram(t)).Says(secret)
		status, _ := stranger(t, launch().Webhook, secret, u.Namespace)
		Equal(t, "the status", http.StatusNotFound, status)
	})
}

func TestTheChartWithACertificateFromFilesAnswersOnlyTheAPIServer(t *testing.T) {
	e := ownCluster(t, "default")
	dir, bundle := certificateDir(t)
	chart, err := helm(t, "--set", "certSource=files", "--set-file", "caBundle="+Write(t, bundle))
	NoError(t, err)
	Contains(t, chart, "- --secret-paths")
	documents, err := manifest.Read("chart", strings.NewReader(chart))
	NoError(t, err)
	var objects []*unstructured.Unstructured
	for _, d := range documents {
		objects = append(objects, &unstructured.Unstructured{Object: d.Object()})
	}
	NoError(t, e.InstallObjects(t.Context(), objects, servicePort(t, e)))
	launch := func(flags ...string) *harness.Process {
		p := e.LaunchCommand(t, exec.Command(env.Binary(t)), service(e), append(flags, "--cert-dir", dir)...).Ready(t)
		NoError(t, e.WaitEnforcing(t.Context()))
		return p
	}

	// While a pod of an earlier release is behind the Service, the API server has to call the documented paths.
	earlier := Object(t, "{apiVersion: v1, kind: Pod, metadata: {name: earlier, labels: {app.kubernetes.io/name: gantry}}}", `spec: {
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: webhook, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}`)
	p := launch("--secret-paths")
	Equal(t, "strangers are refused", true, refusesStrangers(t, p.Webhook))
	_, stop := keepApplying(t, e)
	isOpen := func() bool { return e.CalledPath(t, "/validate-catalog") == "/validate-catalog" }
	operator(t, e).Creates(earlier).OK()
	harness.Eventually(t, "a rollback has the documented paths back", isOpen)
	operator(t, e).Deletes(earlier).OK()
	harness.Eventually(t, "an upgrade has secret ones", func() bool { return !isOpen() })
	stop()
	NoError(t, p.Terminate())

	byHand := launch()
	_, answer := stranger(t, byHand.Webhook, "/validate-catalog", "default")
	Contains(t, answer, "instance.template")
	Contains(t, byHand.Log.String(), "Anyone who reaches the port may call the webhooks")
}
