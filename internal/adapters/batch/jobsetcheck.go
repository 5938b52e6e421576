package batch

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A controller that makes a JobSet retries for ever if the JobSet or its Jobs are refused.
// These are the usual reasons, which need no cluster. The dry-runs find the others.

// check takes the pod sets of the replicated jobs, in their order.
func (s JobSet) check(podSets []*workload.PodSet) []finding.Finding {
	var names []string
	found := s.checkNameLength(podSets)
	for i, replicated := range s.replicatedJobs() {
		locate := s.Locate.Below(fmt.Sprintf("spec.replicatedJobs[%d]", i))
		found = append(found, checkReplicatedJob(replicated, podSets[i], names, locate)...)
		names = append(names, podSets[i].Name)
	}
	found = append(found, s.checkTargets("spec.successPolicy", fieldpath.At[map[string]any](s.spec(), "successPolicy"), names)...)
	for i, rule := range untyped.ObjectsAt(s.spec(), "failurePolicy", "rules") {
		if len(found) < finding.MaxPerRule {
			found = append(found, s.checkTargets(fmt.Sprintf("spec.failurePolicy.rules[%d]", i), rule, names)...)
		}
	}
	return found[:min(len(found), finding.MaxPerRule)]
}

func checkReplicatedJob(replicated map[string]any, pods *workload.PodSet, earlier []string, locate workload.Locator) (found []finding.Finding) {
	for i, dependency := range untyped.ObjectsAt(replicated, "dependsOn") {
		if name := untyped.NameOf(dependency); !slices.Contains(earlier, name) && len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.PreflightJobSet, locate.Path(fmt.Sprintf("dependsOn[%d].name", i)),
				"the %s depends on %s, which is not a job before it, so JobSet refuses it; %s",
				pods, finding.Quote(name), finding.Hint(name, earlier, "name an earlier job, or reorder them")))
		}
	}
	if len(validation.IsDNS1123Label(pods.Name)) > 0 {
		found = append(found, finding.New(finding.PreflightJobSet, locate.Path("name"),
			"%s becomes a part of the name of a Job; use lower-case letters, digits and hyphens", finding.Quote(pods.Name)))
	}
	if fieldpath.At[any](replicated, "template", "spec", "podFailurePolicy") != nil && pods.Spec.RestartPolicy != corev1.RestartPolicyNever {
		found = append(found, finding.New(finding.PreflightJobSet, pods.Locate.Path("spec.restartPolicy"),
			`the %s has a podFailurePolicy, which needs the restartPolicy "Never", and JobSet's default is "OnFailure"; set it`, pods))
	}
	return found
}

// checkTargets is for a success policy, or a rule of the failure policy.
func (s JobSet) checkTargets(policyField string, policy map[string]any, jobs []string) (found []finding.Finding) {
	for i, item := range fieldpath.At[[]any](policy, "targetReplicatedJobs") {
		if name, _ := item.(string); !slices.Contains(jobs, name) && len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.PreflightJobSet, s.Locate.Path(fmt.Sprintf("%s.targetReplicatedJobs[%d]", policyField, i)),
				"there is no job %s, so JobSet refuses it; %s", finding.Quote(name), finding.Hint(name, jobs, "it has "+finding.List(jobs))))
		}
	}
	return found
}

// checkNameLength reports the longest name of a pod, if it is past the limit.
func (s JobSet) checkNameLength(podSets []*workload.PodSet) []finding.Finding {
	var longest string
	var owner *workload.PodSet
	for i, replicated := range s.replicatedJobs() {
		pods := podSets[i]
		name := fmt.Sprintf("%s-%s-%d", s.GetName(), pods.Name, pods.Replicas-1)
		if mode := fieldpath.At[string](replicated, "template", "spec", "completionMode"); mode != string(batchv1.NonIndexedCompletion) {
			name += fmt.Sprintf("-%d-%s", pods.Parallelism-1, templated.AnySuffix)
		}
		if len(name) > len(longest) {
			longest, owner = name, pods
		}
	}
	if s.GetName() == "" || len(longest) <= validation.DNS1035LabelMaxLength {
		return nil
	}
	return []finding.Finding{finding.New(finding.PreflightJobSet, s.Locate.Path("metadata.name"),
		"leads to the pod name %s, of %d characters, and JobSet refuses more than %d; shorten it, or the name of the %s",
		finding.Quote(longest), len(longest), validation.DNS1035LabelMaxLength, owner)}
}
