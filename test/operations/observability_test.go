package operations

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// spans keeps the names that it is sent over OTLP, by their trace.
type spans struct {
	mutex   sync.Mutex
	byTrace map[string]sets.Set[string]
}

func (s *spans) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request collector.ExportTraceServiceRequest
	_ = proto.Unmarshal(body, &request) // what does not decode is missed below
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				id := hex.EncodeToString(span.TraceId)
				s.byTrace[id] = s.byTrace[id].Union(sets.New(span.Name))
			}
		}
	}
}

type withTraceParent struct {
	http.RoundTripper
	trace string
}

func (w withTraceParent) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("traceparent", "00-"+w.trace+"-00f067aa0ba902b7-01")
	return w.RoundTripper.RoundTrip(r)
}

func TestAReviewJoinsTheAPIServersTrace(t *testing.T) {
	const trace = "0123456789abcdef0123456789abcdef"
	received := &spans{byTrace: map[string]sets.Set[string]{}}
	endpoint := httptest.NewServer(received)
	defer endpoint.Close()
	command := exec.Command(env.Binary(t))
	command.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint.URL)
	p := env.LaunchCommand(t, command, service(env), "--cert-source=self-signed").Ready(t)
	NoError(t, env.WaitEnforcing(t.Context()))

	config := rest.CopyConfig(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return withTraceParent{RoundTripper: next, trace: trace}
	})
	traced, err := client.New(config, client.Options{})
	NoError(t, err)
	NoError(t, traced.Create(t.Context(), env.User(t).Own(Workflow(t, harness.On("aws"))), client.DryRunAll))
	NoError(t, p.Terminate())
	Contains(t, strings.Join(sets.List(received.byTrace[trace]), ", ")+", ", "/mutate-workflow, ", "/validate-workflow, ", "mutate, ", "validate, ",
		"resolve, ", "predict, ", "preflight, ", "fit, ", "dry-run TrainJob, ", "dry-run Pod, ")
}

func TestTheAuditLogHasTheRulesOfBothWebhooks(t *testing.T) {
	e := ownCluster(t, "default")
	auditLog := e.Dir + "/audit.log"
	server := e.Env.ControlPlane.GetAPIServer()
	server.Configure().Set("audit-log-path", auditLog).Set("audit-policy-file", Write(t,
		"apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, verbs: [create]}]"))
	NoError(t, server.Stop())
	NoError(t, server.Start())
	e.LaunchCommand(t, exec.Command(env.Binary(t)), service(e), "--cert-source=self-signed").Ready(t)
	NoError(t, e.WaitEnforcing(t.Context()))

	e.User(t).Tries(Workflow(t, harness.On("aws"), "$trainer.image: a:latest",
		"spec.overrides: [{when: {platform: {equals: gke}}, orchestration: {iterations: 2}}]")).OK()
	harness.Eventually(t, "it is logged", func() bool { return strings.Contains(File(t, auditLog), "workflow.dead-condition") })
	Contains(t, File(t, auditLog), `"private.workflows.gantry.admission/warn":"image.mutable-tag"`, `"private.workflows.gantry.admission/resolve-warn":"workflow.dead-condition"`)
}
