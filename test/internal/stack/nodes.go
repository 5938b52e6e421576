package stack

// These stand in for the kubelets and a CSI driver. Each step is tried again a moment later, so its errors are dropped.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The CSI drivers. Both make volumes, and only the first attaches them.
const (
	Provisioner     = "disk.example.com"
	FileProvisioner = "files.example.com"
)

func (s *Stack) runNodes(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		s.runPods(ctx)
		s.provision(ctx)
		s.attach(ctx)
	}, 100*time.Millisecond)
}

func (s *Stack) runPods(ctx context.Context) {
	var pods corev1.PodList
	_ = s.seen.List(ctx, &pods, client.UnsafeDisableDeepCopy)
	for _, pod := range pods.Items {
		switch {
		case pod.Spec.NodeName == "":
		case ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0:
			_ = s.Client.Delete(ctx, pod.DeepCopy(), client.GracePeriodSeconds(0))
		case pod.Status.Phase != corev1.PodPending:
		case s.kubeletRefusal(ctx, &pod) != "" || !s.hasVolumes(ctx, &pod):
		case strings.HasSuffix(pod.Labels[labelReplicatedJob], "-initializer"):
			_ = s.setPhase(ctx, &pod, corev1.PodSucceeded)
		default:
			_ = s.setPhase(ctx, &pod, corev1.PodRunning)
		}
	}
}

func (s *Stack) setPhase(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase) error {
	changed := pod.DeepCopy()
	changed.Status.Phase = phase
	if phase == corev1.PodRunning {
		changed.Status.Conditions = append(changed.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
	}
	return s.Client.Status().Update(ctx, changed)
}

// kubeletRefusal follows the kubelet's makeEnvironmentVariables, its volume plugins for ConfigMaps
// and Secrets, and the Allocate call of NVIDIA's device plugin. It is "" for a pod that they start.
func (s *Stack) kubeletRefusal(ctx context.Context, pod *corev1.Pod) (refusal string) {
	var node corev1.Node
	_ = s.seen.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node)
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			return "the node is down"
		}
	}
	needs := func(source client.Object, name string, optional *bool, keys ...string) {
		err := s.seen.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, source)
		switch {
		case ptr.Deref(optional, false):
		case err != nil:
			refusal = err.Error()
		case slices.ContainsFunc(keys, func(key string) bool { return !hasKey(source, key) }):
			refusal = fmt.Sprintf("couldn't find key %s in %s", keys, name)
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if source := volume.ConfigMap; source != nil {
			needs(&corev1.ConfigMap{}, source.Name, source.Optional, keysOf(source.Items)...)
		}
		if source := volume.Secret; source != nil {
			needs(&corev1.Secret{}, source.SecretName, source.Optional, keysOf(source.Items)...)
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, from := range container.EnvFrom {
			if source := from.ConfigMapRef; source != nil {
				needs(&corev1.ConfigMap{}, source.Name, source.Optional)
			}
			if source := from.SecretRef; source != nil {
				needs(&corev1.Secret{}, source.Name, source.Optional)
			}
		}
		for _, variable := range container.Env {
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if source := from.ConfigMapKeyRef; source != nil {
				needs(&corev1.ConfigMap{}, source.Name, source.Optional, source.Key)
			}
			if source := from.SecretKeyRef; source != nil {
				needs(&corev1.Secret{}, source.Name, source.Optional, source.Key)
			}
		}
		if gpus := container.Resources.Limits[resourceGPU]; gpus.Value() > 1 && node.Labels["nvidia.com/gpu.sharing-strategy"] == "mps" {
			return "maximum request size for shared resources is 1"
		}
	}
	return refusal
}

func hasKey(source client.Object, key string) (found bool) {
	switch source := source.(type) {
	case *corev1.ConfigMap:
		_, found = source.Data[key]
	case *corev1.Secret:
		_, found = source.Data[key]
	}
	return found
}

func keysOf(items []corev1.KeyToPath) (keys []string) {
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}

// hasVolumes reports whether the attach controller has given the pod's node all of its claims' volumes that need attaching.
func (s *Stack) hasVolumes(ctx context.Context, pod *corev1.Pod) bool {
	var node corev1.Node
	_ = s.seen.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node)
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		var claim corev1.PersistentVolumeClaim
		_ = s.seen.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}, &claim)
		isIt := func(attached corev1.AttachedVolume) bool {
			return strings.HasSuffix(string(attached.Name), "^"+claim.Spec.VolumeName)
		}
		if s.needsAttaching(ctx, claim.Spec.VolumeName) && !slices.ContainsFunc(node.Status.VolumesAttached, isIt) {
			return false
		}
	}
	return true
}

// needsAttaching is true for a volume that is not there yet.
func (s *Stack) needsAttaching(ctx context.Context, name string) bool {
	var volume corev1.PersistentVolume
	if s.seen.Get(ctx, client.ObjectKey{Name: name}, &volume) != nil {
		return true
	}
	if volume.Spec.CSI == nil {
		return false
	}
	var driver storagev1.CSIDriver
	_ = s.seen.Get(ctx, client.ObjectKey{Name: volume.Spec.CSI.Driver}, &driver)
	return ptr.Deref(driver.Spec.AttachRequired, true)
}

// provision makes a volume for each claim that the binder has handed to the driver. Its handle is its name.
func (s *Stack) provision(ctx context.Context) {
	var claims corev1.PersistentVolumeClaimList
	_ = s.seen.List(ctx, &claims)
	for _, claim := range claims.Items {
		driver := claim.Annotations["volume.kubernetes.io/storage-provisioner"]
		if claim.Spec.VolumeName != "" || driver != Provisioner && driver != FileProvisioner {
			continue
		}
		name := "pvc-" + string(claim.UID)
		_ = s.Client.Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			NodeAffinity:           s.topologyOf(ctx, *claim.Spec.StorageClassName),
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		}})
	}
}

// topologyOf is where a class's volumes can be reached from, as a provisioner writes it. It is nil for everywhere.
func (s *Stack) topologyOf(ctx context.Context, className string) *corev1.VolumeNodeAffinity {
	var class storagev1.StorageClass
	_ = s.Client.Get(ctx, client.ObjectKey{Name: className}, &class)
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, allowed := range class.AllowedTopologies[0].MatchLabelExpressions {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: allowed.Key, Operator: corev1.NodeSelectorOpIn, Values: allowed.Values})
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
}

func (s *Stack) attach(ctx context.Context) {
	var attachments storagev1.VolumeAttachmentList
	_ = s.seen.List(ctx, &attachments)
	for _, attachment := range attachments.Items {
		if !attachment.Status.Attached {
			attachment.Status.Attached = true
			_ = s.Client.Status().Update(ctx, &attachment)
		}
	}
}
