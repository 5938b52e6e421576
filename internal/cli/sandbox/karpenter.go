package sandbox

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The sandbox runs no Karpenter. Gantry reads the pool as it would a real one, and no node ever comes.

// poolAtZero has no node yet, and may grow to 8 nodes of 8 H200s.
const poolAtZero = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: h200}
spec:
  limits: {nvidia.com/gpu: 64}
  template:
    metadata: {labels: {` + LabelPool + `: h200}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [p5en.48xlarge]}]
      taints: [{key: example.com/h200, effect: NoSchedule}]
`

// NodePoolCRD returns a stand-in for Karpenter's.
func NodePoolCRD() *apiextensionsv1.CustomResourceDefinition {
	return FreeFormCRD(schema.GroupVersionKind{Group: "karpenter.sh", Version: "v1", Kind: "NodePool"}, apiextensionsv1.ClusterScoped)
}
