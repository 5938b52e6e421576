package admit

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// readPod takes the API server's word for a pod, and Gantry's own where there is none.
func (c *checker) readPod(cr *creation) []finding.Finding {
	pods := cr.PodSet
	if needed := neededObject.FindStringSubmatch(fmt.Sprint(cr.err)); needed != nil && cr.isRefused() {
		// A command may have the object among its files, to be applied along with the workload.
		need := podNeeds[needed[1]+needed[2]+needed[3]]
		if _, err := c.api.Get(c.ctx, need.kind, c.Namespace, need.name(pods.Spec)); err != nil {
			return []finding.Finding{c.missing(pods, need)}
		}
		return cr.derivedFaults
	}
	if cr.isRefused() && mayBeByLimitRange(cr.err) {
		if found := c.explainByLimitRanges(pods); found != nil {
			return found
		}
	}
	found := c.readCreation(cr, func(cause metav1.StatusCause) finding.Finding {
		if apierrors.IsInvalid(cr.err) && !isPolicyDenial(cr.err) {
			return pods.Refusal(cause.Field, cause.Message)
		}
		return refusedByNamespace(pods, cause.Message)
	})
	if cr.isRefused() && c.turn().MayDiffer() && mayBeOfFlavor(cr.err) {
		found = workload.UnknownIf(found, true)
	}
	if cr.err != nil && !cr.isRefused() && !exceedsQuota(cr.err) {
		found = append(found, cr.derivedFaults...)
	}
	return found
}

func mayBeByLimitRange(err error) bool {
	return !isPolicyDenial(err) && (says(err, " per Container") || says(err, " per Pod") || says(err, "must be less than or equal to"))
}

// mayBeOfFlavor reports a refusal that another node selector or other tolerations might not get.
func mayBeOfFlavor(err error) bool {
	return isPolicyDenial(err) || says(err, "node label selector") || says(err, "tolerations") || says(err, "nodeSelector")
}

func missesNeed(err error) bool { return neededObject.MatchString(fmt.Sprint(err)) }

var podPrefix = regexp.MustCompile(`^pods "[^"]*" is forbidden: `)

// refusedByNamespace points at the part of a pod that an admission plugin speaks of.
func refusedByNamespace(pod *workload.PodSet, message string) finding.Finding {
	message = podPrefix.ReplaceAllString(message, "")
	path := pod.Locate.Path("spec")
	fix := "change the pod, or use a namespace that allows it"
	switch {
	case strings.HasPrefix(message, "violates PodSecurity"):
		fix = "change the pod, or use a namespace whose label pod-security.kubernetes.io/enforce allows it"
	case strings.Contains(message, " per Container") || strings.Contains(message, " per Pod"):
		path = pod.LocateResources()
		fix = "ask for what the namespace's LimitRange allows"
	case strings.Contains(message, "node label selector"):
		path = pod.Locate.Path("spec.nodeSelector")
		fix = "select nodes, or use a queue, that the namespace's annotation scheduler.alpha.kubernetes.io/node-selector allows"
	case strings.HasPrefix(message, "failed quota"):
		path = pod.LocateResources()
		fix = "set those, or give the namespace a LimitRange with defaults"
	}
	return finding.New(finding.PreflightAdmission, path, "the namespace would refuse the pods of %s: %s; %s", pod, clip(message), fix)
}

// need is an object without which a pod is not admitted.
type need struct {
	kind     schema.GroupKind
	podField string
	name     func(corev1.PodSpec) string
}

var (
	neededObject = regexp.MustCompile(`is forbidden: (?:error looking up (service account)|no (PriorityClass) with name|pod rejected: (RuntimeClass) "[^"]*" not found)`)
	podNeeds     = map[string]need{
		"service account": {
			kind: schema.GroupKind{Kind: "ServiceAccount"}, podField: "spec.serviceAccountName",
			name: func(p corev1.PodSpec) string { return cmp.Or(p.ServiceAccountName, p.DeprecatedServiceAccount) },
		},
		"PriorityClass": {
			kind: workload.PriorityClassKind, podField: "spec.priorityClassName",
			name: func(p corev1.PodSpec) string { return p.PriorityClassName },
		},
		"RuntimeClass": {
			kind: workload.RuntimeClassKind, podField: "spec.runtimeClassName",
			name: func(p corev1.PodSpec) string { return ptr.Deref(p.RuntimeClassName, "") },
		},
	}
)

func (c *checker) missing(pods *workload.PodSet, n need) finding.Finding {
	name := n.name(pods.Spec)
	fix := workload.HintAtName(c.ctx, c.api, n.kind, c.Namespace, name, "create it, or name one that exists")
	return finding.New(finding.PreflightAdmission, pods.Locate.Path(n.podField),
		"there is no %s %s, so the pods of %s would be refused; %s", n.kind.Kind, c.Quote(name), pods, fix)
}

// clip leaves room for the fix after the API server's words.
func clip(message string) string {
	const most = 750
	if len(message) <= most {
		return message
	}
	return strings.ToValidUTF8(message[:most], "") + "..."
}
