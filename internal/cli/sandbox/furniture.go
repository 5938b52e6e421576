package sandbox

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// The LocalQueue of the namespace default, and the ClusterTrainingRuntime.
const (
	QueueName   = "research"
	RuntimeName = "torch-distributed"
)

// queueAndRuntime are a queue that may use 24 of the 32 GPUs of the pool aws, and a runtime for TrainJobs.
var queueAndRuntime = []string{`
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
spec:
  nodeLabels: {` + LabelPool + `: aws}
`, `
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: ` + QueueName + `}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu, cpu, memory]
    flavors:
    - name: h100
      resources:
      - {name: nvidia.com/gpu, nominalQuota: 24}
      - {name: cpu, nominalQuota: 576}
      - {name: memory, nominalQuota: 6Ti}
`, `
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {namespace: default, name: ` + QueueName + `}
spec:
  clusterQueue: ` + QueueName + `
`, `
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: ` + RuntimeName + `}
spec:
  mlPolicy: {torch: {}}
  template:
    spec:
      replicatedJobs:
      - name: node
        template:
          metadata:
            labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
          spec:
            template:
              spec:
                containers: [{name: node, image: "nvcr.io/nvidia/pytorch:25.06-py3"}]
`}

// Furnish adds the nodes, the queue and the runtime that a user of the sandbox finds there.
func (c *Cluster) Furnish(ctx context.Context, hasPoolAtZero bool) error {
	for _, pool := range Pools {
		if err := c.AddPool(ctx, pool); err != nil {
			return fmt.Errorf("adding nodes: %w", err)
		}
	}
	if hasPoolAtZero {
		if err := c.create(ctx, poolAtZero); err != nil {
			return err
		}
	}
	return c.create(ctx, queueAndRuntime...)
}

func (c *Cluster) create(ctx context.Context, manifests ...string) error {
	for _, manifest := range manifests {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			return err
		}
		if err := c.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("adding the %s: %w", object.GetKind(), err)
		}
	}
	return nil
}
