package run

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// CheckRuntimeAlone reports the faults of a runtime that no TrainJob can mend.
func CheckRuntimeAlone(runtime map[string]any) []finding.Finding {
	r := &Run{Runtime: Runtime{Object: runtime, isManifest: true}, runtimeObject: runtime}
	r.Pods, r.Unreadable = r.buildPods()
	if errors.As(r.Unreadable, new(LimitError)) {
		return []finding.Finding{finding.New(finding.RequestLimit, field.NewPath("spec"), "no run on it could be checked, because %v", r.Unreadable)}
	}
	if r.Unreadable != nil {
		return nil // the CRD speaks of a field's type
	}
	found := slices.Concat(r.CheckRuntime(), r.checkJobs())
	for _, pod := range r.Pods {
		found = append(found, pod.checkAlone()...)
	}
	return found[:min(len(found), finding.MaxPerRule)]
}

// checkAlone leaves out the trainer's container, whose image and resources a TrainJob may set.
func (p *Pod) checkAlone() (found []finding.Finding) {
	refuse := func(podField, problem string) {
		path, _ := p.Locate(podField)
		found = append(found, finding.New(finding.PreflightPod, path, "Kubernetes would refuse the pods of job %s: %s", finding.Quote(p.Job), problem))
	}
	if p.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		refuse("spec.restartPolicy", RestartsAlways)
	}
	check := func(list string, containers []corev1.Container) {
		for i, container := range containers {
			at := fmt.Sprintf("spec.%s[%d]", list, i)
			if container.Name == node {
				continue
			}
			if container.Image == "" {
				refuse(at+".image", "is missing, and a TrainJob can set only that of the container \"node\"; add it")
			}
			if amounts, problem := Mismatch(container.Resources); amounts == "requests" {
				refuse(at+".resources.requests", problem+"; set both to the same")
			}
		}
	}
	check("initContainers", p.Spec.InitContainers)
	check("containers", p.Spec.Containers)
	return found
}

// RestartsAlways is why Kubernetes refuses the restart policy Always.
const RestartsAlways = `the pod of a Job cannot restart "Always"; use "OnFailure" or "Never"`
