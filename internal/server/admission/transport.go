package admission

// controller-runtime's admission handler is not used, for three reasons: it
// ignores ?timeout=, it can only allow or deny and never fail a call, and it
// leaves the object to be parsed a second time.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// maxReviewBytes holds an object and its old version, each at the API server's limit.
	maxReviewBytes = 7 << 20

	// headBytes hold the fields that the API server writes before the objects.
	headBytes = 64 << 10

	// DefaultTimeout is the timeoutSeconds of the install's webhooks.
	DefaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
	// The API server rounds the time that is left up to a second, and the answer has yet to travel.
	margin = 1250 * time.Millisecond
)

// review is an AdmissionRequest whose objects are not decoded yet.
type review struct {
	UID       types.UID                 `json:"uid"`
	Kind      metav1.GroupVersionKind   `json:"kind"`
	Namespace string                    `json:"namespace"`
	Name      string                    `json:"name"`
	Operation admissionv1.Operation     `json:"operation"`
	UserInfo  authenticationv1.UserInfo `json:"userInfo"`
	Object    jsontext.Value            `json:"object"`
	OldObject jsontext.Value            `json:"oldObject"`
	DryRun    bool                      `json:"dryRun"`
	Options   struct {
		FieldManager string `json:"fieldManager"`
	} `json:"options"`
}

// bodySize is the most that a request's body can be.
func bodySize(r *http.Request) int64 {
	if r.ContentLength < 0 {
		return maxReviewBytes
	}
	return min(r.ContentLength, maxReviewBytes)
}

// limitBody ends a body that is too long, or outlasts the review's time. The read deadline
// has to be lifted afterwards, or the server would take it for the caller's going away.
func limitBody(ctx context.Context, w http.ResponseWriter, r *http.Request) (_ io.Reader, done func()) {
	connection := http.NewResponseController(w)
	deadline, _ := ctx.Deadline()
	_ = connection.SetReadDeadline(deadline) // only a test's recorder has none
	return http.MaxBytesReader(w, r.Body, maxReviewBytes), func() { _ = connection.SetReadDeadline(time.Time{}) }
}

var errCutOff = fmt.Errorf("the body is cut off, came too slowly, or is past the limit of %d MiB", maxReviewBytes>>20)

func readBody(ctx context.Context, w http.ResponseWriter, r *http.Request) ([]byte, error) {
	limited, done := limitBody(ctx, w, r)
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, errors.New("the Content-Type must be application/json")
	}
	body := bytes.NewBuffer(make([]byte, 0, bodySize(r)+bytes.MinRead))
	if _, err := body.ReadFrom(limited); err != nil {
		return nil, errCutOff // the deadline stays, and ends the connection
	}
	done()
	return body.Bytes(), nil
}

// skipBody keeps only the head of a body. The rest is read, since the caller listens only once it has sent all.
func skipBody(ctx context.Context, w http.ResponseWriter, r *http.Request) []byte {
	limited, done := limitBody(ctx, w, r)
	head, _ := io.ReadAll(io.LimitReader(limited, headBytes))
	if _, err := io.Copy(io.Discard, limited); err == nil {
		done()
	}
	return head
}

// decodeReview's errors quote nothing of the body. Of one that is cut off, it returns the fields before the cut.
func decodeReview(body []byte) (review, error) {
	var envelope struct {
		Request *review `json:"request"`
	}
	err := jsonv2.Unmarshal(body, &envelope, untyped.Lenient)
	switch {
	case err != nil:
		return ptr.Deref(envelope.Request, review{}), errors.New("the body is not the JSON of an AdmissionReview")
	case envelope.Request == nil:
		return review{}, errors.New("it has no request")
	}
	return *envelope.Request, nil
}

// timeoutOf returns the time that the API server allows: the webhook's own, or less if the requester's is shorter.
func timeoutOf(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		return DefaultTimeout
	}
	return min(max(timeout, time.Second), maxTimeout)
}

// budget is the part of a timeout that a review's calls may take.
func budget(timeout time.Duration) time.Duration { return max(timeout-margin, timeout/2) }

func writeResponse(w http.ResponseWriter, uid types.UID, response *admissionv1.AdmissionResponse) {
	response.UID = uid
	writeJSON(w, http.StatusOK, admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: response,
	})
}

// writeFailure fails the call itself, so that the webhook's failure policy
// decides. A denial would ignore the entries that fail open.
func writeFailure(w http.ResponseWriter, err error) {
	status := apierrors.NewServiceUnavailable("Gantry could not check this request: " + finding.Printable(err.Error())).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	writeJSON(w, http.StatusServiceUnavailable, status)
}

func writeJSON(w http.ResponseWriter, code int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value) // if the caller has gone, nobody is left to tell
}
