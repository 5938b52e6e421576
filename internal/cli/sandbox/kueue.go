package sandbox

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The sandbox runs no Kueue. Gantry reads the queues as it would real ones, and nothing is ever admitted to them.

// KueueCRDs returns a stand-in for each of Kueue's kinds that Gantry reads.
func KueueCRDs() (crds []*apiextensionsv1.CustomResourceDefinition) {
	kueue := schema.GroupVersion{Group: "kueue.x-k8s.io", Version: "v1beta2"}
	for _, kind := range []string{"ClusterQueue", "Cohort", "ResourceFlavor", "Topology", "AdmissionCheck", "WorkloadPriorityClass"} {
		crds = append(crds, FreeFormCRD(kueue.WithKind(kind), apiextensionsv1.ClusterScoped))
	}
	for _, kind := range []string{"LocalQueue", "Workload"} {
		crds = append(crds, FreeFormCRD(kueue.WithKind(kind), apiextensionsv1.NamespaceScoped))
	}
	return crds
}
