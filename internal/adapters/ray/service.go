package ray

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

// A RayService takes a changed cluster by starting a second one beside the first.

const serviceCluster fieldpath.Pattern = "spec.rayClusterConfig"

const newCluster = "NewCluster"

// Services is the adapter of a RayService.
var Services = templated.New(layoutOf(serviceCluster, "rayservice"), expandService)

func clusterOfService(o *templated.Object, spec *serviceSpec) rayCluster {
	return rayCluster{Object: o, clusterSpec: &spec.RayClusterConfig, name: o.GetName() + clusterSuffix, path: field.NewPath(string(serviceCluster))}
}

func expandService(_ context.Context, _ cluster.View, o *templated.Object, spec *serviceSpec) workload.Expansion {
	o.CheckName(maxClusterName-len(clusterSuffix), "or KubeRay never acts on it")
	c := clusterOfService(o, spec)
	c.check()
	w := c.workload()
	old, oldSpec := templated.Earlier[serviceSpec](o)
	if old == nil || cmp.Or(spec.UpgradeStrategy.Type, newCluster) != newCluster || !replacesCluster(old, o) {
		return c.withImages(templated.Workloads(w))
	}
	active := fieldpath.At[string](old.Object, "status", "activeServiceStatus", "rayClusterName")
	if active != "" {
		w.OwnPods = podsOf(active)
	}
	return c.withImages(templated.Rollout{
		Old: clusterOfService(old, oldSpec).workload(), New: w, IsWhole: true, Running: 1, Staying: 1, Needed: 1,
		// Without a type, a variable of the operator decides.
		IsInDoubt: spec.UpgradeStrategy.Type == "" || old.Object["status"] != nil && active == "",
		Path:      templated.Spec.Child("upgradeStrategy"), Noun: "cluster",
		FreesAll: "set type: None, and delete the old RayCluster after the update",
	}.Expansion())
}

// replacesCluster is false for the changes that KubeRay makes in place: of counts, and groups that are added at the end.
func replacesCluster(old, current *templated.Object) bool {
	before, after := old.At(field.NewPath(string(serviceCluster))), maps.Clone(current.At(field.NewPath(string(serviceCluster))))
	if groups, kept := fieldpath.At[[]any](after, "workerGroupSpecs"), len(fieldpath.At[[]any](before, "workerGroupSpecs")); len(groups) > kept {
		after["workerGroupSpecs"] = groups[:kept]
		if before["workerGroupSpecs"] == nil {
			delete(after, "workerGroupSpecs")
		}
	}
	inPlace := layoutOf("spec", "")
	return !inPlace.SameSpecBut(map[string]any{"spec": before}, map[string]any{"spec": after}, slices.Concat(inPlace.Counts, inPlace.Adjustments)...)
}
