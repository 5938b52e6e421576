package workflow

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// channelOf returns the name of the claim template that a ComputeDomain makes, and "" for another kind.
func channelOf(dependency workload.Object) string {
	if dependency.Sent.GetKind() != "ComputeDomain" {
		return ""
	}
	return fieldpath.At[string](dependency.Sent.Object, "spec", "channel", "resourceClaimTemplate", "name")
}

func channelsOf(dependencies []workload.Object) (templates []workload.Name) {
	for _, dependency := range dependencies {
		if channel := channelOf(dependency); channel != "" {
			templates = append(templates, workload.Name{Kind: workload.ClaimTemplateKind.Kind, Name: channel})
		}
	}
	return templates
}

// checkComputeDomains warns of one that waits for more nodes than will ever join it.
func checkComputeDomains(w *workload.Workload) (found []finding.Finding) {
	for _, domain := range w.Dependencies {
		members := podsClaiming(w, channelOf(domain))
		if awaited := fieldpath.At[int64](domain.Sent.Object, "spec", "numNodes"); members > 0 && awaited > int64(members) {
			found = append(found, finding.New(finding.FitDevices, domain.Locate.Path("spec.numNodes"),
				"the ComputeDomain waits for %d nodes, and the run has %s with its channel, so with the drivers of 2025 they wait for ever; set it to %d, or to 0",
				awaited, finding.Plural(members, "pod"), members).AsUnknown())
		}
	}
	return found
}

func podsClaiming(w *workload.Workload, template string) (count int) {
	isOfTemplate := func(claim corev1.PodResourceClaim) bool {
		return template != "" && ptr.Deref(claim.ResourceClaimTemplateName, "") == template
	}
	for _, pods := range w.PodSets {
		if slices.ContainsFunc(pods.Spec.ResourceClaims, isOfTemplate) {
			count += pods.Count()
		}
	}
	return count
}
