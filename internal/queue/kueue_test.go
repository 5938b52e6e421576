package queue_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/queue"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
)

func check(t *testing.T, api *fake.API, w *workload.Workload) queue.Result {
	return queue.Check(t.Context(), api, w, queue.Read(t.Context(), api, w), fake.Admitted(w))
}

func kueueObject(kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: kueue.x-k8s.io/v1beta2, kind: %s, metadata: {name: %s}, %s}", kind, name, fields)
}

// clusterQueue has 16 GPUs of the flavor h100. In an edit, QUOTA stands for the path of those.
func clusterQueue(t *testing.T, name string, edits ...string) string {
	object := Object(t, kueueObject("ClusterQueue", name, `spec: {namespaceSelector: {},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]}`))
	for _, edit := range edits {
		Edit(t, object, strings.Replace(edit, "QUOTA", "spec.resourceGroups[0].flavors[0].resources[0]", 1))
	}
	return YAML(t, object)
}

func TestKueue(t *testing.T) {
	const (
		refused  = "never: fit.queue queue"
		waits    = "not now: fit.busy queue"
		half     = "QUOTA.nominalQuota: 8"
		inCohort = "spec.cohortName: all"
		oneInUse = "status.flavorsReservation: [{name: h100, resources: [{name: nvidia.com/gpu, total: 1}]}]"
		tainted  = "nodeTaints: [{key: spot, effect: NoSchedule}]"
	)
	for name, c := range map[string]struct {
		// queue edits the ClusterQueue, pod the workload's template, and flavor is the ResourceFlavor's spec.
		queue, pod, given []string
		flavor, name      string
		unreadable        string
		want              []string
	}{
		"all of the quota":             {},
		"one GPU more than it":         {queue: []string{"QUOTA.nominalQuota: 15"}, want: []string{refused}},
		"one GPU is in use":            {queue: []string{oneInUse}, want: []string{waits}},
		"but could be preempted":       {queue: []string{oneInUse, "spec.preemption.withinClusterQueue: LowerPriority"}},
		"a queue on hold":              {queue: []string{"spec.stopPolicy: Hold"}, want: []string{waits}},
		"a missing LocalQueue":         {name: "visoin", want: []string{refused}},
		"a missing ClusterQueue":       {queue: []string{"metadata.name: other"}, want: []string{refused}},
		"a missing flavor":             {queue: []string{"spec.resourceGroups[0].flavors[0].name: a100"}, want: []string{refused}},
		"a queue for no namespace":     {queue: []string{"spec.namespaceSelector: ~"}, want: []string{refused}},
		"a queue for another team":     {queue: []string{"spec.namespaceSelector.matchLabels.team: speech"}, want: []string{refused}},
		"a queue for this team":        {queue: []string{"spec.namespaceSelector.matchLabels.team: vision"}},
		"the rest is borrowed":         {queue: []string{half, inCohort}, given: []string{clusterQueue(t, "lender", inCohort)}},
		"past the borrowing limit":     {queue: []string{half, inCohort, "QUOTA.borrowingLimit: 7"}, given: []string{clusterQueue(t, "lender", inCohort)}, want: []string{refused}},
		"past the lending limit":       {queue: []string{half, inCohort}, given: []string{clusterQueue(t, "lender", inCohort, "QUOTA.lendingLimit: 7")}, want: []string{refused}},
		"a lender outside the cohort":  {queue: []string{half, inCohort}, given: []string{clusterQueue(t, "lender")}, want: []string{refused}},
		"lenders that cannot be read":  {queue: []string{half, inCohort}, unreadable: "Cohort"},
		"a flavor that cannot be read": {queue: []string{half}, unreadable: "ResourceFlavor", want: []string{"unknown: preflight.unverified queue"}},
		"a flavor's taint":             {flavor: tainted, want: []string{refused}},
		"that the pod tolerates":       {flavor: tainted, pod: []string{"spec.tolerations: [{key: spot, operator: Exists}]"}},
		"a flavor for other nodes":     {flavor: "nodeLabels: {gpu: h100}", pod: []string{"spec.nodeSelector.gpu: a100"}, want: []string{refused}},
		"a label that no flavor has":   {flavor: "nodeLabels: {gpu: h100}", pod: []string{"spec.nodeSelector.zone: a"}},
		"CPUs that the queue lacks": {
			pod: []string{"spec.containers[0].resources.requests.cpu: 1"}, want: []string{"never: fit.queue pod.spec.containers[0].resources.requests[cpu]"},
		},
		"a resource that Kueue may leave out of account": {
			pod: []string{"spec.containers[0].resources.limits[rdma/ib]: 1"}, want: []string{"unknown: fit.queue pod.spec.containers[0].resources.limits[rdma/ib]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			api := fake.NewAPI(t, append(c.given,
				"{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {team: vision}}}",
				kueueObject("LocalQueue", "vision", "spec: {clusterQueue: gpus}"), clusterQueue(t, "gpus", c.queue...),
				kueueObject("ResourceFlavor", "h100", "spec: {"+c.flavor+"}"))...)
			api.ReadErrors = map[string]error{c.unreadable: context.DeadlineExceeded}
			w := fake.Workload(t, c.pod...)
			w.Queue.Name = cmp.Or(c.name, "vision")
			Equal(t, "findings", c.want, Outcomes(check(t, api, w).Findings))
		})
	}
}

func TestEachFlavorThatCouldAdmitAWorkloadIsAChoice(t *testing.T) {
	const flavor = "spec.resourceGroups[0].flavors[%d]: {name: %s, resources: [{name: nvidia.com/gpu, nominalQuota: %d}]}"
	api := fake.NewAPI(t,
		kueueObject("LocalQueue", "default", "spec: {clusterQueue: gpus}"),
		clusterQueue(t, "gpus", fmt.Sprintf(flavor, 1, "small", 8), fmt.Sprintf(flavor, 2, "spot", 16)),
		kueueObject("ResourceFlavor", "h100", "spec: {nodeLabels: {gpu: h100}}"),
		kueueObject("ResourceFlavor", "small", "spec: {}"),
		kueueObject("ResourceFlavor", "spot", "spec: {tolerations: [{key: spot}]}"))
	var flavors []workload.Flavor
	for _, choice := range check(t, api, fake.Workload(t)).Choices {
		flavors = append(flavors, choice[0].Flavor)
	}
	Equal(t, "flavors", []workload.Flavor{
		{Name: "h100", NodeLabels: map[string]string{"gpu": "h100"}}, {Name: "spot", Tolerations: []corev1.Toleration{{Key: "spot"}}},
	}, flavors)
}

func TestAQueueThatCannotBeReadMayAddAnyToleration(t *testing.T) {
	api, w := fake.NewAPI(t), fake.Workload(t)
	api.ReadErrors = map[string]error{"LocalQueue": context.DeadlineExceeded}
	w.Queue.Name = "vision"
	Equal(t, "whether the queue is unknown", true, check(t, api, w).Choices[0][0].IsQueueUnknown)
}
