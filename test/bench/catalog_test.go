package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const batch = 500

// sendBatch sends a review from four callers, with the word NOVEL made different each time.
func sendBatch(b *testing.B, url string, review []byte) {
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range batch / 4 {
				Equal(b, "it is admitted", true, allowed(url, bytes.ReplaceAll(review, []byte("NOVEL"), []byte(word()))))
			}
		})
	}
	callers.Wait()
}

// BenchmarkCatalog reports each server's CPU for one review.
func BenchmarkCatalog(b *testing.B) {
	template := Object(b, File(b, Upstream(b, "catalog/templates/http-request-engram.yaml")[0]))
	instance := Engram(b, "spec.templateRef.name: http-request",
		"spec.with: {defaultURL: 'https://example.com', defaultMethod: GET, defaultHeaders: {Accept: text/plain}}")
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
	}{
		{name: "gantry", url: "https://" + gantry.Webhook + r.CalledPath(b, "/validate-catalog"), pid: gantry.Pid},
		{name: "opa", url: "https://" + opa + "/v0/data/catalog/review", pid: opaPid}, {name: "floor", url: "https://" + floor, pid: floorPid},
	}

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

	newProperty := edited(template, "spec.inputSchema.properties.NOVEL: {}", "spec.outputSchema.properties.NOVEL: {}", "spec.configSchema.properties.NOVEL: {}")
	allNew := bytes.ReplaceAll(reviewOf(template, nil), []byte(`"type":"`), []byte(`"title":"NOVEL","type":"`))
	for _, work := range []struct {
		name   string
		review []byte
	}{
		{name: "instance", review: reviewOf(instance, nil)},
		{name: "template-created-again", review: reviewOf(template, nil)},
		{name: "template-unchanged-update", review: reviewOf(template, template)},
		{name: "template-new-property", review: newProperty},
		{name: "template-every-subschema-new", review: allNew},
	} {
		b.Run(work.name, func(b *testing.B) {
			spent := make([]time.Duration, len(servers))
			// The servers take turns, so that a busy moment of the machine falls on all alike.
			for b.Loop() {
				for i, server := range servers {
					before := cpu(b, server.pid)
					sendBatch(b, server.url, work.review)
					spent[i] += cpu(b, server.pid) - before
				}
			}
			for i, server := range servers {
				b.ReportMetric(float64(spent[i].Microseconds())/float64(b.N*batch), server.name+"-µs/review")
			}
			b.ReportMetric(float64(spent[0])/float64(spent[1]), "gantry/opa")
		})
	}
}
