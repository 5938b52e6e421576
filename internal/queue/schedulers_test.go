package queue_test

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
)

func TestKAI(t *testing.T) {
	const (
		labelled = "metadata.labels[kai.scheduler/queue]: vision"
		refused  = "never: fit.queue pod.metadata.labels[kai.scheduler/queue]"
		oneCPU   = "spec.containers[0].resources.requests.cpu: 1"
		urgent   = "spec.priority: 100"
	)
	for name, c := range map[string]struct {
		resources string
		pod       []string
		want      []string
	}{
		"no limit":                       {resources: "gpu: {limit: -1}", pod: []string{labelled}},
		"a limit of 0":                   {resources: "gpu: {limit: 0}", pod: []string{labelled}, want: []string{refused}},
		"a limit that is not set":        {resources: "gpu: {quota: 16}", pod: []string{labelled}, want: []string{refused}},
		"enough CPUs":                    {resources: "gpu: {limit: 16}, cpu: {limit: 2000}", pod: []string{labelled, oneCPU}},
		"too few CPUs":                   {resources: "gpu: {limit: 16}, cpu: {limit: 1999}", pod: []string{labelled, oneCPU}, want: []string{refused}},
		"over the quota":                 {resources: "gpu: {quota: 8, limit: 16}", pod: []string{labelled}},
		"and not to be preempted":        {resources: "gpu: {quota: 8, limit: 16}", pod: []string{labelled, urgent}, want: []string{refused}},
		"shares above the limit":         {resources: "gpu: {limit: 1}", pod: []string{labelled, "spec.containers[0].resources: ~", "metadata.annotations.gpu-fraction: '0.6'"}, want: []string{refused}},
		"no label, and no default queue": {resources: "gpu: {limit: -1}", want: []string{"never: fit.queue labels[kai.scheduler/queue]"}},
	} {
		api := fake.NewAPI(t, "{apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: vision}, spec: {resources: {"+c.resources+"}}}")
		Equal(t, name, c.want, Outcomes(check(t, api, fake.Workload(t, append(c.pod, "spec.schedulerName: kai-scheduler")...)).Findings))
	}
}

func TestVolcano(t *testing.T) {
	refused := []string{"never: fit.queue pod.metadata.annotations[scheduling.volcano.sh/queue-name]"}
	for edit, want := range map[string][]string{
		"spec.capability[nvidia.com/gpu]: 16": nil,
		"spec.capability[nvidia.com/gpu]: 15": refused,
		"spec.parent: small":                  refused,
		"status.state: Closed":                refused,
		"metadata.name: other":                refused,
	} {
		const queue = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision}}"
		api := fake.NewAPI(t, YAML(t, Object(t, queue, edit)), YAML(t, Object(t, queue, "metadata.name: small", "spec.capability[nvidia.com/gpu]: 8")))
		w := fake.Workload(t, "spec.schedulerName: volcano", "metadata.annotations[scheduling.volcano.sh/queue-name]: vision")
		Equal(t, edit, want, Outcomes(check(t, api, w).Findings))
	}
}
