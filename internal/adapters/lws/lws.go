// Package lws is the adapter of the LeaderWorkerSet. A group needs all of its pods, and one group is of use.
package lws

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/apps"
	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

const (
	prefix            = "leaderworkerset.sigs.k8s.io/"
	exclusiveTopology = prefix + "exclusive-topology"
)

var (
	groupPath    = templated.Spec.Child("leaderWorkerTemplate")
	strategyPath = templated.Spec.Child("rolloutStrategy", "rollingUpdateConfiguration")
)

// Adapter is that of a LeaderWorkerSet.
var Adapter = templated.New(templated.Layout{
	Templates:    []fieldpath.Pattern{"spec.leaderWorkerTemplate.leaderTemplate", "spec.leaderWorkerTemplate.workerTemplate"},
	Counts:       []fieldpath.Pattern{"spec.replicas", "spec.leaderWorkerTemplate.size"},
	Adjustments:  []fieldpath.Pattern{"spec.rolloutStrategy"},
	Integrations: []string{"leaderworkerset.x-k8s.io/leaderworkerset"},
}, expand)

// set is a LeaderWorkerSet, with its defaults.
type set struct {
	*templated.Object
	*spec
	groups, size int
}

func newSet(o *templated.Object, s *spec) set {
	return set{Object: o, spec: s, groups: max(0, int(ptr.Deref(s.Replicas, 1))), size: max(1, int(ptr.Deref(s.LeaderWorkerTemplate.Size, 1)))}
}

func expand(ctx context.Context, on cluster.View, o *templated.Object, written *spec) workload.Expansion {
	s := newSet(o, written)
	w := s.workload(ctx, on)
	s.check(w)
	old, oldSpec := templated.Earlier[spec](o)
	if old == nil || s.maxUnavailable() > 0 || reflect.DeepEqual(old.At(groupPath), o.At(groupPath)) {
		return templated.Workloads(w)
	}
	before := newSet(old, oldSpec)
	running, isMixed := apps.Available(old, "readyReplicas", before.groups)
	return templated.Rollout{
		Old: before.workload(ctx, on), New: w, Running: running, Staying: min(running, s.groups), Needed: 1,
		IsInDoubt: isMixed || running < s.groups || s.RolloutStrategy.RollingUpdateConfiguration.Partition > 0,
		Path:      strategyPath, Noun: "group",
		FreesOne: "set maxSurge: 0 and maxUnavailable: 1", FreesAll: "set maxSurge: 0 and maxUnavailable: 100%",
	}.Expansion()
}

func (s set) maxUnavailable() int {
	written := cmp.Or(s.RolloutStrategy.RollingUpdateConfiguration.MaxUnavailable, new(intstr.FromInt32(1)))
	groups, _ := intstr.GetScaledValueFromIntOrPercent(written, s.groups, false) // its webhook refuses any other value
	return groups
}

// workload has one pod set where the leader is made from the workers' template.
func (s set) workload(ctx context.Context, from cluster.Reader) *workload.Workload {
	group := s.LeaderWorkerTemplate
	workers := s.podSet("worker", group.WorkerTemplate, s.size)
	leaders := workers
	if group.LeaderTemplate != nil {
		workers = s.podSet("worker", group.WorkerTemplate, s.size-1)
		workers.StartsLater = s.StartupPolicy == "LeaderReady"
		leaders = s.podSet("leader", *group.LeaderTemplate, 1)
	}
	ofLeaders := apps.StatefulSet{Name: s.GetName(), Service: s.GetName(), Claims: group.VolumeClaimTemplates, ClaimsPath: groupPath.Child("volumeClaimTemplates")}
	steps := []workload.Step{ofLeaders.PodStep(ctx, from, s.Object, leaders, s.markLeader)}
	if leaders != workers {
		ofWorkers := ofLeaders
		ofWorkers.Name, ofWorkers.FirstOrdinal = s.GetName()+"-0", 1
		steps = append(steps, ofWorkers.PodStep(ctx, from, s.Object, workers, s.markWorker))
	}

	w := s.NewWorkload(steps...)
	least := min(s.groups, 1)
	w.Sizes = []workload.Size{{
		Path: templated.Spec.Child("replicas"), Name: "replicas", Value: s.groups, Least: least, LeastInKueue: least, PodSets: w.PodSets, CountsGroups: true,
	}, workload.Gang(groupPath.Child("size"), "size", s.size, workers)}
	w.References = apps.ClassesOfClaims(w)
	w.Generated = []workload.Name{{Kind: "Service", Name: s.GetName()}}
	if s.Request.IsUpdate() {
		w.OwnPods = labels.SelectorFromValidatedSet(labels.Set{prefix + "name": s.GetName()})
	}
	return w
}

