package snapshot

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/parallel"
)

// No object says what admission adds to a pod. The dry-run of one in each namespace shows it.

const (
	probeName     = "gantry-snapshot-probe"
	probeResource = "gantry.admission/probe"
	// probe passes every level of Pod Security. It names extended resources, but takes none of a quota.
	probe = `{apiVersion: v1, kind: Pod, metadata: {name: ` + probeName + `}, spec: {
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: ` + probeName + `, image: "registry.k8s.io/pause:3.10", resources: {limits: {nvidia.com/gpu: 0, ` + probeResource + `: 0}},
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`
)

func (s *Snapshot) addAdmission(ctx context.Context, live *cluster.Live) error {
	namespaces := untyped.ConvertAll[corev1.Namespace](slices.DeleteFunc(slices.Clone(s.Items), func(item map[string]any) bool { return item["kind"] != "Namespace" }))
	mutators := readMutators(ctx, live)
	pods, errs := make([]*corev1.Pod, len(namespaces)), make([]error, len(namespaces))
	calls := parallel.AtMost(8)
	for i, namespace := range namespaces {
		calls.Go(func() { pods[i], errs[i] = sendProbe(ctx, live, namespace.Name) })
	}
	calls.Wait()

	for i, namespace := range namespaces {
		switch {
		case errs[i] == nil:
			added := additionsIn(pods[i].Spec)
			added.MayDiffer = mutators.mayAct(namespace.Labels)
			s.Items = append(s.Items, added.AsObject(namespace.Name))
		case answer.Classify(errs[i]) == answer.Unverified && !apierrors.IsForbidden(errs[i]):
			return fmt.Errorf("trying a pod in the namespace %s: %s", namespace.Name, answer.Trouble(errs[i]))
		default:
			s.Unread = append(s.Unread, "what admission adds to a pod in "+namespace.Name)
		}
	}
	return nil
}

// sendProbe tries again with some CPU and memory, which a quota may insist on.
func sendProbe(ctx context.Context, live *cluster.Live, namespace string) (*corev1.Pod, error) {
	object := &unstructured.Unstructured{}
	_ = yaml.Unmarshal([]byte(probe), object) // it is a constant
	object.SetNamespace(namespace)
	admitted, err := live.Admit(ctx, object)
	if answer.Classify(err) == answer.Refused {
		limits := untyped.Child(untyped.ObjectsAt(object.Object, "spec", "containers")[0], "resources", "limits")
		limits["cpu"], limits["memory"] = "100m", "128Mi"
		admitted, err = live.Admit(ctx, object)
	}
	if err != nil {
		return nil, err
	}
	pod := &corev1.Pod{}
	return pod, untyped.Convert(admitted.Object, pod)
}

func additionsIn(spec corev1.PodSpec) admit.Additions {
	added := admit.Additions{NodeSelector: spec.NodeSelector}
	added.ToleratesExtendedResources = slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == probeResource })
	added.Tolerations = slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		isOfResource := t.Key == probeResource || t.Key == "nvidia.com/gpu" && t.Effect == corev1.TaintEffectNoSchedule
		return isOfResource && added.ToleratesExtendedResources || t.TolerationSeconds != nil
	})
	others := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			if c.Name != probeName {
				kept = append(kept, corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy})
			}
		}
		return kept
	}
	added.InitContainers, added.Containers = others(spec.InitContainers), others(spec.Containers)
	return added
}

// mutators select the namespaces in which a webhook or a policy may treat another pod otherwise than the probe.
type mutators []labels.Selector

func (m mutators) mayAct(namespace labels.Set) bool {
	return slices.ContainsFunc(m, func(selector labels.Selector) bool { return selector.Matches(namespace) })
}

// predicted matches the webhooks on pods whose work is part of the prediction.
var predicted = regexp.MustCompile(`kueue|jobset|leaderworkerset|^lws-`)

// readMutators takes what cannot be read to act everywhere.
func readMutators(ctx context.Context, live *cluster.Live) (found mutators) {
	add := func(written *metav1.LabelSelector, rules ...admissionregistrationv1.RuleWithOperations) {
		selector, err := metav1.LabelSelectorAsSelector(written)
		if err != nil || written == nil {
			selector = labels.Everything()
		}
		if slices.ContainsFunc(rules, mayMatchPods) {
			found = append(found, selector)
		}
	}
	kind := schema.GroupKind{Group: admissionregistrationv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	configurations, err := live.List(ctx, kind, "")
	kind.Kind = "MutatingAdmissionPolicy"
	policies, policiesErr := live.List(ctx, kind, "")
	if err != nil || policiesErr != nil && answer.Classify(policiesErr) != answer.NoKind {
		return mutators{labels.Everything()}
	}
	for _, configuration := range untyped.ConvertAll[admissionregistrationv1.MutatingWebhookConfiguration](configurations) {
		for _, webhook := range configuration.Webhooks {
			if !predicted.MatchString(configuration.Name) {
				add(webhook.NamespaceSelector, webhook.Rules...)
			}
		}
	}
	for _, policy := range untyped.ConvertAll[admissionregistrationv1.MutatingAdmissionPolicy](policies) {
		for _, rule := range policy.Spec.MatchConstraints.ResourceRules {
			add(policy.Spec.MatchConstraints.NamespaceSelector, rule.RuleWithOperations)
		}
	}
	return found
}

// mayMatchPods is also true of a Job, whose template is changed for the same ends.
func mayMatchPods(rule admissionregistrationv1.RuleWithOperations) bool {
	return slices.ContainsFunc(rule.Resources, func(resource string) bool {
		return slices.Contains([]string{"*", "*/*", "pods", "jobs", "deployments", "statefulsets"}, resource)
	})
}
