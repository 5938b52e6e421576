package admit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	podsecurityapi "k8s.io/pod-security-admission/api"
	podsecurity "k8s.io/pod-security-admission/policy"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Where the API server returns no pod, as with no cluster, Gantry does what its
// built-in admission plugins would, with the objects that it can read.

// admittedPodSets returns one for each of the workload's pod sets.
func (c *checker) admittedPodSets(children []*creation) (admitted []workload.AdmittedPodSet) {
	byPodSet := map[*workload.PodSet]*creation{}
	for _, cr := range flatten(children) {
		byPodSet[cr.PodSet] = cr
	}
	for _, pods := range c.PodSets {
		cr := cmp.Or(byPodSet[pods], &creation{}) // admission may have taken its step out of the parent
		admitted = append(admitted, c.admittedPodSet(pods, cr))
	}
	return admitted
}

func (c *checker) admittedPodSet(pods *workload.PodSet, cr *creation) workload.AdmittedPodSet {
	admitted := workload.AdmittedPodSet{QueuedPodSet: c.turn().Likeliest(pods), Pod: &corev1.Pod{}, Source: workload.DryRun, IsRefused: cr.isRefused()}
	isReadable := cr.object != nil && untyped.Convert(cr.object.Object, admitted.Pod) == nil
	if isReadable && cr.wasSent && cr.err == nil {
		return admitted
	}
	if !isReadable {
		admitted.Pod = &corev1.Pod{Spec: *pods.Spec.DeepCopy()} // its metadata is malformed
	}
	workload.UseLimitsAsRequests(&admitted.Pod.Spec)
	admitted.Source = workload.Partial
	if c.Gap.Cause == finding.NoGap {
		admitted.Source = workload.Derived
		cr.derivedFaults = c.admitHere(&admitted, cr.err)
	}
	return admitted
}

// admitHere changes a pod as admission would, and returns the refusals. Where a cluster has given no answer,
// only a missing class is certain: one of its webhooks, or its own settings, may let the pod pass all the same.
func (c *checker) admitHere(pod *workload.AdmittedPodSet, dryRunErr error) []finding.Finding {
	invalid := validate(*pod)
	ofPod := slices.Concat(c.applyLimitRanges(*pod), c.checkPodSecurity(*pod))
	if len(invalid) > 0 {
		ofPod = invalid
	}
	ofClasses := slices.Concat(c.applyPriorityClass(*pod), c.applyRuntimeClass(pod), c.checkAccount(*pod))
	c.applyAdditions(pod)
	return slices.Concat(workload.UnknownIf(ofPod, dryRunErr != nil && !errors.Is(dryRunErr, answer.ErrNotChecked) && !missesNeed(dryRunErr)), ofClasses)
}

// readNeed returns a finding if the object is known to be missing.
func (c *checker) readNeed(pod *workload.PodSet, n need, into any) (found []finding.Finding, wasRead bool) {
	fields, err := c.api.Get(c.ctx, n.kind, c.Namespace, n.name(pod.Spec))
	if apierrors.IsNotFound(err) {
		return []finding.Finding{c.missing(pod, n)}, false
	}
	if err != nil {
		c.Add(finding.NotChecked(n.kind.Kind + "/" + n.name(pod.Spec)))
		c.Add(workload.Misspelt(pod.Locate.Path(n.podField), err)...)
	}
	return nil, err == nil && untyped.Convert(fields, into) == nil
}

// checkAccount is for files. A cluster's own answer says whether it needs the account.
func (c *checker) checkAccount(pod workload.AdmittedPodSet) []finding.Finding {
	need := podNeeds["service account"]
	if name := need.name(pod.Spec); name == "" || name == "default" || c.api.IsRemote() || c.Generates(need.kind.Kind, name) {
		return nil
	}
	found, _ := c.readNeed(pod.PodSet, need, &corev1.ServiceAccount{})
	return found
}

func (c *checker) applyPriorityClass(pod workload.AdmittedPodSet) []finding.Finding {
	if pod.Spec.PriorityClassName == "" {
		return nil
	}
	var class schedulingv1.PriorityClass
	found, wasRead := c.readNeed(pod.PodSet, podNeeds["PriorityClass"], &class)
	if wasRead {
		pod.Pod.Spec.Priority = &class.Value
		pod.Pod.Spec.PreemptionPolicy = class.PreemptionPolicy
	}
	return found
}

func (c *checker) applyRuntimeClass(pod *workload.AdmittedPodSet) []finding.Finding {
	if ptr.Deref(pod.Spec.RuntimeClassName, "") == "" {
		return nil
	}
	var class nodev1.RuntimeClass
	found, wasRead := c.readNeed(pod.PodSet, podNeeds["RuntimeClass"], &class)
	if !wasRead {
		pod.Source = workload.Partial
		return found
	}
	spec := &pod.Pod.Spec
	scheduling := ptr.Deref(class.Scheduling, nodev1.Scheduling{})
	spec.Overhead = ptr.Deref(class.Overhead, nodev1.Overhead{}).PodFixed
	spec.Tolerations = append(spec.Tolerations, scheduling.Tolerations...)
	spec.NodeSelector = labels.Merge(scheduling.NodeSelector, spec.NodeSelector)
	return nil
}

var securityChecks = sync.OnceValues(func() (podsecurity.Evaluator, error) {
	return podsecurity.NewEvaluator(podsecurity.DefaultChecks(), nil)
})

// checkPodSecurity goes by the namespace's label. The cluster's own default and exemptions are not known.
func (c *checker) checkPodSecurity(pod workload.AdmittedPodSet) []finding.Finding {
	fields, _ := c.api.Get(c.ctx, workload.NamespaceKind, "", c.Namespace) // one that is not known has no label
	anything := podsecurityapi.LevelVersion{Level: podsecurityapi.LevelPrivileged, Version: podsecurityapi.LatestVersion()}
	levels, errs := podsecurityapi.PolicyToEvaluate((&unstructured.Unstructured{Object: fields}).GetLabels(), podsecurityapi.Policy{Enforce: anything, Audit: anything, Warn: anything})
	checks, err := securityChecks()
	if len(errs) > 0 || err != nil {
		return nil
	}
	result := podsecurity.AggregateCheckResults(checks.EvaluatePod(levels.Enforce, &pod.Pod.ObjectMeta, &pod.Pod.Spec))
	if result.Allowed {
		return nil
	}
	return []finding.Finding{refusedByNamespace(pod.PodSet, fmt.Sprintf("violates PodSecurity %q: %s", levels.Enforce, result.ForbiddenDetail()))}
}
