package queue

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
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
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterQueue string `json:"clusterQueue"`
		StopPolicy   string `json:"stopPolicy"`
	} `json:"spec"`
}

// ClusterQueue holds quota. A Cohort has the same fields for that.
type ClusterQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              ClusterQueueSpec `json:"spec"`
	Status            struct {
		Conditions         []metav1.Condition `json:"conditions"`
		FlavorsReservation []FlavorQuotas     `json:"flavorsReservation"`
		PendingWorkloads   int                `json:"pendingWorkloads"`
	} `json:"status"`
}

// isReconciled reports whether Kueue's controller has been at the queue.
func (q ClusterQueue) isReconciled() bool {
	return slices.ContainsFunc(q.Status.Conditions, func(c metav1.Condition) bool { return c.ObservedGeneration > 0 })
}

// cohort names the parent of a ClusterQueue or of a Cohort.
func (q ClusterQueue) cohort() string {
	return cmp.Or(q.Spec.CohortName, q.Spec.Cohort, q.Spec.ParentName)
}

func (q ClusterQueue) flavorNames() (names []string) {
	for _, group := range q.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			names = append(names, flavor.Name)
		}
	}
	return names
}

func (q ClusterQueue) checkNames() []string {
	names := slices.Clone(q.Spec.AdmissionChecks)
	for _, check := range q.Spec.AdmissionChecksStrategy.AdmissionChecks {
		names = append(names, check.Name)
	}
	return names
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
		BorrowWithinCohort  struct {
			Policy               string `json:"policy"`
			MaxPriorityThreshold *int32 `json:"maxPriorityThreshold"`
		} `json:"borrowWithinCohort"`
	} `json:"preemption"`
	QueueingStrategy  string `json:"queueingStrategy"`
	FlavorFungibility struct {
		WhenCanBorrow  string `json:"whenCanBorrow"`
		WhenCanPreempt string `json:"whenCanPreempt"`
	} `json:"flavorFungibility"`
	// AdmissionChecks is only in v1beta1.
	AdmissionChecks         []string `json:"admissionChecks"`
	AdmissionChecksStrategy struct {
		AdmissionChecks []struct {
			Name string `json:"name"`
		} `json:"admissionChecks"`
	} `json:"admissionChecksStrategy"`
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
		NodeLabels   map[string]string   `json:"nodeLabels"`
		NodeTaints   []corev1.Taint      `json:"nodeTaints"`
		Tolerations  []corev1.Toleration `json:"tolerations"`
		TopologyName string              `json:"topologyName"`
	} `json:"spec"`
}

// Topology lists the node labels by which Kueue keeps pods near each other.
type Topology struct {
	Spec struct {
		Levels []struct {
			NodeLabel string `json:"nodeLabel"`
		} `json:"levels"`
	} `json:"spec"`
}

func (t Topology) labels() (labels []string) {
	for _, level := range t.Spec.Levels {
		labels = append(labels, level.NodeLabel)
	}
	return labels
}

// AdmissionCheck is a controller whose consent a workload needs, once it has its quota.
type AdmissionCheck struct {
	Spec struct {
		ControllerName string `json:"controllerName"`
		Parameters     struct {
			Name string `json:"name"`
		} `json:"parameters"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Workload is Kueue's record of one run.
type Workload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Priority  int32  `json:"priority"`
		QueueName string `json:"queueName"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Admission  struct {
			ClusterQueue      string `json:"clusterQueue"`
			PodSetAssignments []struct {
				Flavors       map[corev1.ResourceName]string `json:"flavors"`
				ResourceUsage corev1.ResourceList            `json:"resourceUsage"`
			} `json:"podSetAssignments"`
		} `json:"admission"`
	} `json:"status"`
}

func (w Workload) hasFinished() bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, "Finished")
}
