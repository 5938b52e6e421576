// Package config embeds Gantry's install manifests and its stand-in CRDs, so
// that the commands work with no checkout at hand.
package config

import (
	"embed"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// FS holds the folders of config/.
//
//go:embed */*.yaml */*.json
var FS embed.FS

// CRD returns the stand-in CRD of a resource, such as "workflows" in the group
// "nvcre.nvidia.com".
func CRD(group, plural string) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := FS.ReadFile("crd/" + group + "_" + plural + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no stand-in CRD for %s.%s: %w", plural, group, err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return nil, fmt.Errorf("reading the stand-in CRD of %s.%s: %w", plural, group, err)
	}
	return &crd, nil
}
