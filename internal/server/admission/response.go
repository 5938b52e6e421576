package admission

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	maxDenials = 20
	// Past 4,096 characters of warnings the API server cuts each one short.
	maxWarningBytes = 3800
)

func respond(verdict engine.Verdict) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: !verdict.Denied(), Warnings: warnings(verdict.With(finding.Warn))}
	if verdict.Denied() {
		response.Result = denial(verdict.With(finding.Deny))
	}
	// The audit log gets the rules of each action, under <webhook>/deny, /warn and /audit.
	for _, action := range []finding.Action{finding.Deny, finding.Warn, finding.Audit} {
		if found := verdict.With(action); len(found) > 0 {
			if response.AuditAnnotations == nil {
				response.AuditAnnotations = map[string]string{}
			}
			response.AuditAnnotations[string(action)] = strings.Join(rulesOf(found), ",")
		}
	}
	return response
}

func setPatch(response *admissionv1.AdmissionResponse, patch []jsonpatch.Operation) {
	if len(patch) > 0 {
		response.Patch, _ = json.Marshal(patch) // its values were decoded from JSON
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
	}
}

func malformed(err error) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest,
		Message: "the AdmissionReview is malformed: " + err.Error(),
	}}
}

// denial is always a 403. On a 422 or a 409, Flux with force deletes the live object.
func denial(found []finding.Finding) *metav1.Status {
	status := &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Details: &metav1.StatusDetails{},
	}
	var lines []string
	if len(found) > 1 {
		lines = append(lines, fmt.Sprintf("%d findings:", len(found)))
	}
	for _, f := range found[:min(len(found), maxDenials)] {
		lines = append(lines, f.String())
		status.Details.Causes = append(status.Details.Causes, metav1.StatusCause{
			Type: metav1.CauseType(f.Rule), Field: f.Path, Message: fmt.Sprintf("%s [%s]", f.Message, f.Rule),
		})
	}
	if more := len(found) - maxDenials; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	status.Message = strings.Join(lines, "\n  ")
	return status
}

// warnings shows one finding of every rule before it shows a second of any.
func warnings(found []finding.Finding) []string {
	shown := make([]bool, len(found))
	seen := map[finding.Rule]bool{}
	size := 0
	for _, repeats := range []bool{false, true} {
		for i, f := range found {
			if length := len(f.String()); !shown[i] && seen[f.Rule] == repeats && size+length <= maxWarningBytes {
				shown[i], seen[f.Rule], size = true, true, size+length
			}
		}
	}
	var lines []string
	for i, f := range found {
		if shown[i] {
			lines = append(lines, f.String())
		}
	}
	if more := len(found) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more warnings, which `gantry check` lists", more))
	}
	return lines
}

func rulesOf(found []finding.Finding) []string {
	rules := make([]string, len(found))
	for i, f := range found {
		rules[i] = string(f.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}
