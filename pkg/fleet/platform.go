// Package fleet turns Kubernetes nodes into the facts that a Workflow's
// overrides are matched against: which nodes are targeted, and their platform,
// GPU architecture, fabric and topology. It makes no calls.
package fleet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	labelTogetherWorker = "node-role.together.ai/worker"
	labelForgeSite      = "nke.nvidia.com/site-name"
)

// platforms pairs each name with the provider ID prefix and the label that
// give it away. A node that matches none is onprem.
var platforms = []struct{ name, prefix, label string }{
	{name: "akamai", prefix: "linode://"},
	{name: "aws", prefix: "aws://"},
	{name: "azure", prefix: "azure://"},
	{name: "forge", label: labelForgeSite},
	{name: "gcp", prefix: "gce://"},
	{name: "mistral", prefix: "metal3://"},
	{name: "nscale", prefix: "nscale://"},
	{name: "oci", prefix: "ocid1."},
	{name: "onprem"},
	{name: "togetherai", prefix: "kubevirt://", label: labelTogetherWorker},
}

// Platforms returns every name that [Platform] can give, sorted.
func Platforms() []string {
	names := make([]string, len(platforms))
	for i, p := range platforms {
		names[i] = p.name
	}
	return names
}

// Platform returns where a node runs, exactly as the Workflow controller sees
// it: prefixes are case-sensitive, and "oci://" is not among them.
func Platform(node *corev1.Node) string {
	id := node.Spec.ProviderID
	if id == "" {
		if hasLabel(node, labelForgeSite) || strings.Contains(node.Labels[corev1.LabelHostname], "forge") {
			return "forge"
		}
		return "onprem"
	}
	for _, p := range platforms {
		if p.prefix != "" && strings.HasPrefix(id, p.prefix) && (p.label == "" || hasLabel(node, p.label)) {
			return p.name
		}
	}
	return "onprem"
}

// SyntheticProviderID returns a made-up provider ID of a platform, or "" for
// one whose nodes have none. Some platforms also need a label to be detected;
// [Profile] builds the whole node.
func SyntheticProviderID(platform string) string {
	for _, p := range platforms {
		switch {
		case p.name != platform || p.prefix == "":
		case strings.HasSuffix(p.prefix, "."):
			return p.prefix + "synthetic.render"
		default:
			return p.prefix + "synthetic/render"
		}
	}
	return ""
}

func hasLabel(node *corev1.Node, key string) bool {
	_, ok := node.Labels[key]
	return ok
}
