package stack

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What Kueue is set up to do.
const (
	// LabelKueue, with the value "off", marks a namespace that it leaves alone.
	LabelKueue = "example.com/kueue"
	// UncountedPrefix starts the names of resources that it leaves out of account.
	UncountedPrefix = "uncounted.example.com/"
	// Accelerator is a resource that it replaces with Credits, two for each.
	Accelerator = "example.com/accelerator"
	Credits     = "example.com/credits"
)

var managedByKueue = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
	{Key: LabelKueue, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"off"}},
}}

const kueueConfig = `
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
managedJobsNamespaceSelector: {matchExpressions: [{key: ` + LabelKueue + `, operator: NotIn, values: ["off"]}]}
integrations: {frameworks: [trainer.kubeflow.org/trainjob, jobset.x-k8s.io/jobset, batch/job, pod, deployment, statefulset,
  leaderworkerset.x-k8s.io/leaderworkerset, kubeflow.org/mpijob, kubeflow.org/pytorchjob, ray.io/raycluster, ray.io/rayjob, ray.io/rayservice]}
resources:
  excludeResourcePrefixes: [` + UncountedPrefix + `]
  transformations: [{input: ` + Accelerator + `, strategy: Replace, outputs: {` + Credits + `: 2}}]
`

// install creates what Kueue's install and that of the file system's driver would.
func (s *Stack) install() (err error) {
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kueue-system"}},
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "kueue-system", Name: "kueue-manager-config"},
			Data:       map[string]string{"controller_manager_config.yaml": kueueConfig},
		},
		&storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: FileProvisioner}, Spec: storagev1.CSIDriverSpec{AttachRequired: new(false)}},
	} {
		err = errors.Join(err, s.Client.Create(context.Background(), object))
	}
	return err
}
