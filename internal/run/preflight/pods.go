package preflight

// A runtime's pod templates get only the CRD's schema. Kubernetes' own pod
// validation first sees them when the run starts, unless a PodTemplate asks now.

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func (r *reading) readPods() []finding.Finding {
	var found []finding.Finding
	for i, d := range r.pods {
		pod := r.run.Pods[i]
		what := "the pods of job " + finding.Quote(pod.Job)
		path, _ := pod.Locate("spec")
		switch outcome := answer.Classify(d.err); {
		case outcome == answer.Refused && (apierrors.IsInvalid(d.err) || apierrors.IsBadRequest(d.err)) && !isPolicyDenial(d.err):
			for _, cause := range answer.Causes(d.err) {
				found = append(found, r.podFault(pod, strings.TrimPrefix(cause.Field, "template."), cause.Message))
			}
		case outcome == answer.Refused || outcome == answer.NoKind:
			// A policy or a quota on PodTemplates says nothing about pods.
			r.doubt("Pod/"+pod.Job, path, answer.Trouble(d.err))
		case outcome == answer.NotChecked:
			r.NotChecked = append(r.NotChecked, "Kubernetes' validation of the pods")
		default:
			r.noteUnanswered("Pod/"+pod.Job, path, d.err)
		}
		if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			found = append(found, r.podFault(pod, "spec.restartPolicy", `the pod of a Job cannot restart "Always"; use "OnFailure" or "Never"`))
		}
		for _, warning := range d.warnings {
			// Pod Security only warns of a template, though it may refuse the pod.
			if _, unknown := unknownField(warning); !unknown {
				found = append(found, advisory(finding.New(finding.PreflightPod, path, "the API server warns of %s: %s", what, warning)))
			}
		}
	}
	return found
}

func (r *reading) podFault(pod *run.Pod, podField, problem string) finding.Finding {
	path, inManifest := pod.Locate(podField)
	if !inManifest {
		problem = "in the " + r.run.Runtime.Ref.Kind + " " + finding.Quote(r.run.Runtime.Ref.Name) + ", " + podField + ": " + problem
	}
	return finding.New(finding.PreflightPod, path, "Kubernetes would refuse the pods of job %s: %s", finding.Quote(pod.Job), problem)
}

func isPolicyDenial(err error) bool {
	return strings.HasPrefix(err.Error(), "admission webhook ") || strings.Contains(err.Error(), " is forbidden: ValidatingAdmissionPolicy ")
}