func (s set) podSet(role string, template corev1.PodTemplateSpec, inGroup int) *workload.PodSet {
	pods := s.PodSet("role", role, groupPath.Child(role+"Template"), template.Spec, inGroup)
	pods.Replicas, pods.PodsPerTurn = s.groups, inGroup
	if label := s.GetAnnotations()[exclusiveTopology]; label != "" {
		pods.Colocation = workload.Colocation{
			Label: label, GroupSize: inGroup, IsExclusive: true, Unit: s.revision(),
			Annotation: exclusiveTopology, Path: field.NewPath("metadata", "annotations").Key(exclusiveTopology),
		}
	}
	return pods
}

func (s set) revision() string { return apps.Revision(s.At(groupPath)) }

// mark adds what the controller gives every pod, and its webhook then needs.
func (s set) mark(pod *unstructured.Unstructured) (annotations map[string]any) {
	groupKey := fmt.Sprintf("%x", sha1.Sum([]byte(s.GetNamespace()+"/"+s.GetName()+"-0")))
	templated.Label(pod.Object, prefix+"name", s.GetName(), prefix+"group-index", "0", prefix+"group-key", groupKey, prefix+"template-revision-hash", s.revision())
	annotations = untyped.Child(pod.Object, "metadata", "annotations")
	annotations[prefix+"size"] = fmt.Sprint(s.size)
	if label := s.GetAnnotations()[exclusiveTopology]; label != "" {
		annotations[exclusiveTopology] = label
	}
	if s.NetworkConfig.SubdomainPolicy == "UniquePerReplica" {
		untyped.Child(pod.Object, "spec")["subdomain"] = s.GetName() + "-0"
	}
	return annotations
}

func (s set) markLeader(pod *unstructured.Unstructured) {
	s.mark(pod)
	templated.Label(pod.Object, prefix+"worker-index", "0")
}

func (s set) markWorker(pod *unstructured.Unstructured) {
	s.mark(pod)[prefix+"leader-name"] = s.GetName() + "-0"
	templated.Label(pod.Object, prefix+"worker-index", "1")
}

// check reports what its webhook refuses, and what the API server refuses in its StatefulSets.
func (s set) check(w *workload.Workload) {
	lastGroup := fmt.Sprint("-", max(s.groups-1, 0))
	if s.size > 1 {
		apps.CheckStatefulName(s.Object, lastGroup)
	} else {
		apps.CheckStatefulName(s.Object, "")
	}
	apps.CheckNameInKueue(s.Object, w, lastGroup)
	s.RefuseNegative(templated.Spec.Child("replicas"), s.Replicas)
	if ptr.Deref(s.LeaderWorkerTemplate.Size, 1) < 1 {
		s.Refuse(groupPath.Child("size"), "counts the leader too; write 1 or more")
	}
	for _, pods := range w.PodSets {
		if policy := pods.Spec.RestartPolicy; pods.Count() > 0 && (policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure) {
			s.Refuse(pods.Locate.Path("spec.restartPolicy"), `can only be "Always", since the pods come from StatefulSets; remove it`)
		}
	}
}
