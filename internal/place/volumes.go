package place

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxVolumes bounds the claims that are read for one pod.
const maxVolumes = 16

// volume is a claim that a pod mounts.
type volume struct {
	// claim is "" for one that each pod has for itself.
	claim string
	path  *field.Path
	modes []corev1.PersistentVolumeAccessMode
	binding
}

// volumesOf leaves out the claims that are missing or unknown, which pre-flight reports.
func (c *checker) volumesOf(pod workload.AdmittedPodSet) (volumes []volume) {
	own := pod.OwnClaims()
	for _, claim := range own[:min(len(own), maxVolumes)] {
		noun := "the claim of the volume " + finding.Quote(claim.Volume)
		volumes = append(volumes, volume{path: claim.Path, binding: c.bindingOf(&corev1.PersistentVolumeClaim{Spec: claim.Spec}, noun, claim.Path, pod.Count())})
	}
	for i, mounted := range pod.Spec.Volumes {
		if len(volumes) == maxVolumes {
			break
		}
		if named := mounted.PersistentVolumeClaim; named != nil {
			volumes = append(volumes, c.readClaim(named.ClaimName, pod.Locate.Path(fmt.Sprintf("spec.volumes[%d].persistentVolumeClaim.claimName", i))))
		}
	}
	return volumes
}

func (c *checker) readClaim(name string, path *field.Path) volume {
	v, claim := volume{claim: name, path: path}, &corev1.PersistentVolumeClaim{}
	stored, err := c.cluster.Get(c.ctx, workload.VolumeClaimKind, c.Namespace, name)
	own := c.Dependency(workload.VolumeClaimKind, name)
	switch {
	case err == nil:
		err = untyped.Convert(stored, claim)
	case own != nil && !workload.IsUnreadable(err):
		err = untyped.Convert(own.Sent.Object, claim) // its dry-run reports one that is malformed
		claim.Status = corev1.PersistentVolumeClaimStatus{}
		path = own.Locate.Path("spec.storageClassName")
	}
	if err != nil {
		return v
	}
	v.modes = claim.Spec.AccessModes
	v.binding = c.bindingOf(claim, "the claim "+c.Quote(name), path, 1)
	if claim.Status.Phase == corev1.ClaimBound && len(v.existing) > 0 {
		v.modes = v.existing[0].Spec.AccessModes
	}
	return v
}

// isForOneNode reports a claim whose modes do not let several nodes have it.
func (v volume) isForOneNode() bool {
	return len(v.modes) > 0 && !slices.Contains(v.modes, corev1.ReadWriteMany) && !slices.Contains(v.modes, corev1.ReadOnlyMany)
}

// checkSharedVolumes reports a claim for one node that pods on several would mount.
// The scheduler binds them all the same, and they wait for the volume.
func (c *checker) checkSharedVolumes(podSets []*podSet) (found []finding.Finding) {
	a := attempt{checker: c, group: c.groups[0]}
	users, first := map[string][]*podSet{}, map[string]volume{}
	for _, set := range podSets {
		for _, v := range set.volumes {
			if v.isForOneNode() && (!set.RunsToCompletionFirst || a.count(set) > 1) && !slices.Contains(users[v.claim], set) {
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
		if pods < 2 {
			continue
		}
		// The scheduler keeps to ReadWriteOncePod. Only attaching a volume keeps it to one node.
		switch attaches, isKnown := c.attaches(v.binding); {
		case v.modes[0] == corev1.ReadWriteOncePod:
			found = append(found, f)
		case isKnown && !attaches:
		case !a.fitOnOneNode(users[claim]):
			found = append(found, f.UnknownIf(!isKnown || a.mayShareNewNode(users[claim])))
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
