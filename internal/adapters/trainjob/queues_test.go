package trainjob_test

import (
	"context"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/queue"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func expanded(t *testing.T, api cluster.API, labels map[string]string, runtimeEdits ...string) (*workload.Workload, []finding.Finding) {
	return trainjob.Expand(t.Context(), api, trainjob.Written{
		Name: "demo", Labels: labels, Spec: TrainJob(t)["spec"].(map[string]any), Path: field.NewPath("job"), LabelsPath: field.NewPath("labels"),
		Dependencies: []workload.Object{{Sent: &unstructured.Unstructured{Object: Runtime(t, runtimeEdits...)}, Locate: workload.At(field.NewPath("runtime"))}},
	})
}

func TestKAIGoesByTheJobSetsLabelFirst(t *testing.T) {
	w, _ := expanded(t, fake.NewAPI(t), map[string]string{"kai.scheduler/queue": "stale"}, "spec.template.metadata.labels[kai.scheduler/queue]: vision")
	Equal(t, "the queue", "vision", w.KAIQueue.Name)
}

func TestAGangThatWaitsForAPartOfItself(t *testing.T) {
	_, found := expanded(t, fake.NewAPI(t), nil, "spec.podGroupPolicy.volcano: {}",
		"spec.template.spec.replicatedJobs[1]: {name: report, dependsOn: [{name: node, status: Ready}], template: {spec: {template: {spec: {containers: [{name: a}]}}}}}")
	Equal(t, "findings", []string{"unknown: fit.scheduler runtime.spec.podGroupPolicy"}, Outcomes(found))
}

// olderTrainer is a cluster whose TrainJobs have no runtimePatches.
type olderTrainer struct{ *fake.API }

func (olderTrainer) DryRun(context.Context, *unstructured.Unstructured) ([]string, error) {
	return []string{`unknown field "spec.runtimePatches"`}, nil
}

func TestAKueueThatIsTooNewForTrainer(t *testing.T) {
	for _, c := range []struct {
		kueue   string
		isOlder bool
		want    []string
	}{
		{kueue: "v0.16.4", isOlder: true},
		{kueue: "v0.17.0"},
		{kueue: "v0.17.0", isOlder: true, want: []string{"never: fit.queue labels[kueue.x-k8s.io/queue-name]"}},
	} {
		held := fake.NewAPI(t,
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: kueue-controller-manager}, spec: {template: {spec: {containers: [{image: 'registry.k8s.io/kueue/kueue:"+c.kueue+"'}]}}}}",
			"{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: main}, spec: {clusterQueue: all}}",
			"{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: all}, spec: {namespaceSelector: {}}}")
		var api cluster.API = held
		if c.isOlder {
			api = olderTrainer{API: held}
		}
		w, _ := expanded(t, api, map[string]string{queue.LabelKueueQueue: "main"})
		Equal(t, fmt.Sprint(c.kueue, " ", c.isOlder), c.want, Outcomes(queue.CheckQueues(t.Context(), api, w, queue.Read(t.Context(), api, w), queue.Admitted{})))
	}
}
