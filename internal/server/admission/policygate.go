package admission

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// PolicyPath is where the API server sends the install's own policy.
const PolicyPath = "/validate-policy"

// reviewPolicy refuses a policy that would not load, while its author is there to read why.
func reviewPolicy(_ context.Context, req ctrladmission.Request) ctrladmission.Response {
	var written, stored corev1.ConfigMap
	if err := json.Unmarshal(req.Object.Raw, &written); err != nil {
		return ctrladmission.Errored(http.StatusBadRequest, err)
	}
	isUpdate := json.Unmarshal(req.OldObject.Raw, &stored) == nil
	if written.Name != policyfile.ConfigMapName || isUpdate && maps.Equal(written.Data, stored.Data) {
		return ctrladmission.Allowed("")
	}
	p, err := policyfile.FromData(written.Name, written.Data, adapters.Terms())
	if err == nil {
		return ctrladmission.Allowed("").WithWarnings(printable(p.Warnings)...)
	}
	faults := printable(strings.Split(err.Error(), "\n"))
	return ctrladmission.Denied("the policy would not load:\n  " + strings.Join(faults, "\n  "))
}

func printable(lines []string) (shown []string) {
	for _, line := range lines[:min(len(lines), maxDenials)] {
		shown = append(shown, finding.Printable(line))
	}
	return shown
}
