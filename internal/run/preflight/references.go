package preflight

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
)

// The API server accepts an object that names one that does not exist. Its pod or
// its claim then stays Pending, or the kubelet cannot start its containers.

var (
	configMapKind    = schema.GroupKind{Kind: "ConfigMap"}
	secretKind       = schema.GroupKind{Kind: "Secret"}
	claimKind        = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	storageClassKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

	// referenceFields maps the name of a field to the kind of object that it names, wherever it stands.
	referenceFields = map[string]schema.GroupKind{
		"storageClassName": storageClassKind,
		"deviceClassName":  {Group: "resource.k8s.io", Kind: "DeviceClass"},
		"logProfileRef":    {Group: nvcre.Group, Kind: "LogProfile"},
	}
)

// Reference is the name of a cluster's object, and where it is written.
type Reference struct {
	kind schema.GroupKind
	name string
	// keys are those of a ConfigMap or a Secret that must be there.
	keys []string
	// locate is called only for one that is reported, since that takes a search.
	locate func() *field.Path
}

// NewReference returns that of a field which names an object.
func NewReference(kind schema.GroupKind, name string, path *field.Path) Reference {
	return Reference{kind: kind, name: name, locate: func() *field.Path { return path }}
}

// FindReferences returns those within a value.
func FindReferences(value any, path *field.Path) []Reference {
	var found []Reference
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, _ := value[key].(string)
			if kind, refers := referenceFields[key]; refers && name != "" {
				found = append(found, NewReference(kind, name, path.Child(key)))
			} else {
				found = append(found, FindReferences(value[key], path.Child(key))...)
			}
		}
	case []any:
		for i, item := range value {
			found = append(found, FindReferences(item, path.Index(i))...)
		}
	}
	return found
}

// podReferences returns what a pod cannot start without.
func podReferences(pod *run.Pod) []Reference {
	refs := podRefs{pod: pod}
	for _, class := range FindReferences(fieldpath.At[any](pod.Template, "spec", "volumes"), field.NewPath("spec", "volumes")) {
		refs.add(class.kind, class.name, nil, class.locate().String())
	}
	for i, volume := range pod.Spec.Volumes {
		refs.addVolume(volume, fmt.Sprintf("spec.volumes[%d]", i))
	}
	for i, container := range pod.Spec.InitContainers {
		refs.addEnv(container, fmt.Sprintf("spec.initContainers[%d]", i))
	}
	for i, container := range pod.Spec.Containers {
		refs.addEnv(container, fmt.Sprintf("spec.containers[%d]", i))
	}
	for i, claim := range pod.Spec.ResourceClaims {
		at := fmt.Sprintf("spec.resourceClaims[%d]", i)
		refs.add(schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"}, ptr.Deref(claim.ResourceClaimTemplateName, ""), nil, at+".resourceClaimTemplateName")
		refs.add(schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaim"}, ptr.Deref(claim.ResourceClaimName, ""), nil, at+".resourceClaimName")
	}
	return refs.found
}

type podRefs struct {
	pod   *run.Pod
	found []Reference
}

func (r *podRefs) add(kind schema.GroupKind, name string, optional *bool, podField string, keys ...string) {
	if name == "" || ptr.Deref(optional, false) {
		return
	}
	r.found = append(r.found, Reference{kind: kind, name: name, keys: keys, locate: func() *field.Path {
		path, _ := r.pod.Locate(podField)
		return path
	}})
}

func (r *podRefs) addVolume(volume corev1.Volume, at string) {
	if claim := volume.PersistentVolumeClaim; claim != nil {
		r.add(claimKind, claim.ClaimName, nil, at+".persistentVolumeClaim.claimName")
	}
	if source := volume.ConfigMap; source != nil {
		r.add(configMapKind, source.Name, source.Optional, at+".configMap", keysOf(source.Items)...)
	}
	if source := volume.Secret; source != nil {
		r.add(secretKind, source.SecretName, source.Optional, at+".secret", keysOf(source.Items)...)
	}
	for i, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		at := fmt.Sprintf("%s.projected.sources[%d]", at, i)
		if source := projection.ConfigMap; source != nil {
			r.add(configMapKind, source.Name, source.Optional, at+".configMap", keysOf(source.Items)...)
		}
		if source := projection.Secret; source != nil {
			r.add(secretKind, source.Name, source.Optional, at+".secret", keysOf(source.Items)...)
		}
	}
}

func (r *podRefs) addEnv(container corev1.Container, at string) {
	for i, from := range container.EnvFrom {
		if source := from.ConfigMapRef; source != nil {
			r.add(configMapKind, source.Name, source.Optional, fmt.Sprintf("%s.envFrom[%d].configMapRef", at, i))
		}
		if source := from.SecretRef; source != nil {
			r.add(secretKind, source.Name, source.Optional, fmt.Sprintf("%s.envFrom[%d].secretRef", at, i))
		}
	}
	for i, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if source := from.ConfigMapKeyRef; source != nil {
			r.add(configMapKind, source.Name, source.Optional, fmt.Sprintf("%s.env[%d].valueFrom.configMapKeyRef", at, i), source.Key)
		}
		if source := from.SecretKeyRef; source != nil {
			r.add(secretKind, source.Name, source.Optional, fmt.Sprintf("%s.env[%d].valueFrom.secretKeyRef", at, i), source.Key)
		}
	}
}

func keysOf(items []corev1.KeyToPath) (keys []string) {
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}
