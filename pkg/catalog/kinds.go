package catalog

import "k8s.io/apimachinery/pkg/runtime/schema"

// InstanceKinds has the kind of instances for each kind of template.
var InstanceKinds = map[string]string{KindEngramTemplate: KindEngram, KindImpulseTemplate: KindImpulse}

// GroupVersionKind returns that of one of the catalog's four kinds.
func GroupVersionKind(kind string) schema.GroupVersionKind {
	if InstanceKinds[kind] != "" {
		return schema.GroupVersionKind{Group: "catalog.bubustack.io", Version: "v1alpha1", Kind: kind}
	}
	return schema.GroupVersionKind{Group: "bubustack.io", Version: "v1alpha1", Kind: kind}
}

// IsTemplate reports one of the two kinds of template.
func IsTemplate(kind schema.GroupVersionKind) bool {
	return InstanceKinds[kind.Kind] != "" && kind == GroupVersionKind(kind.Kind)
}

// IsInstance reports one of the two kinds of instance.
func IsInstance(kind schema.GroupVersionKind) bool {
	return (kind.Kind == KindEngram || kind.Kind == KindImpulse) && kind == GroupVersionKind(kind.Kind)
}
