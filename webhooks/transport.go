package webhooks

// controller-runtime's admission handler is not used, for three reasons: it
// ignores ?timeout=, it can only allow or deny and never fail a call, and it
// leaves the object to be parsed a second time.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// maxReviewBytes holds an object and its old version, each at the API server's limit.
	maxReviewBytes = 7 << 20

	defaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
	// The API server rounds the time that is left up to a second, and the answer has yet to travel.
	margin = 1250 * time.Millisecond
)

// review is an AdmissionRequest, with its objects decoded in the same pass.
type review struct {
	UID       types.UID                 `json:"uid"`
	Kind      metav1.GroupVersionKind   `json:"kind"`
	Namespace string                    `json:"namespace"`
	Name      string                    `json:"name"`
	Operation admissionv1.Operation     `json:"operation"`
	UserInfo  authenticationv1.UserInfo `json:"userInfo"`
	Object    freeForm                  `json:"object"`
	OldObject freeForm                  `json:"oldObject"`
	Options   struct {
		FieldManager string `json:"fieldManager"`
	} `json:"options"`
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, errors.New("the Content-Type must be application/json")
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxReviewBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxReviewBytes)); err != nil {
		return nil, fmt.Errorf("the body is cut off, or past the limit of %d MiB", maxReviewBytes>>20)
	}
	return body.Bytes(), nil
}

// decodeReview's errors quote nothing of the body.
func decodeReview(body []byte) (review, error) {
	var envelope struct {
		Request *review `json:"request"`
	}
	if jsonv2.Unmarshal(body, &envelope, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return review{}, errors.New("the body is not the JSON of an AdmissionReview")
	}
	if envelope.Request == nil {
		return review{}, errors.New("it has no request")
	}
	return *envelope.Request, nil
}

// budget is the time for a review's calls. It is never less than half a second,
// so a short timeout cannot skip pre-flight.
func budget(parameter string) time.Duration {
	timeout, err := time.ParseDuration(parameter)
	if err != nil || timeout <= 0 {
		timeout = defaultTimeout
	}
	timeout = min(max(timeout, time.Second), maxTimeout)
	return max(timeout-margin, timeout/2)
}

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
