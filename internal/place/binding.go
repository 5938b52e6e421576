package place

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	storagehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A claim is bound to a volume that exists and matches it, or else to one that its class provisions.

const noProvisioner = "kubernetes.io/no-provisioner"

var csiDriverKind = schema.GroupKind{Group: storagev1.GroupName, Kind: "CSIDriver"}

// binding is where a claim's volume could come from. The zero value says that this is not known.
type binding struct {
	// existing has the bound volume, or else those that match.
	existing []*corev1.PersistentVolume
	// class is nil unless it would provision one.
	class *storagev1.StorageClass
	// whereabouts starts a sentence about where the volume is.
	whereabouts string
}

// bindingOf warns of a claim for which there are too few volumes, and nothing that makes one. The noun names it in a message.
func (c *checker) bindingOf(claim *corev1.PersistentVolumeClaim, noun string, path *field.Path, copies int) binding {
	if claim.Status.Phase == corev1.ClaimBound {
		bound := &corev1.PersistentVolume{}
		if err := cluster.GetInto(c.ctx, c.cluster, workload.VolumeKind, "", claim.Spec.VolumeName, bound); err != nil {
			c.Add(workload.Unanswered(workload.VolumeKind.Kind+"/"+claim.Spec.VolumeName, path, err)...)
			return binding{}
		}
		return binding{existing: []*corev1.PersistentVolume{bound}, whereabouts: noun + " is bound to a volume"}
	}
	if claim.Spec.VolumeName != "" {
		return binding{} // a claim that is only written may name anyone's volume
	}
	name, class, isKnown := c.classOf(claim)
	if !isKnown {
		return binding{}
	}
	b := binding{whereabouts: noun + " can only be bound to a volume"}
	if class != nil && class.Provisioner != noProvisioner {
		b.class = class
		b.whereabouts = fmt.Sprintf("the StorageClass %s gives %s a volume in its allowedTopologies", finding.Quote(name), noun)
		if len(class.AllowedTopologies) == 0 {
			return b
		}
	}

	objects, err := c.list(workload.VolumeKind)
	if err != nil {
		c.Add(workload.Unanswered("the volumes for "+noun, path, err)...)
		return binding{}
	}
	volumes := untyped.ConvertAll[corev1.PersistentVolume](objects)
	b.existing = matching(claim, name, volumes)
	isOfClass := func(volume corev1.PersistentVolume) bool { return volume.Spec.StorageClassName == name }
	isReported := name != "" && class == nil && !slices.ContainsFunc(volumes, isOfClass) // as a missing class, by pre-flight
	if b.class == nil && len(b.existing) < copies && (!c.IsStored || c.RunsLater) && !isReported {
		c.Add(c.unbound(claim, noun, path, len(b.existing), copies))
	}
	return b
}

func (c *checker) unbound(claim *corev1.PersistentVolumeClaim, noun string, path *field.Path, have, need int) finding.Finding {
	why := "has no class that provisions volumes"
	if claim.Spec.StorageClassName == nil {
		why = "names no class, and the cluster has no default StorageClass that provisions volumes"
	}
	free := "no free volume matches it"
	if have > 0 {
		free = fmt.Sprintf("only %d of the %d pods would find a free volume", have, need)
	}
	fix := "have a StorageClass or a volume created"
	if classes, _ := c.list(workload.StorageClassKind); len(classes) > 0 {
		fix = "set storageClassName to one of " + finding.List(untyped.Names(classes)) + ", or have a volume created"
	}
	return finding.New(finding.PreflightReference, path, "%s %s, and %s; %s", noun, why, free, fix).AsNotNow()
}

// classOf returns nil for a class that does not exist. The name is "" for a claim that has none.
func (c *checker) classOf(claim *corev1.PersistentVolumeClaim) (name string, _ *storagev1.StorageClass, isKnown bool) {
	name = storagehelper.GetPersistentVolumeClaimClass(claim)
	if name != "" {
		class := &storagev1.StorageClass{}
		if err := cluster.GetInto(c.ctx, c.cluster, workload.StorageClassKind, "", name, class); err != nil {
			return name, nil, apierrors.IsNotFound(err)
		}
		return name, class, true
	}
	if claim.Spec.StorageClassName != nil {
		return "", nil, true
	}
	objects, err := c.list(workload.StorageClassKind)
	if class := workload.DefaultStorageClass(objects); class != nil && err == nil {
		return class.Name, class, true
	}
	return "", nil, err == nil
}

// matching returns the volumes that Kubernetes' binder could give a claim of a class.
func matching(claim *corev1.PersistentVolumeClaim, class string, volumes []corev1.PersistentVolume) (matches []*corev1.PersistentVolume) {
	claim = claim.DeepCopy()
	claim.Spec.StorageClassName = &class
	for _, volume := range volumes {
		if cmp.Or(volume.Status.Phase, corev1.VolumePending) == corev1.VolumePending {
			volume.Status.Phase = corev1.VolumeAvailable // which it is in a moment
		}
		match, _ := storagehelper.FindMatchingVolume(claim, []*corev1.PersistentVolume{&volume}, nil, nil, false, true) // a bad selector matches none
		if match != nil && storagehelper.CheckAccessModes(claim, match) {
			matches = append(matches, match)
		}
	}
	return matches
}

// reaches reports whether a node could have the volume. It is true where there is none, or that is not known.
func (b binding) reaches(node *corev1.Node) bool {
	if b.class == nil && len(b.existing) == 0 || b.class != nil && allows(b.class.AllowedTopologies, node) {
		return true
	}
	return slices.ContainsFunc(b.existing, func(volume *corev1.PersistentVolume) bool {
		return storagehelper.CheckNodeAffinity(volume, node.Labels) == nil
	})
}

func allows(terms []corev1.TopologySelectorTerm, node *corev1.Node) bool {
	isUnmet := func(r corev1.TopologySelectorLabelRequirement) bool {
		return !slices.Contains(r.Values, node.Labels[r.Key])
	}
	return len(terms) == 0 || slices.ContainsFunc(terms, func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, isUnmet)
	})
}

// attaches reports whether the volume is attached to a node before it is mounted. A file system on the network is not.
func (c *checker) attaches(b binding) (attaches, isKnown bool) {
	var driver string
	switch {
	case len(b.existing) > 0 && b.existing[0].Spec.CSI == nil:
		source := b.existing[0].Spec.PersistentVolumeSource
		return source.NFS == nil && source.HostPath == nil && source.CephFS == nil && source.Glusterfs == nil && source.AzureFile == nil, true
	case len(b.existing) > 0:
		driver = b.existing[0].Spec.CSI.Driver
	case b.class != nil:
		driver = b.class.Provisioner
	default:
		return false, false
	}
	var object storagev1.CSIDriver
	err := cluster.GetInto(c.ctx, c.cluster, csiDriverKind, "", driver, &object)
	// A CSI driver with no such object attaches. Its name is a domain, unlike those of other provisioners.
	isCSI := len(b.existing) > 0 || strings.Contains(driver, ".") && !strings.Contains(driver, "/")
	return ptr.Deref(object.Spec.AttachRequired, true), err == nil || apierrors.IsNotFound(err) && isCSI
}
