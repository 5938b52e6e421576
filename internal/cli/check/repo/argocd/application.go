// Package argocd reads Argo CD's Applications, and makes those of an ApplicationSet whose generators need only the repository.
package argocd

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/types"
)

// The kinds that are read.
var (
	ApplicationKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ApplicationSetKind = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

// Application is what is read of a spec.
type Application struct {
	Source      *Source  `json:"source"`
	Sources     []Source `json:"sources"`
	Destination struct {
		Name      string `json:"name"`
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		SyncOptions []string `json:"syncOptions"`
	} `json:"syncPolicy"`
}

// Source is a folder of a repository, or a chart of a registry.
type Source struct {
	RepoURL string `json:"repoURL"`
	Path    string `json:"path"`
	Chart   string `json:"chart"`
	// Ref is the name by which other sources find their values in this one.
	Ref       string     `json:"ref"`
	Helm      *Helm      `json:"helm"`
	Kustomize *Kustomize `json:"kustomize"`
	Directory *Directory `json:"directory"`
	Plugin    *struct{}  `json:"plugin"`

	// Field is its path in the Application.
	Field string `json:"-"`
}

// AllSources prefers the list to the single one, as Argo CD does.
func (a Application) AllSources() []Source {
	spec := field.NewPath("spec")
	sources := slices.Clone(a.Sources)
	for i := range sources {
		sources[i].Field = spec.Child("sources").Index(i).String()
	}
	if len(sources) == 0 && a.Source != nil {
		sources = []Source{*a.Source}
		sources[0].Field = spec.Child("source").String()
	}
	return sources
}

// RemoteCluster is "" for the cluster that Argo CD runs in.
func (a Application) RemoteCluster() string {
	name := cmp.Or(a.Destination.Name, strings.TrimSuffix(a.Destination.Server, "/"))
	if name == "in-cluster" || name == "https://kubernetes.default.svc" {
		return ""
	}
	return name
}

// Account returns the one with which Argo CD is usually set up for the destination.
func (a Application) Account() string {
	if a.RemoteCluster() == "" {
		return "system:serviceaccount:argocd:argocd-application-controller"
	}
	return "system:serviceaccount:kube-system:argocd-manager"
}

// Helm has a source's settings for a chart.
type Helm struct {
	ReleaseName             string         `json:"releaseName"`
	Namespace               string         `json:"namespace"`
	ValueFiles              []string       `json:"valueFiles"`
	IgnoreMissingValueFiles bool           `json:"ignoreMissingValueFiles"`
	Values                  string         `json:"values"`
	ValuesObject            map[string]any `json:"valuesObject"`
	Parameters              []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	KubeVersion string   `json:"kubeVersion"`
	APIVersions []string `json:"apiVersions"`
}

// Kustomize has a source's settings for a kustomization.
type Kustomize struct {
	NamePrefix            string            `json:"namePrefix"`
	NameSuffix            string            `json:"nameSuffix"`
	Namespace             string            `json:"namespace"`
	Images                []string          `json:"images"`
	CommonLabels          map[string]string `json:"commonLabels"`
	LabelWithoutSelector  bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates bool              `json:"labelIncludeTemplates"`
	CommonAnnotations     map[string]string `json:"commonAnnotations"`
	Replicas              []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
	Patches                 []types.Patch `json:"patches"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
}

// Edit changes a kustomization as Argo CD does with `kustomize edit`.
func (k Kustomize) Edit(spec *types.Kustomization) {
	spec.NamePrefix = cmp.Or(k.NamePrefix, spec.NamePrefix)
	spec.NameSuffix = cmp.Or(k.NameSuffix, spec.NameSuffix)
	spec.Namespace = cmp.Or(k.Namespace, spec.Namespace)
	spec.Patches = append(spec.Patches, k.Patches...)
	spec.Components = append(spec.Components, k.Components...)
	for _, written := range k.Images {
		image := parseImage(written)
		spec.Images = append(slices.DeleteFunc(spec.Images, func(old types.Image) bool { return old.Name == image.Name }), image)
	}
	for _, replicas := range k.Replicas {
		spec.Replicas = slices.DeleteFunc(spec.Replicas, func(old types.Replica) bool { return old.Name == replicas.Name })
		count, _ := strconv.ParseInt(replicas.Count.String(), 10, 64) // Argo CD refuses any other text
		spec.Replicas = append(spec.Replicas, types.Replica{Name: replicas.Name, Count: count})
	}
	if len(k.CommonLabels) > 0 {
		spec.Labels = append(spec.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: !k.LabelWithoutSelector, IncludeTemplates: k.LabelIncludeTemplates})
	}
	for key, value := range k.CommonAnnotations {
		if spec.CommonAnnotations == nil {
			spec.CommonAnnotations = map[string]string{}
		}
		spec.CommonAnnotations[key] = value
	}
}

// parseImage reads [OLD=]NAME[:TAG][@DIGEST].
func parseImage(written string) (image types.Image) {
	old, replacement, isRenamed := strings.Cut(written, "=")
	if !isRenamed {
		replacement = old
	}
	name, digest, _ := strings.Cut(replacement, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, image.NewTag = name[:colon], name[colon+1:]
	}
	image.Name, image.Digest = name, digest
	if isRenamed {
		image.Name, image.NewName = old, name
	}
	return image
}

var unescapedComma = regexp.MustCompile(`(^|[^\\]),`)

// ForHelm returns a parameter's value as Argo CD hands it to --set, where a comma would start another. A list in braces stays as it is.
func ForHelm(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return unescapedComma.ReplaceAllString(value, `$1\,`)
}
