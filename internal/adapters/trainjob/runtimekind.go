package trainjob

import (
	"context"
	"errors"
	"slices"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// RuntimeAdapter is that of both kinds of runtime. A TrainJob can mend much in one, so few faults are certain.
type RuntimeAdapter struct{}

// Expand returns the runtime's images, and those of its faults that no TrainJob can mend.
func (RuntimeAdapter) Expand(_ context.Context, _ cluster.View, req workload.Request) (workload.Expansion, error) {
	uses := image.Find(req.Object["spec"], specPath, "")
	return workload.Expansion{Findings: checkRuntimeAlone(req.Object), Images: uses, Pulls: image.PullsOn(image.Nodes{}, uses)}, nil
}

// Skips reports a request that is judged as a part of a Workflow.
func (RuntimeAdapter) Skips(req workload.Request) bool { return isJudgedWithWorkflow(req) }

// Views returns the runtime as it is written.
func (RuntimeAdapter) Views(_ context.Context, _ cluster.View, req workload.Request) engine.Views {
	return engine.OneView(custom.View{Object: req.Object, Images: image.Names(image.Find(req.Object["spec"], specPath, ""))}, nil)
}

func checkRuntimeAlone(runtime map[string]any) []finding.Finding {
	r := newRun(Written{}, NamedRuntime{Object: runtime, isManifest: true})
	if errors.As(r.Unreadable, new(limitError)) {
		return []finding.Finding{finding.New(finding.RequestLimit, specPath, "no run on it could be checked, because %v", r.Unreadable)}
	}
	if r.Unreadable != nil {
		return nil // the CRD speaks of a field's type
	}
	found := slices.Concat(r.checkRuntime(), r.ofJobSet.Children[0].Faults)
	for _, pods := range r.ofJobSet.PodSets {
		found = slices.Concat(found, batch.CheckRestartPolicy(pods), checkOtherContainers(pods))
	}
	return found[:min(len(found), finding.MaxPerRule)]
}

// checkOtherContainers leaves out the trainer's container, whose image and resources a TrainJob may set.
func checkOtherContainers(pods *workload.PodSet) (found []finding.Finding) {
	for containerField, container := range workload.Containers(pods.Spec) {
		if container.Name == node {
			continue
		}
		if container.Image == "" {
			found = append(found, pods.Refusal(containerField+".image", `is missing, and a TrainJob can set only that of the container "node"; add it`))
		}
		if list, problem := workload.RequestMismatch(container.Resources); list == "requests" {
			found = append(found, pods.Refusal(containerField+".resources.requests", problem+"; set both to the same"))
		}
	}
	return found
}
