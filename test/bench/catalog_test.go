package bench

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var caller = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, MaxIdleConnsPerHost: 8}}

func reviewOf(object, old map[string]any) []byte {
	request := map[string]any{"uid": "1", "operation": "CREATE", "kind": map[string]any{"kind": object["kind"]}, "object": object}
	if old != nil {
		request["operation"], request["oldObject"] = "UPDATE", old
	}
	encoded, _ := json.Marshal(map[string]any{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
	return encoded
}

func allowed(url string, review []byte) bool {
	response, err := caller.Post(url, "application/json", bytes.NewReader(review))
	if err != nil {
		panic(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return bytes.Contains(body, []byte(`"allowed":true`))
}

// BenchmarkCatalog reports each server's CPU for one review, under four callers.
func BenchmarkCatalog(b *testing.B) {
	template := Object(b, File(b, Upstream(b, "catalog/templates/http-request-engram.yaml")[0]))
	instance := Engram(b, "spec.templateRef.name: http-request", "spec.with: {defaultURL: 'https://example.com', defaultMethod: GET, defaultHeaders: {Accept: text/plain}}")
	r := newRig(b)
	gantry := r.gantry(b)
	r.User(b).Creates(template).Has()
	floor, floorPid := r.floor(b)
	opa := harness.Address(b)
	opaPid := start(b, exec.Command(Root("bin", "opa"), "run", "--server", "--skip-version-check", "--log-level=error", "--addr", opa,
		"--tls-cert-file", filepath.Join(r.certs, "tls.crt"), "--tls-private-key-file", filepath.Join(r.certs, "tls.key"),
		"catalog.rego", Write(b, map[string]any{"templates": map[string]any{"http-request": template}})), opa)
	servers := []struct {
		name, url string
		pid       int
	}{{"gantry", "https://" + gantry.Webhook + "/validate-catalog", gantry.Pid}, {"opa", "https://" + opa + "/v0/data/catalog/review", opaPid}, {"floor", "https://" + floor, floorPid}}

	edited := func(object map[string]any, edits ...string) []byte {
		return reviewOf(Edit(b, runtime.DeepCopyJSON(object), edits...), nil)
	}
	for _, server := range servers[:2] {
		for _, bad := range [][]byte{
			edited(instance, "spec.with.defaultURL: 7"), edited(template, "spec.image: Not An Image"), edited(template, "spec.version: one"),
			edited(template, "spec.supportedModes: [cron]"), edited(template, "spec.inputSchema.type: thing"),
		} {
			Equal(b, server.name+" admits a bad input", false, allowed(server.url, bad))
		}
	}

	novel := edited(template, "spec.inputSchema.properties.NOVEL: {}", "spec.outputSchema.properties.NOVEL: {}", "spec.configSchema.properties.NOVEL: {}")
	sent := 0
	for _, work := range []struct {
		name   string
		review []byte
	}{{"instance", reviewOf(instance, nil)}, {"template-created-again", reviewOf(template, nil)}, {"template-unchanged-update", reviewOf(template, template)}, {"template-never-seen", novel}} {
		for _, server := range servers {
			b.Run(work.name+"/"+server.name, func(b *testing.B) {
				var callers errgroup.Group
				callers.SetLimit(4)
				before := cpu(b, server.pid)
				for range b.N {
					sent++
					review := bytes.ReplaceAll(work.review, []byte("NOVEL"), fmt.Append(nil, "p", sent))
					callers.Go(func() error {
						Equal(b, "it is admitted", true, allowed(server.url, review))
						return nil
					})
				}
				NoError(b, callers.Wait())
				b.ReportMetric(float64((cpu(b, server.pid)-before).Microseconds())/float64(b.N), "server-µs/op")
			})
		}
	}
}

// BenchmarkUpgradeWith10000Instances is one update of their template, through the API server.
func BenchmarkUpgradeWith10000Instances(b *testing.B) {
	r := newRig(b)
	r.gantry(b)
	u := r.User(b)
	u.Creates(Template(b, "spec.configSchema.properties.retries.type: integer")).Has()
	var creates errgroup.Group
	creates.SetLimit(16)
	for i := range 10_000 {
		instance := Engram(b, fmt.Sprint("metadata.name: e-", i), "spec.with.retries: 3")
		creates.Go(func() error { return u.Creates(instance).Err })
	}
	NoError(b, creates.Wait())
	for b.Loop() {
		u.Patches(Template(b), "spec: {version: 1.3.0, configSchema: {required: [channel]}}").Has("catalog.breaks-instances spec").Says("10000 instances")
	}
}
