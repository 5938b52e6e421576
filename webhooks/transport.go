package webhooks

// Two things that controller-runtime's HTTP handler does not do.

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	defaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
	// The API server rounds the time that is left up to a second, and the answer has yet to travel.
	margin = 1250 * time.Millisecond
)

// withDeadline ends a request's calls in time to answer within its ?timeout=.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), budget(r.URL.Query().Get("timeout")))
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// budget is never less than half a second, so a short timeout cannot skip pre-flight.
func budget(parameter string) time.Duration {
	timeout, err := time.ParseDuration(parameter)
	if err != nil || timeout <= 0 {
		timeout = defaultTimeout
	}
	timeout = min(max(timeout, time.Second), maxTimeout)
	return max(timeout-margin, timeout/2)
}

// withFailures lets a handler fail the call itself. An AdmissionResponse can
// only allow or deny, and a denial would ignore the entries that fail open.
func withFailures(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writer := &failingWriter{ResponseWriter: w}
		next.ServeHTTP(writer, r.WithContext(context.WithValue(r.Context(), failingWriterKey{}, writer)))
		if writer.err != nil {
			status := apierrors.NewServiceUnavailable("Gantry could not check this request: " + finding.Printable(writer.err.Error())).Status()
			status.APIVersion, status.Kind = "v1", "Status"
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusServiceUnavailable)
			_ = json.NewEncoder(w).Encode(status) // if the caller has gone, nobody is left to tell
		}
	})
}

// fail makes withFailures answer with the error, in place of the response that it returns.
func fail(ctx context.Context, err error) admission.Response {
	ctx.Value(failingWriterKey{}).(*failingWriter).err = err
	return admission.Errored(http.StatusServiceUnavailable, err)
}

type failingWriterKey struct{}

type failingWriter struct {
	http.ResponseWriter
	err error
}

func (w *failingWriter) Write(body []byte) (int, error) {
	if w.err != nil {
		return len(body), nil
	}
	return w.ResponseWriter.Write(body)
}
