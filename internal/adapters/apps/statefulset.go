package apps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
)

var statefulSetController = types.NamespacedName{Namespace: "kube-system", Name: "statefulset-controller"}

// StatefulSets is the adapter of a StatefulSet. Its update stops each old pod first, and so needs no more room.
var StatefulSets = templated.New(templated.Layout{
	Templates: []fieldpath.Pattern{"spec.template"},
	Counts:    []fieldpath.Pattern{"spec.replicas"},
	Adjustments: []fieldpath.Pattern{
		"spec.updateStrategy", "spec.minReadySeconds", "spec.revisionHistoryLimit", "spec.persistentVolumeClaimRetentionPolicy",
	},
	Integrations: []string{"statefulset"}, IsBuiltIn: true,
	Revisions: &templated.Revisions{Kind: schema.GroupKind{Group: appsv1.GroupName, Kind: "ControllerRevision"}, Template: "data.spec.template"},
}, expandStatefulSet)

func expandStatefulSet(ctx context.Context, on cluster.View, o *templated.Object, spec *appsv1.StatefulSetSpec) workload.Expansion {
	checkReplicas(o, spec.Replicas, spec.Template)
	CheckStatefulName(o, "")
	pods := o.PodSet(o.GetKind(), o.GetName(), templatePath, spec.Template.Spec, int(ptr.Deref(spec.Replicas, 1)))
	set := StatefulSet{
		Name: o.GetName(), Service: spec.ServiceName, FirstOrdinal: ptr.Deref(spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start,
		Claims: spec.VolumeClaimTemplates, ClaimsPath: templated.Spec.Child("volumeClaimTemplates"),
	}
	w := o.NewWorkload(set.PodStep(ctx, on, o, pods, nil))
	describeReplicas(o, w)
	w.References = ClassesOfClaims(w)
	CheckNameInKueue(o, w, "")
	return templated.Workloads(w)
}

// StatefulSet is one that is applied, or that a controller makes.
type StatefulSet struct {
	Name, Service string
	FirstOrdinal  int32
	Claims        []corev1.PersistentVolumeClaim
	ClaimsPath    *field.Path
}

// PodStep returns the step to its first pod, and gives the pod set the claims that are still to be made. Its edit may be nil.
func (s StatefulSet) PodStep(ctx context.Context, from cluster.Reader, o *templated.Object, pods *workload.PodSet, edit func(*unstructured.Unstructured)) workload.Step {
	name := fmt.Sprintf("%s-%d", s.Name, s.FirstOrdinal)
	pods.Spec.Volumes = slices.Clone(pods.Spec.Volumes)
	for i, claim := range s.Claims[:min(len(s.Claims), maxClaims)] {
		if replaced := slices.IndexFunc(pods.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name }); replaced >= 0 {
			pods.Spec.Volumes[replaced].VolumeSource = corev1.VolumeSource{}
		}
		// Claims outlive their set. Where the first pod's is there, the template says little about any.
		if _, err := from.Get(ctx, workload.VolumeClaimKind, o.GetNamespace(), claim.Name+"-"+name); err != nil && !workload.IsUnreadable(err) {
			pods.Claims = append(pods.Claims, workload.OwnClaim{Volume: claim.Name, Spec: claim.Spec, Path: s.ClaimsPath.Index(i).Child("spec")})
		}
	}
	return o.PodStep(pods, name, []types.NamespacedName{statefulSetController}, func(pod *unstructured.Unstructured) {
		s.identify(pod, Revision(pods.Template))
		if edit != nil {
			edit(pod)
		}
	})
}

// maxClaims bounds the claims that are read for one pod set.
const maxClaims = 16

// identify gives a pod its name on the network, and its own volumes.
func (s StatefulSet) identify(pod *unstructured.Unstructured, revision string) {
	pod.SetGenerateName(s.Name + "-")
	workload.SetOwner(pod, "apps/v1", "StatefulSet", s.Name)
	revision = s.Name + "-" + revision
	revision = revision[:min(len(revision), validation.LabelValueMaxLength)] // a name that is too long has its own finding
	templated.Label(pod.Object, appsv1.ControllerRevisionHashLabelKey, strings.TrimRight(revision, "-."),
		appsv1.StatefulSetPodNameLabel, pod.GetName(), appsv1.PodIndexLabel, fmt.Sprint(s.FirstOrdinal))
	spec := untyped.Child(pod.Object, "spec")
	spec["hostname"] = pod.GetName()
	if s.Service != "" {
		spec["subdomain"] = s.Service
	}
	// The controller puts these first. Here the user's own keep their places, so that a fault in one is found again.
	for _, claim := range s.Claims {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + pod.GetName()}}
		untyped.Upsert(spec, "volumes", "name", untyped.From(&corev1.Volume{Name: claim.Name, VolumeSource: source}))
	}
}

// ClassesOfClaims returns the storage classes that the claims still to be made name.
func ClassesOfClaims(w *workload.Workload) (classes []workload.Reference) {
	for _, pods := range w.PodSets {
		for _, claim := range pods.Claims {
			if class := ptr.Deref(claim.Spec.StorageClassName, ""); class != "" && pods.Count() > 0 {
				classes = append(classes, workload.NewReference(workload.StorageClassKind, class, claim.Path.Child("storageClassName")))
			}
		}
	}
	return classes
}

// CheckStatefulName reports a name that, with a suffix, is too long for that of a StatefulSet. The hash of a revision may be a little shorter than usual.
func CheckStatefulName(o *templated.Object, suffix string) {
	const format = "has %d characters, and above %d no pod is created, since a label of each adds a hash to it; shorten it"
	most := validation.LabelValueMaxLength - len(suffix+"-") - revisionLength
	switch length := len(o.GetName()); {
	case length > most+2:
		o.Refuse(templated.NamePath, format, length, most)
	case length > most:
		o.Doubt(templated.NamePath, format, length, most)
	}
}

// CheckNameInKueue reports a name from which, with a suffix, Kueue makes a label that is too long. A feature gate of Kueue's shortens that.
func CheckNameInKueue(o *templated.Object, w *workload.Workload, suffix string) {
	most := validation.LabelValueMaxLength - len(o.GetKind()+"-"+suffix+"-"+templated.AnySuffix)
	if w.Labels[queue.LabelKueueQueue] != "" && len(o.GetName()) > most {
		o.Doubt(templated.NamePath, "has %d characters, and above %d Kueue makes a label of it that is too long, so the pods stay gated; shorten it", len(o.GetName()), most)
	}
}
