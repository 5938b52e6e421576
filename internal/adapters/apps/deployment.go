// Package apps has the adapters of Kubernetes' Pod, Deployment and StatefulSet.
package apps

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var replicaSetController = types.NamespacedName{Namespace: "kube-system", Name: "replicaset-controller"}

// Deployments is the adapter of a Deployment.
var Deployments = templated.New(templated.Layout{
	Templates:    []fieldpath.Pattern{"spec.template"},
	Counts:       []fieldpath.Pattern{"spec.replicas"},
	Adjustments:  []fieldpath.Pattern{"spec.paused", "spec.strategy", "spec.minReadySeconds", "spec.progressDeadlineSeconds", "spec.revisionHistoryLimit"},
	Integrations: []string{"deployment"}, IsBuiltIn: true,
	Revisions: &templated.Revisions{Kind: schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}, Template: "spec.template"},
}, expandDeployment)

func expandDeployment(_ context.Context, _ cluster.View, o *templated.Object, spec *appsv1.DeploymentSpec) workload.Expansion {
	checkReplicas(o, spec.Replicas, spec.Template)
	checkStrategy(o, spec.Strategy)
	w := podsOfDeployment(o, spec)
	old, oldSpec := templated.Earlier[appsv1.DeploymentSpec](o)
	if old == nil || spec.Paused || spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType || reflect.DeepEqual(old.At(templatePath), o.At(templatePath)) {
		return templated.Workloads(w)
	}
	return rolloutOf(old, podsOfDeployment(old, oldSpec), w, spec).Expansion()
}

func podsOfDeployment(o *templated.Object, spec *appsv1.DeploymentSpec) *workload.Workload {
	pods := o.PodSet(o.GetKind(), o.GetName(), templatePath, spec.Template.Spec, int(ptr.Deref(spec.Replicas, 1)))
	pods.PodsPerTurn = 1
	revision := Revision(pods.Template)
	replicaSet := o.GetName() + "-" + revision
	w := o.NewWorkload(o.PodStep(pods, replicaSet+"-"+templated.AnySuffix, []types.NamespacedName{replicaSetController}, func(pod *unstructured.Unstructured) {
		pod.SetGenerateName(replicaSet + "-")
		templated.Label(pod.Object, appsv1.DefaultDeploymentUniqueLabelKey, revision)
		workload.SetOwner(pod, "apps/v1", "ReplicaSet", replicaSet)
	}))
	describeReplicas(o, w)
	return w
}

// rolloutOf follows the Deployment controller, which stops an old pod only while enough others are available.
func rolloutOf(old *templated.Object, before, after *workload.Workload, spec *appsv1.DeploymentSpec) templated.Rollout {
	replicas := int(ptr.Deref(spec.Replicas, 1))
	leastAvailable := replicas - maxUnavailable(spec.Strategy, replicas)
	running, isMixed := Available(old, "availableReplicas", before.Sizes[0].Value)
	staying := min(running, leastAvailable)
	return templated.Rollout{
		Old: before, New: after, Running: running, Staying: staying, Needed: leastAvailable + 1 - staying, IsInDoubt: isMixed,
		Path: strategyPath, Noun: "pod",
		FreesOne: fmt.Sprintf("set rollingUpdate: {maxSurge: 0, maxUnavailable: %d}, or type: Recreate", replicas-staying+1),
		FreesAll: "set type: Recreate, and remove rollingUpdate",
	}
}

// Available returns the replicas that a field of the status counts, and whether those may be of several revisions.
// An object that no controller has seen, as in a file, is taken to have all that it wants.
func Available(stored *templated.Object, statusField string, wanted int) (available int, isMixed bool) {
	status := fieldpath.At[map[string]any](stored.Object, "status")
	if status["replicas"] == nil && status["conditions"] == nil {
		return wanted, false
	}
	return int(fieldpath.At[int64](status, statusField)), fieldpath.At[int64](status, "updatedReplicas") < fieldpath.At[int64](status, "replicas")
}

var (
	strategyPath = templated.Spec.Child("strategy")
	aQuarter     = intstr.FromString("25%")
)

func maxUnavailable(strategy appsv1.DeploymentStrategy, replicas int) int {
	update := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	// The API server refuses a value that is no number and no percentage.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(update.MaxSurge, &aQuarter), replicas, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(update.MaxUnavailable, &aQuarter), replicas, false)
	if surge == 0 && unavailable == 0 {
		return 1
	}
	return unavailable
}

func checkStrategy(o *templated.Object, strategy appsv1.DeploymentStrategy) {
	isZero := func(value *intstr.IntOrString) bool {
		return value != nil && strings.TrimSuffix(value.String(), "%") == "0"
	}
	switch update := strategy.RollingUpdate; {
	case strategy.Type == appsv1.RecreateDeploymentStrategyType && update != nil:
		o.Refuse(strategyPath.Child("rollingUpdate"), "may not be set with the type Recreate; remove it")
	case !slices.Contains([]appsv1.DeploymentStrategyType{"", appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType}, strategy.Type):
		o.Refuse(strategyPath.Child("type"), "%s is not a known strategy; use RollingUpdate or Recreate", finding.Quote(string(strategy.Type)))
	case update != nil && isZero(update.MaxSurge) && isZero(update.MaxUnavailable):
		o.Refuse(strategyPath.Child("rollingUpdate", "maxUnavailable"), "may not be 0 when maxSurge is 0; set it to 1")
	}
}
