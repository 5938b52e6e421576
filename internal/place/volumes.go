package place

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	storagehelper "k8s.io/component-helpers/storage/volume"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var volumeKind = schema.GroupKind{Kind: "PersistentVolume"}

// maxVolumes bounds the claims that are read for one pod.
const maxVolumes = 16

// volume is a claim that a pod mounts.
type volume struct {
	claim string
	path  *field.Path
	modes []corev1.PersistentVolumeAccessMode
	// bound is nil for a claim that has no volume yet.
	bound *corev1.PersistentVolume
}

// volumesOf leaves out the claims that are missing or unknown, which pre-flight reports.
func (c *checker) volumesOf(pod workload.AdmittedPodSet) (volumes []volume) {
	for i, mounted := range pod.Spec.Volumes {
		if mounted.PersistentVolumeClaim == nil || len(volumes) == maxVolumes {
			continue
		}
		v := volume{claim: mounted.PersistentVolumeClaim.ClaimName, path: pod.Locate.Path(fmt.Sprintf("spec.volumes[%d].persistentVolumeClaim.claimName", i))}
		var claim corev1.PersistentVolumeClaim
		if own := c.Dependency(workload.VolumeClaimKind, v.claim); own != nil {
			_ = untyped.Convert(own.Sent.Object, &claim) // its dry-run reports one that is malformed
		} else if fields, err := c.cluster.Get(c.ctx, workload.VolumeClaimKind, c.Namespace, v.claim); err == nil {
			_ = untyped.Convert(fields, &claim)
		}
		v.modes = claim.Spec.AccessModes
		// A claim that is only written may name anyone's volume.
		if claim.Status.Phase == corev1.ClaimBound && c.Dependency(workload.VolumeClaimKind, v.claim) == nil {
			v.bound = c.readVolume(claim.Spec.VolumeName, v.path)
		}
		if v.bound != nil {
			v.modes = v.bound.Spec.AccessModes
		}
		volumes = append(volumes, v)
	}
	return volumes
}

// readVolume returns nil for one that is missing or unknown.
func (c *checker) readVolume(name string, path *field.Path) *corev1.PersistentVolume {
	bound := &corev1.PersistentVolume{}
	if err := cluster.GetInto(c.ctx, c.cluster, volumeKind, "", name, bound); err != nil {
		c.Add(workload.Unanswered(volumeKind.Kind+"/"+name, path, err)...)
		return nil
	}
	return bound
}

func (v volume) reaches(node *corev1.Node) bool {
	return v.bound == nil || storagehelper.CheckNodeAffinity(v.bound, node.Labels) == nil
}

// attachesOnce reports a volume that only one node can have at a time.
func (v volume) attachesOnce() bool {
	needsNoAttach := v.bound != nil && (v.bound.Spec.NFS != nil || v.bound.Spec.HostPath != nil)
	return len(v.modes) > 0 && !needsNoAttach && !slices.Contains(v.modes, corev1.ReadWriteMany) && !slices.Contains(v.modes, corev1.ReadOnlyMany)
}

// checkSharedVolumes reports a claim for one node that pods on several would mount.
// The scheduler binds them all the same, and they wait for the volume.
func (c *checker) checkSharedVolumes(podSets []*podSet) (found []finding.Finding) {
	a := attempt{checker: c, group: c.groups[0]}
	users, first := map[string][]*podSet{}, map[string]volume{}
	for _, set := range podSets {
		for _, v := range set.volumes {
			if v.attachesOnce() && (!set.RunsToCompletionFirst || a.count(set) > 1) && !slices.Contains(users[v.claim], set) {
				users[v.claim], first[v.claim] = append(users[v.claim], set), v
			}
		}
	}
	for _, claim := range slices.Sorted(maps.Keys(users)) {
		v, pods := first[claim], 0
		for _, set := range users[claim] {
			pods += a.count(set)
		}
		f := finding.New(finding.FitPlacement, v.path,
			"the claim %s is %s, and %d pods on different nodes would mount it; use a ReadWriteMany claim, or an ephemeral volume for each pod",
			c.Quote(claim), v.modes[0], pods)
		switch {
		case pods < 2:
		case v.modes[0] == corev1.ReadWriteOncePod, !a.fitOnOneNode(users[claim]):
			found = append(found, f)
		case a.mayBeSpread(users[claim]):
			found = append(found, f.AsUnknown()) // they could land on one node by chance
		}
	}
	return found
}

func (a attempt) fitOnOneNode(podSets []*podSet) bool {
	a.others = a.nodesOutside(a.group)
	return !slices.ContainsFunc(podSets, func(set *podSet) bool {
		return !slices.ContainsFunc(a.capacities(set, nil), func(capacity nodeCapacity) bool {
			room, _ := set.roomIn([]nodeCapacity{capacity})
			return room >= a.count(set)
		})
	})
}

func (a attempt) mayBeSpread(podSets []*podSet) bool {
	a.others = a.nodesOutside(a.group)
	usable := sets.New[*corev1.Node]()
	for _, set := range podSets {
		if slices.ContainsFunc(set.requiredLabels, func(key topologyKey) bool {
			return key.label == corev1.LabelHostname && strings.Contains(key.podField, "podAffinity")
		}) {
			continue
		}
		for _, capacity := range a.capacities(set, nil) {
			if capacity.room > 0 {
				usable.Insert(capacity.node)
			}
		}
	}
	return usable.Len() > 1
}
