package preflight

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podsecurityapi "k8s.io/pod-security-admission/api"
	podsecurity "k8s.io/pod-security-admission/policy"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Where the API server returns no pod, as with no cluster, Gantry does what its
// built-in admission plugins would, with the objects that it can read.

// derivePods gives fit one pod for each replicated job.
func (r *reading) derivePods() {
	r.derived = make([][]finding.Finding, len(r.run.Pods))
	jobSet := sync.OnceValue(r.run.JobSet)
	for i, pod := range r.run.Pods {
		admitted := fit.Pod{Pod: pod, Admitted: &corev1.Pod{}, Source: fit.DryRun}
		var l link
		if r.chain != nil {
			l = r.chain.pods[i]
		}
		if l.object != nil && l.err == nil && run.Decode(l.object.Object, admitted.Admitted) == nil {
			r.Pods = append(r.Pods, admitted)
			continue
		}
		admitted.Refused = l.stopsRun()
		if l.object == nil {
			l.object = r.run.FirstPod(r.run.FirstJob(jobSet(), pod))
		}
		if run.Decode(l.object.Object, admitted.Admitted) != nil {
			admitted.Admitted = &corev1.Pod{Spec: pod.Spec} // its metadata is malformed
		}
		admitted.Admitted = run.WithRequests(admitted.Admitted)
		admitted.Source = fit.Partial
		if r.run.Runtime.Object != nil {
			admitted.Source = fit.Derived
			r.derived[i] = r.admitHere(&admitted)
		}
		r.Pods = append(r.Pods, admitted)
	}
}

// admitHere changes a pod as admission would, and returns the refusals.
func (r *reading) admitHere(pod *fit.Pod) []finding.Finding {
	found := r.applyLimitRanges(*pod)
	found = append(found, r.applyPriorityClass(*pod)...)
	found = append(found, r.applyRuntimeClass(pod)...)
	return slices.Concat(found, r.checkRequests(*pod), r.checkPodSecurity(*pod))
}

// checkRequests reports the first request that does not go with its limit, which may be a LimitRange's default.
func (r *reading) checkRequests(pod fit.Pod) []finding.Finding {
	for i, container := range pod.Admitted.Spec.Containers {
		if list, problem := run.Mismatch(container.Resources); problem != "" {
			return []finding.Finding{r.podFault(pod.Pod, fmt.Sprintf("spec.containers[%d].resources.%s", i, list), problem+"; set both to the same")}
		}
	}
	return nil
}

// readNeed returns a finding if the object is known to be missing.
func (r *reading) readNeed(pod *run.Pod, n need, into any) (found []finding.Finding, wasRead bool) {
	fields, err := r.api.Get(r.ctx, n.kind, r.in.Namespace, n.name(pod.Spec))
	if apierrors.IsNotFound(err) {
		return []finding.Finding{r.missing(pod, n)}, false
	}
	if err != nil {
		r.NotChecked = append(r.NotChecked, finding.Printable(n.kind.Kind+"/"+n.name(pod.Spec)))
	}
	return nil, err == nil && run.Decode(fields, into) == nil
}

func (r *reading) applyPriorityClass(pod fit.Pod) []finding.Finding {
	if pod.Spec.PriorityClassName == "" {
		return nil
	}
	var class schedulingv1.PriorityClass
	found, wasRead := r.readNeed(pod.Pod, podNeeds["PriorityClass"], &class)
	if wasRead {
		pod.Admitted.Spec.Priority = &class.Value
		pod.Admitted.Spec.PreemptionPolicy = class.PreemptionPolicy
	}
	return found
}

func (r *reading) applyRuntimeClass(pod *fit.Pod) []finding.Finding {
	if ptr.Deref(pod.Spec.RuntimeClassName, "") == "" {
		return nil
	}
	var class nodev1.RuntimeClass
	found, wasRead := r.readNeed(pod.Pod, podNeeds["RuntimeClass"], &class)
	if !wasRead {
		pod.Source = fit.Partial
		return found
	}
	spec := &pod.Admitted.Spec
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
func (r *reading) checkPodSecurity(pod fit.Pod) []finding.Finding {
	fields, _ := r.api.Get(r.ctx, schema.GroupKind{Kind: "Namespace"}, "", r.in.Namespace) // one that is not known has no label
	anything := podsecurityapi.LevelVersion{Level: podsecurityapi.LevelPrivileged, Version: podsecurityapi.LatestVersion()}
	levels, errs := podsecurityapi.PolicyToEvaluate((&unstructured.Unstructured{Object: fields}).GetLabels(), podsecurityapi.Policy{Enforce: anything, Audit: anything, Warn: anything})
	checks, err := securityChecks()
	if len(errs) > 0 || err != nil {
		return nil
	}
	result := podsecurity.AggregateCheckResults(checks.EvaluatePod(levels.Enforce, &pod.Admitted.ObjectMeta, &pod.Admitted.Spec))
	if result.Allowed {
		return nil
	}
	return []finding.Finding{refusedByNamespace(pod.Pod, fmt.Sprintf("violates PodSecurity %q: %s", levels.Enforce, result.ForbiddenDetail()))}
}
