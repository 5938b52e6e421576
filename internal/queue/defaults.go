package queue

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// checkDefaultRequests reports a container that has a limit below a LimitRange's default request, and no request. Kubernetes
// would take the limit for its request. Kueue applies the default first, and then refuses what it has made.
func (c *checker) checkDefaultRequests(limitRanges []corev1.LimitRange) {
	for _, pods := range c.PodSets {
		defaulted := pods.Spec.DeepCopy()
		workload.ApplyLimitRanges(defaulted, limitRanges)
		withDefaults := maps.Collect(workload.Containers(*defaulted))
		for at, written := range workload.Containers(pods.Spec) {
			for _, name := range hardware.AmountsOf(written.Resources.Limits).Names() {
				_, isRequested := written.Resources.Requests[name]
				request := withDefaults[at].Resources.Requests[name]
				if !isRequested && request.Cmp(written.Resources.Limits[name]) > 0 && pods.Count() > 0 {
					c.Add(finding.New(finding.FitQueue, pods.Locate.Path(at+".resources"),
						"Kueue gives the container %s a LimitRange's request of %s %s, which is above its limit, and then holds the run; set the request yourself",
						finding.Quote(written.Name), &request, name).AsUnknown())
					return
				}
			}
		}
	}
}
