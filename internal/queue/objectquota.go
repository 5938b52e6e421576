package queue

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A quota also counts claims, their storage and other objects. A dry-run shows only that each fits by itself.

// legacyCounts are the resources that a quota also counts without the prefix "count/".
var legacyCounts = []string{"configmaps", "secrets", "services", "persistentvolumeclaims"}

// objectCharges is what all the objects of a workload take of a quota, under every name that a quota may give it.
type objectCharges struct {
	all hardware.Amounts
	// added leaves out the objects that exist already.
	added hardware.Amounts
	// paths has the place of the last object that is charged under each name.
	paths map[corev1.ResourceName]*field.Path
}

// isOfObjects reports a name in a quota that is not about pods.
func isOfObjects(name corev1.ResourceName) bool {
	text := string(name)
	isOfStorage := name == corev1.ResourceRequestsStorage || strings.Contains(text, ".storageclass.storage.k8s.io/")
	return isOfStorage || slices.Contains(legacyCounts, text) || strings.HasPrefix(text, "count/") && text != "count/pods"
}

func (c *checker) checkObjectQuotas(quotas []corev1.ResourceQuota) {
	charged := sync.OnceValue(c.chargeObjects)
	for _, quota := range quotas {
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		hard := hardware.AmountsOf(quota.Spec.Hard)
		maps.DeleteFunc(hard, func(name corev1.ResourceName, _ int64) bool { return !isOfObjects(name) })
		if len(hard) > 0 {
			c.checkObjectQuota(quota, hard, charged())
		}
	}
}

// checkObjectQuota reports the first name of which the objects need more than there is, or else more than is left.
func (c *checker) checkObjectQuota(quota corev1.ResourceQuota, hard hardware.Amounts, charged objectCharges) {
	asks := func(name corev1.ResourceName, need int64) string {
		return fmt.Sprintf("the run's objects need %s %s, and the ResourceQuota %s", hardware.FormatAmount(name, need), name, finding.Quote(quota.Name))
	}
	for _, name := range hard.Names() {
		// An object that exists is not charged again, even if the quota has since been lowered.
		if need := charged.all[name]; need > hard[name] && charged.added[name] > 0 {
			c.Add(finding.New(finding.FitQuota, charged.paths[name], "%s allows %s; have the quota raised", asks(name, need), hardware.FormatAmount(name, hard[name])))
			return
		}
	}
	used := hardware.AmountsOf(quota.Status.Used)
	for _, name := range hard.Names() {
		if left := max(0, hard[name]-used[name]); charged.added[name] > left && !c.IsStored {
			c.Add(finding.New(finding.FitBusy, charged.paths[name], "%s has %s of %s left now; delete what is no longer used, or have the quota raised",
				asks(name, charged.added[name]), hardware.FormatAmount(name, left), hardware.FormatAmount(name, hard[name])).AsNotNow())
			return
		}
	}
}

func (c *checker) chargeObjects() objectCharges {
	charged := objectCharges{all: hardware.Amounts{}, added: hardware.Amounts{}, paths: map[corev1.ResourceName]*field.Path{}}
	add := func(charge hardware.Amounts, copies int, path *field.Path, exists bool) {
		charged.all.AddTimes(charge, copies)
		if !exists {
			charged.added.AddTimes(charge, copies)
		}
		for name := range charge {
			charged.paths[name] = path
		}
	}
	for _, object := range slices.Concat(c.Parents, c.Dependencies) {
		if object.Sent != nil {
			add(chargeOfObject(object.Sent), 1, object.Locate.Path(""), c.admitted.Existing.Has(object.Name))
		}
	}
	for step, object := range workload.Predict(c.Children) {
		if step.PodSet == nil {
			add(chargeOfObject(object), step.Copies, c.Path, false)
		}
	}
	for _, generated := range c.Generated {
		add(chargeOfKind(schema.GroupVersionKind{Kind: generated.Kind}), 1, c.Path, false)
	}
	for _, pods := range c.admitted.PodSets {
		for _, claim := range pods.OwnClaims() {
			add(chargeOfClaim(claim.Spec), pods.Count(), claim.Path, false)
		}
		for i, claim := range pods.Spec.ResourceClaims {
			if claim.ResourceClaimTemplateName != nil && !pods.RunsToCompletionFirst {
				kind := resourcev1.SchemeGroupVersion.WithKind("ResourceClaim")
				add(chargeOfKind(kind), pods.Count(), pods.Locate.Path(fmt.Sprintf("spec.resourceClaims[%d]", i)), false)
			}
		}
	}
	return charged
}

func chargeOfObject(object *unstructured.Unstructured) hardware.Amounts {
	var claim corev1.PersistentVolumeClaim
	if object.GroupVersionKind().GroupKind() == workload.VolumeClaimKind && untyped.Convert(object.Object, &claim) == nil {
		return chargeOfClaim(claim.Spec)
	}
	return chargeOfKind(object.GroupVersionKind())
}

func chargeOfKind(kind schema.GroupVersionKind) hardware.Amounts {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	name := resource.GroupResource().String()
	charge := hardware.Amounts{corev1.ResourceName("count/" + name): 1000}
	if slices.Contains(legacyCounts, name) {
		charge[corev1.ResourceName(name)] = 1000
	}
	return charge
}

// chargeOfClaim leaves out the class of a claim that takes the default one.
func chargeOfClaim(claim corev1.PersistentVolumeClaimSpec) hardware.Amounts {
	charge := chargeOfKind(workload.VolumeClaimKind.WithVersion("v1"))
	charge[corev1.ResourceRequestsStorage] = hardware.Thousandths(claim.Resources.Requests[corev1.ResourceStorage])
	if class := ptr.Deref(claim.StorageClassName, ""); class != "" {
		ofClass := corev1.ResourceName(class + ".storageclass.storage.k8s.io/")
		charge[ofClass+corev1.ResourceRequestsStorage] = charge[corev1.ResourceRequestsStorage]
		charge[ofClass+corev1.ResourcePersistentVolumeClaims] = 1000
	}
	return charge
}
