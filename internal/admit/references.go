package admit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

// The API server accepts an object that names one that does not exist. Its pod or
// its claim then stays Pending, or the kubelet cannot start its containers.

var (
	configMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	secretKind      = schema.GroupKind{Kind: "Secret"}
	deviceClaimKind = schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaim"}
)

// references leaves out the objects that are made along the way.
func (c *checker) references(withPods bool) []workload.Reference {
	all := slices.Clone(c.References)
	if withPods {
		for _, pods := range c.PodSets {
			all = append(all, podReferences(pods)...)
		}
	}
	return slices.DeleteFunc(all, func(r workload.Reference) bool {
		return r.Kind == configMapKind && r.Name == "kube-root-ca.crt" || c.Generates(r.Kind.Kind, r.Name)
	})
}

// podReferences returns what a pod cannot start without.
func podReferences(pods *workload.PodSet) []workload.Reference {
	refs := podRefs{pods: pods}
	for _, class := range workload.ClassReferences(fieldpath.At[any](pods.Template, "spec", "volumes"), field.NewPath("spec", "volumes")) {
		refs.add(class.Kind, class.Name, nil, class.Locate().String())
	}
	for i, volume := range pods.Spec.Volumes {
		refs.addVolume(volume, fmt.Sprintf("spec.volumes[%d]", i))
	}
	for containerField, container := range workload.Containers(pods.Spec) {
		refs.addEnv(container, containerField)
	}
	for i, claim := range pods.Spec.ResourceClaims {
		at := fmt.Sprintf("spec.resourceClaims[%d]", i)
		refs.add(workload.ClaimTemplateKind, ptr.Deref(claim.ResourceClaimTemplateName, ""), nil, at+".resourceClaimTemplateName")
		refs.add(deviceClaimKind, ptr.Deref(claim.ResourceClaimName, ""), nil, at+".resourceClaimName")
	}
	return refs.found
}

type podRefs struct {
	pods  *workload.PodSet
	found []workload.Reference
}

func (r *podRefs) add(kind schema.GroupKind, name string, optional *bool, podField string, keys ...string) {
	if name == "" || ptr.Deref(optional, false) {
		return
	}
	locate := func() *field.Path { return r.pods.Locate.Path(podField) }
	r.found = append(r.found, workload.Reference{Kind: kind, Name: name, Keys: keys, Locate: locate})
}

func (r *podRefs) addVolume(volume corev1.Volume, at string) {
	if claim := volume.PersistentVolumeClaim; claim != nil {
		r.add(workload.VolumeClaimKind, claim.ClaimName, nil, at+".persistentVolumeClaim.claimName")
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
