package operations

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// connectionGoroutines allows for the connections that stay open, whose number varies.
const connectionGoroutines = 20

// Only Gantry's own calls fail. The API server that calls Gantry is well, and
// would say "failed calling webhook" if an answer came after its deadline.
func TestATroubledAPIServer(t *testing.T) {
	proxy, p := launchBehindProxy(t, "--webhook-timeout=3s") // as if the install's were that short, which keeps the test quick
	u := env.User(t)
	template := Template(t, "metadata.name: steady", "spec.configSchema.properties.retries.type: integer")
	u.Creates(template).Has()
	defer u.Deletes(template)
	sent := 0
	unseen := func(edits ...string) map[string]any { // so that no dry-run is shared
		sent++
		return Edit(t, Workflow(t, harness.On("aws"), fmt.Sprint("metadata.name: w-", sent)), edits...)
	}
	u.Tries(unseen()).Has()
	u.Tries(Engram(t, "spec.templateRef.name: steady")).Has()
	goroutines := p.Metric(t, "go_goroutines")

	for name, fault := range map[string]http.HandlerFunc{
		"never answers": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"answers 429": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Too many requests", http.StatusTooManyRequests)
		},
		"answers 500": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "etcd is away", http.StatusInternalServerError)
		},
		"drops connections": func(http.ResponseWriter, *http.Request) { proxy.Drop() },
	} {
		t.Run(name, func(t *testing.T) {
			cases := []struct {
				object map[string]any
				want   string
			}{
				{object: unseen(), want: "created (server dry run)"},
				{object: unseen(), want: "[preflight.unverified]"},
				{object: unseen("spec.dependencies[1]: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}}"), want: "[preflight.unverified]"},
				{object: unseen("$trainer.numNodes: ~"), want: "[workflow.resolved]"},
				{object: Engram(t, "spec.templateRef.name: steady"), want: "created (server dry run)"},
				{object: Engram(t, "spec.templateRef.name: steady", "spec.with.retries: many"), want: "[instance.config]"},
				{object: Engram(t, "spec.templateRef.name: unheard-of"), want: "Gantry could not check this request"},
			}
			mend := proxy.Fail(fault)
			var callers sync.WaitGroup
			for _, c := range cases {
				callers.Go(func() {
					if output, _ := u.Kubectl(c.object, "create", "-f", "-", "--dry-run=server", "--request-timeout=4s"); !strings.Contains(output, c.want) {
						t.Errorf("want %q in: %s", c.want, output)
					}
				})
			}
			callers.Wait()
			mend()
			harness.Eventually(t, "all is checked again", func() bool { return u.Tries(unseen()).String() == "error: <nil>\nwarnings: " })
			Equal(t, "it is ready", true, isReady(p))
		})
	}

	for range 2 * connectionGoroutines {
		mend := proxy.Fail(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
		u.Tries(unseen()).OK().Says("[preflight.unverified]")
		mend()
	}
	harness.Eventually(t, "no goroutine is left behind", func() bool { return p.Metric(t, "go_goroutines") <= goroutines+connectionGoroutines })
}
