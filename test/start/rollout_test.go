package start

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestARolloutIsDeniedOnlyIfItWouldNotEnd(t *testing.T) {
	t.Parallel()
	const newImage = "nvcr.io/nvidia/pytorch:25.08"
	for name, c := range map[string]struct {
		nodes          int
		strategy, want string
	}{
		"the default strategy, on every GPU": {nodes: 2, strategy: "{}", want: "fit.rollout spec.strategy"},
		"with a node to spare":               {nodes: 3, strategy: "{}"},
		"the strategy that is offered":       {nodes: 2, strategy: "{rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}"},
		"the other one":                      {nodes: 2, strategy: "{type: Recreate}"},
	} {
		runParallel(t, name, func(t *testing.T) {
			st := stageWorkload(t, scene{nodes: each(c.nodes)}, "Deployment", 2, "spec.strategy: "+c.strategy)
			run := cluster.PlayWorkload(t, st.manifest, 2)
			Equal(t, "obstacle", "", run.Obstacle)
			st.MustKubectl(nil, "rollout", "status", "deployment/run", "--timeout=1m")
			for _, pod := range run.Pods {
				harness.AwaitWatch(t, "Pod", pod.ResourceVersion)
			}
			planned, _ := st.Plans(st.manifest)
			Equal(t, "the plan of what runs already", engine.Starts, planned.Outlook)

			Edit(t, st.manifest, "spec.template.spec.containers[0].image: "+newImage)
			answer := st.Applies(st.manifest, client.DryRunAll)
			st.scenery.Applies(st.manifest).OK()
			updated := cluster.Await(t, st.Own(st.manifest), 2, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == newImage })
			Equal(t, "it ends: "+updated.Obstacle, c.want == "", updated.Obstacle == "")
			answer.Has(trial{want: c.want}.wanted()...)
		})
	}
}

func TestARollbackIsOnlyWarnedOfWhatThePolicyHasBannedSince(t *testing.T) {
	st := stageWorkload(t, scene{nodes: each(3)}, "Deployment", 1)
	Equal(t, "obstacle", "", cluster.PlayWorkload(t, st.manifest, 1).Obstacle)
	st.MustKubectl(nil, "set", "image", "deployment/run", "pytorch=quay.io/acme/server:2")
	st.MustKubectl(nil, "rollout", "status", "deployment/run", "--timeout=1m")

	cluster.SetPolicy(t, "images: {registries: [quay.io]}")
	Contains(t, st.MustKubectl(nil, "rollout", "undo", "deployment/run"), "Warning:", "[image.registry]", "rolled back")
	st.MustKubectl(nil, "rollout", "status", "deployment/run", "--timeout=1m")
}
