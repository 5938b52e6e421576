package policy

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var taintEffects = []string{string(corev1.TaintEffectNoSchedule), string(corev1.TaintEffectPreferNoSchedule), string(corev1.TaintEffectNoExecute)}

func (r *reader) capacity(path *field.Path, written []filePool) *hardware.Declared {
	r.require(path, written != nil, "list the pools that can add nodes, or write [] for a cluster that never grows")
	declared := &hardware.Declared{}
	for i, entry := range written {
		if slices.ContainsFunc(declared.Pools, func(earlier hardware.DeclaredPool) bool { return earlier.Name == entry.Name }) {
			r.fail(path.Index(i).Child("name"), "is that of an earlier pool; give each its own")
		}
		declared.Pools = append(declared.Pools, r.pool(path.Index(i), entry))
	}
	return declared
}

func (r *reader) pool(path *field.Path, entry filePool) hardware.DeclaredPool {
	pool := hardware.DeclaredPool{Name: entry.Name, MaxNodes: int64(ptr.Deref(entry.MaxNodes, 0)), Labels: entry.Labels, Allocatable: corev1.ResourceList{}}
	r.require(path.Child("name"), entry.Name != "", "name the pool, for the messages")
	r.require(path.Child("maxNodes"), entry.MaxNodes != nil, "say how many nodes it may have, with those that exist")
	if pool.MaxNodes < 0 {
		r.fail(path.Child("maxNodes"), "is negative; write 0 or more")
	}
	if errs := metav1validation.ValidateLabels(entry.Labels, path); len(errs) > 0 {
		r.fail(path.Child("labels"), "%s cannot be in a label of a node; copy the labels from one", finding.Quote(fmt.Sprint(errs[0].BadValue)))
	}
	for i, taint := range entry.Taints {
		at := path.Child("taints").Index(i)
		r.require(at.Child("key"), taint.Key != "", "copy the taint from a node")
		pool.Taints = append(pool.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(r.oneOf(at.Child("effect"), taint.Effect, taintEffects...))})
	}
	r.require(path.Child("allocatable"), len(entry.Allocatable) > 0, "say what one node has, as in {cpu: 190, memory: 1900Gi, nvidia.com/gpu: 8}")
	for _, name := range slices.Sorted(maps.Keys(entry.Allocatable)) {
		pool.Allocatable[corev1.ResourceName(name)] = r.amount(path.Child("allocatable").Key(name), name, strings.Trim(string(entry.Allocatable[name]), `"`))
	}
	return pool
}

var plainResource = regexp.MustCompile(`^(cpu|memory|pods|ephemeral-storage|hugepages-.+|attachable-volumes-.+|.+/.+)$`)

func (r *reader) amount(path *field.Path, name, text string) (amount apiresource.Quantity) {
	if !plainResource.MatchString(name) {
		r.fail(path, "is not a resource of a node; use cpu, memory, or a name such as nvidia.com/gpu")
	}
	err := errors.ErrUnsupported
	if !untyped.IsHugeQuantity(text) {
		amount, err = apiresource.ParseQuantity(text)
	}
	if err != nil || amount.Sign() < 0 {
		r.fail(path, "is not an amount; write a number with one of Kubernetes' units, as in 8 or 1900Gi")
	}
	return amount
}
