package fleet

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// offered lists the architectures that each platform is known to have.
var offered = map[string][]string{
	"akamai":  {"rtxpro6000"},
	"aws":     {"b300", "gb200", "gb300", "h100", "rtxpro6000"},
	"azure":   {"gb200", "gb300", "h100"},
	"gcp":     {"gb200", "gb300", "h100", "rtxpro6000"},
	"mistral": {"gb300"},
	"nscale":  {"b200", "gb300"},
	"oci":     {"gb200", "gb300", "h100"},
	"onprem":  {"b300", "gb300"},
}

// products has the labels that are more than "NVIDIA-" and the architecture.
var products = map[string]string{
	"a100":       "NVIDIA-A100-SXM4-80GB",
	"h100":       "NVIDIA-H100-80GB-HBM3",
	"rtxpro6000": "NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition",
}

// Profiles returns the well-known profiles as "platform-architecture", sorted.
// [Profile] builds these and any other pair.
func Profiles() []string {
	var names []string
	for _, platform := range Platforms() {
		for _, arch := range offered[platform] {
			names = append(names, platform+"-"+arch)
		}
	}
	return names
}

// Profile returns a made-up GPU node that is detected as the given platform
// and architecture.
func Profile(platform, arch string) (*corev1.Node, error) {
	if err := CheckPlatform(platform); err != nil {
		return nil, err
	}
	product, ok := products[arch]
	if !ok {
		product = "NVIDIA-" + strings.ToUpper(arch)
	}
	if Architecture(product) != arch || len(validation.IsValidLabelValue(product)) > 0 {
		return nil, fmt.Errorf("no GPU is detected as %s; %s", finding.Quote(arch),
			finding.Hint(arch, []string{Architecture(arch)}, `use one lower-case word, such as "h100" or "gb300"`))
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "mock-node-0",
			Labels: map[string]string{LabelGPUPresent: "true", LabelGPUProduct: product},
		},
		Spec: corev1.NodeSpec{ProviderID: SyntheticProviderID(platform)},
	}
	for _, p := range platforms {
		if p.name == platform && p.label != "" {
			node.Labels[p.label] = "synthetic"
		}
	}
	return node, nil
}

// CheckPlatform returns an error, with the fix, for a name that is not one of [Platforms].
func CheckPlatform(name string) error {
	for _, p := range platforms {
		if p.name == name {
			return nil
		}
	}
	return fmt.Errorf("%s is not a platform; %s", finding.Quote(name),
		finding.Hint(name, Platforms(), "use one of "+strings.Join(Platforms(), ", ")))
}
