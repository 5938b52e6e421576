package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// RequestMismatch says why Kubernetes refuses a request beside its limit, and which of the two lists it blames. Both are "" if it does not.
func RequestMismatch(resources corev1.ResourceRequirements) (list, problem string) {
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		limit, limited := resources.Limits[name]
		mustEqual := hardware.IsExtended(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		switch {
		case mustEqual && !limited:
			return "limits", fmt.Sprintf("the request of %s %s has no limit", &request, name)
		case limited && (request.Cmp(limit) > 0 || mustEqual && !request.Equal(limit)):
			return "requests", fmt.Sprintf("the request of %s %s has a limit of %s", &request, name, &limit)
		}
	}
	return "", ""
}
