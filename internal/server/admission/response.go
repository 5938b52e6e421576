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
	"k8s.io/apimachinery/pkg/labels"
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
	response, room := &admissionv1.AdmissionResponse{Allowed: !verdict.Denied()}, maxWarningBytes
	if verdict.Plan != nil {
		response.Warnings = []string{verdict.Plan.AsWarning()}
		room -= len(response.Warnings[0])
	}
	response.Warnings = append(response.Warnings, warnings(verdict.With(finding.WouldDeny, finding.Warn), room)...)
	if verdict.Denied() {
		response.Result = denial(verdict.With(finding.Deny))
	}
	return response
}

// auditAnnotations has the rules of each action. The API server puts the webhook's name before a key, and keeps
// only its first value. The mutator has the validator's name, so its warnings have keys of their own. Its
// denials need none, since the validator is not called after one.
func auditAnnotations(verdict engine.Verdict, ofMutator bool) (annotations map[string]string) {
	for _, action := range []finding.Action{finding.Deny, finding.WouldDeny, finding.Warn, finding.Audit} {
		found, key := verdict.With(action), string(action)
		if len(found) == 0 {
			continue
		}
		if ofMutator && action != finding.Deny {
			key = "resolve-" + key
		}
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[key] = strings.Join(rulesOf(found), ",")
	}
	if len(verdict.NotChecked) > 0 {
		notChecked := slices.Compact(slices.Sorted(slices.Values(verdict.NotChecked)))
		annotations = labels.Merge(annotations, labels.Set{"not-checked": finding.Printable(strings.Join(notChecked, "; "))})
	}
	return annotations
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
			Type: metav1.CauseType(f.Rule), Field: f.Path, Message: fmt.Sprintf("%s [%s]", f.Message(), f.Rule),
		})
	}
	if more := len(found) - maxDenials; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	status.Message = strings.Join(lines, "\n  ")
	return status
}

// warnings shows one finding of every rule before it shows a second of any.
func warnings(found []finding.Finding, room int) []string {
	shown := make([]bool, len(found))
	seen := map[finding.Rule]bool{}
	size := 0
	show := func(i int) {
		length := len(found[i].String())
		if !shown[i] && size+length <= room {
			shown[i] = true
			seen[found[i].Rule] = true
			size += length
		}
	}
	for i, f := range found {
		if !seen[f.Rule] {
			show(i)
		}
	}
	for i := range found {
		show(i)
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

func pathsOf(found []finding.Finding) (paths []string) {
	for _, f := range found[:min(len(found), maxDenials)] {
		paths = append(paths, f.Path)
	}
	return slices.Compact(paths)
}
