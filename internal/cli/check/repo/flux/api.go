// Package flux reads Flux's Kustomizations and HelmReleases, and does to files what its controllers do, with Flux's own libraries.
package flux

import (
	"cmp"

	fluxkustomize "github.com/fluxcd/pkg/apis/kustomize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that are read.
var (
	KustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	HelmReleaseKind   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	GitRepositoryKind = schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "GitRepository"}
)

// Bootstrap is the name of the namespace, the GitRepository and the Kustomization that `flux bootstrap` makes.
const Bootstrap = "flux-system"

// Reference names a source, a ConfigMap or a Secret.
type Reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Optional  bool   `json:"optional"`
	// These are for a HelmRelease's values.
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
}

// Delivery is what both kinds say of where their objects go.
type Delivery struct {
	TargetNamespace    string            `json:"targetNamespace"`
	ServiceAccountName string            `json:"serviceAccountName"`
	CommonMetadata     metav1.ObjectMeta `json:"commonMetadata"`
	KubeConfig         struct {
		SecretRef    Reference `json:"secretRef"`
		ConfigMapRef Reference `json:"configMapRef"`
	} `json:"kubeConfig"`
}

// RemoteCluster is "" for the cluster that Flux runs in.
func (d Delivery) RemoteCluster() string {
	return cmp.Or(d.KubeConfig.SecretRef.Name, d.KubeConfig.ConfigMapRef.Name)
}

// Account returns the one that is impersonated, or else that of a controller.
func (d Delivery) Account(namespace, controller string) string {
	if d.ServiceAccountName != "" {
		return "system:serviceaccount:" + namespace + ":" + d.ServiceAccountName
	}
	return "system:serviceaccount:" + Bootstrap + ":" + controller
}

// Kustomization is the part of a spec that [Generate] does not read by itself.
type Kustomization struct {
	Delivery  `json:",inline"`
	Path      string    `json:"path"`
	SourceRef Reference `json:"sourceRef"`
	Force     bool      `json:"force"`
	PostBuild *struct {
		Substitute     map[string]string `json:"substitute"`
		SubstituteFrom []Reference       `json:"substituteFrom"`
		Strategy       string            `json:"substituteStrategy"`
	} `json:"postBuild"`
}

// HelmRelease is what is read of a spec.
type HelmRelease struct {
	Delivery `json:",inline"`
	Chart    struct {
		Spec struct {
			Chart                    string    `json:"chart"`
			SourceRef                Reference `json:"sourceRef"`
			ValuesFiles              []string  `json:"valuesFiles"`
			IgnoreMissingValuesFiles bool      `json:"ignoreMissingValuesFiles"`
		} `json:"spec"`
	} `json:"chart"`
	ChartRef      Reference      `json:"chartRef"`
	ReleaseName   string         `json:"releaseName"`
	Values        map[string]any `json:"values"`
	ValuesFrom    []Reference    `json:"valuesFrom"`
	PostRenderers []struct {
		Kustomize struct {
			Patches []fluxkustomize.Patch `json:"patches"`
			Images  []fluxkustomize.Image `json:"images"`
		} `json:"kustomize"`
	} `json:"postRenderers"`
}

// Release returns the name of the release that a HelmRelease of some name makes.
func (h HelmRelease) Release(name string) string {
	if h.TargetNamespace != "" {
		name = h.TargetNamespace + "-" + name
	}
	return cmp.Or(h.ReleaseName, name)
}
