package queue

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These are typed views of Kueue's objects. They hold for v1beta1 and v1beta2.

const (
	kueueGroup = "kueue.x-k8s.io"
	// LabelKueueQueue names a workload's LocalQueue.
	LabelKueueQueue    = kueueGroup + "/queue-name"
	labelPriorityClass = kueueGroup + "/priority-class"
)

// LocalQueue leads from a namespace to a ClusterQueue.
type LocalQueue struct {
	Spec struct {
		ClusterQueue string `json:"clusterQueue"`
		StopPolicy   string `json:"stopPolicy"`
	} `json:"spec"`
}

// ClusterQueue holds quota. A Cohort has the same fields for that.
type ClusterQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              ClusterQueueSpec `json:"spec"`
	Status            struct {
		FlavorsReservation []FlavorQuotas `json:"flavorsReservation"`
	} `json:"status"`
}

// ClusterQueueSpec says whom a ClusterQueue serves, and with what.
type ClusterQueueSpec struct {
	// NamespaceSelector selects no namespace if it is nil.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	ResourceGroups    []ResourceGroup       `json:"resourceGroups"`
	// CohortName was called Cohort in v1beta1.
	CohortName string `json:"cohortName"`
	Cohort     string `json:"cohort"`
	// ParentName is a Cohort's.
	ParentName string `json:"parentName"`
	StopPolicy string `json:"stopPolicy"`
	Preemption struct {
		WithinClusterQueue  string `json:"withinClusterQueue"`
		ReclaimWithinCohort string `json:"reclaimWithinCohort"`
	} `json:"preemption"`
}

// ResourceGroup is resources that a pod gets from one flavor.
type ResourceGroup struct {
	CoveredResources []corev1.ResourceName `json:"coveredResources"`
	Flavors          []FlavorQuotas        `json:"flavors"`
}

// FlavorQuotas is the quota of one flavor, or what is reserved of it.
type FlavorQuotas struct {
	Name      string  `json:"name"`
	Resources []Quota `json:"resources"`
}

// Quota is that of one resource.
type Quota struct {
	Name           corev1.ResourceName `json:"name"`
	NominalQuota   resource.Quantity   `json:"nominalQuota"`
	BorrowingLimit *resource.Quantity  `json:"borrowingLimit"`
	LendingLimit   *resource.Quantity  `json:"lendingLimit"`
	// Total is what is reserved, in a status.
	Total resource.Quantity `json:"total"`
}

// ResourceFlavor is a kind of node.
type ResourceFlavor struct {
	Spec struct {
		NodeLabels  map[string]string   `json:"nodeLabels"`
		NodeTaints  []corev1.Taint      `json:"nodeTaints"`
		Tolerations []corev1.Toleration `json:"tolerations"`
	} `json:"spec"`
}
