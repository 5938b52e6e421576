package queue_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/queue"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type result struct {
	workload.Turn
	Findings []finding.Finding
}

func check(t *testing.T, api *fake.API, w *workload.Workload) result {
	state := queue.Read(t.Context(), api, w)
	admitted := queue.Admitted{PodSets: fake.Admitted(state.Turn)}
	found := slices.Concat(queue.CheckQueues(t.Context(), api, w, state, admitted), queue.CheckQuotas(t.Context(), api, w, state, admitted))
	return result{Turn: state.Turn, Findings: found}
}

func configOf(text string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: kueue-manager-config}, data: {controller_manager_config.yaml: %q}}", text)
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

// running is a Workload that holds one GPU of a ClusterQueue.
func running(queue string, priority int) string {
	return kueueObject("Workload", "earlier", fmt.Sprintf(`spec: {priority: %d},
  status: {admission: {clusterQueue: %s, podSetAssignments: [{flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 1}}]}}`, priority, queue))
}

func inactive(reason string) string {
	return "status.conditions: [{type: Active, status: 'False', reason: " + reason + "}]"
}

func TestKueue(t *testing.T) {
	const (
		refused    = "never: fit.queue queue"
		waits      = "not now: fit.busy queue"
		half       = "QUOTA.nominalQuota: 8"
		inCohort   = "spec.cohortName: all"
		oneInUse   = "status.flavorsReservation: [{name: h100, resources: [{name: nvidia.com/gpu, total: 1}]}]"
		unverified = "unknown: preflight.unverified queue"
		preempts   = "spec.preemption.withinClusterQueue: LowerPriority"
		oneCPU     = "spec.containers[0].resources.requests.cpu: 1"
		atCPU      = "fit.queue pod.spec.containers[0].resources.requests[cpu]"
		tainted    = "nodeTaints: [{key: spot, effect: NoSchedule}]"
	)
	for name, c := range map[string]struct {
		// queue edits the ClusterQueue, pod the workload's template, and flavor is the ResourceFlavor's spec.
		queue, pod, given []string
		flavor, name      string
		unreadable        string
		want              []string
	}{
		"all of the quota":            {},
		"one GPU more than it":        {queue: []string{"QUOTA.nominalQuota: 15"}, want: []string{refused}},
		"one GPU is in use":           {queue: []string{oneInUse}, want: []string{waits}},
		"by a run that it preempts":   {queue: []string{oneInUse, preempts}, given: []string{running("gpus", -1)}},
		"by one of the same priority": {queue: []string{oneInUse, preempts}, given: []string{running("gpus", 0)}, want: []string{waits}},
		"by a run that is not known":  {queue: []string{oneInUse, preempts}, unreadable: "Workload", want: []string{unverified}},
		"by a borrower, from which it reclaims": {
			queue: []string{inCohort, "spec.preemption.reclaimWithinCohort: Any"},
			given: []string{clusterQueue(t, "borrower", inCohort, "QUOTA.nominalQuota: 0", oneInUse), running("borrower", 9)},
		},
		"by a borrower, for which it waits":   {queue: []string{inCohort}, given: []string{clusterQueue(t, "borrower", inCohort, "QUOTA.nominalQuota: 0", oneInUse)}, want: []string{waits}},
		"others wait, in strict order":        {queue: []string{"spec.queueingStrategy: StrictFIFO", "status.pendingWorkloads: 1"}, want: []string{waits}},
		"a cohort that is its own parent":     {queue: []string{half, inCohort}, given: []string{kueueObject("Cohort", "all", "spec: {parentName: all}")}, want: []string{refused}},
		"Kueue calls it inactive":             {queue: []string{inactive("Terminating")}, want: []string{waits}},
		"for a flavor that has come since":    {queue: []string{inactive("FlavorNotFound")}},
		"a kind that Kueue leaves alone":      {queue: []string{half}, given: []string{configOf("integrations: {frameworks: [pod]}")}},
		"a configuration that cannot be read": {queue: []string{half}, unreadable: "ConfigMap", want: []string{"unknown: fit.queue queue"}},
		"a running Kueue that suspends no Job here": {
			queue: []string{half, "status.conditions: [{type: Active, status: 'True', observedGeneration: 1}]"}, want: []string{"unknown: fit.queue queue"},
		},
		"CPUs that Kueue may leave out": {pod: []string{oneCPU}, want: []string{"unknown: " + atCPU}},
		"CPUs that it leaves out":       {pod: []string{oneCPU}, given: []string{configOf("resources: {excludeResourcePrefixes: [cpu]}")}},
		"or ignores as undeclared":      {pod: []string{oneCPU}, given: []string{configOf("resources: {quotaCheckStrategy: IgnoreUndeclared}")}},
		"and GPUs over the quota":       {queue: []string{half}, pod: []string{oneCPU}, want: []string{"unknown: " + atCPU, refused}},
		"a queue on hold":               {queue: []string{"spec.stopPolicy: Hold"}, want: []string{waits}},
		"a missing LocalQueue":          {name: "visoin", want: []string{refused}},
		"a missing ClusterQueue":        {queue: []string{"metadata.name: other"}, want: []string{refused}},
		"a missing flavor":              {queue: []string{"spec.resourceGroups[0].flavors[0].name: a100"}, want: []string{refused}},
		"a queue for no namespace":      {queue: []string{"spec.namespaceSelector: ~"}, want: []string{refused}},
		"a queue for another team":      {queue: []string{"spec.namespaceSelector.matchLabels.team: speech"}, want: []string{refused}},
		"a queue for this team":         {queue: []string{"spec.namespaceSelector.matchLabels.team: vision"}},
		"the rest is borrowed":          {queue: []string{half, inCohort}, given: []string{clusterQueue(t, "lender", inCohort)}},
		"past the borrowing limit":      {queue: []string{half, inCohort, "QUOTA.borrowingLimit: 7"}, given: []string{clusterQueue(t, "lender", inCohort)}, want: []string{refused}},
		"past the lending limit":        {queue: []string{half, inCohort}, given: []string{clusterQueue(t, "lender", inCohort, "QUOTA.lendingLimit: 7")}, want: []string{refused}},
		"a lender outside the cohort":   {queue: []string{half, inCohort}, given: []string{clusterQueue(t, "lender")}, want: []string{refused}},
		"lenders that cannot be read":   {queue: []string{half, inCohort}, unreadable: "Cohort", want: []string{unverified}},
		"a flavor that cannot be read":  {unreadable: "ResourceFlavor", want: []string{unverified}},
		"a flavor's taint":              {flavor: tainted, want: []string{refused}},
		"that the pod tolerates":        {flavor: tainted, pod: []string{"spec.tolerations: [{key: spot, operator: Exists}]"}},
		"a flavor for other nodes":      {flavor: "nodeLabels: {gpu: h100}", pod: []string{"spec.nodeSelector.gpu: a100"}, want: []string{refused}},
		"a label that no flavor has":    {flavor: "nodeLabels: {gpu: h100}", pod: []string{"spec.nodeSelector.zone: a"}},
		"CPUs that the queue lacks": {
			pod: []string{oneCPU}, given: []string{configOf("{}")}, want: []string{"never: " + atCPU},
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
	Equal(t, "whether the queue is unknown", true, check(t, api, w).HasUnknownChoices)
}

// queued returns a cluster with the queue "default" and further objects.
func queued(t *testing.T, edits []string, more ...string) *fake.API {
	return fake.NewAPI(t, append(more,
		kueueObject("LocalQueue", "default", "spec: {clusterQueue: gpus}"), clusterQueue(t, "gpus", edits...), kueueObject("ResourceFlavor", "h100", "spec: {}"))...)
}

func TestAMultiKueueManagerHoldsARunToItsOwnQuotaAlone(t *testing.T) {
	dispatches := kueueObject("AdmissionCheck", "workers", "spec: {controllerName: kueue.x-k8s.io/multikueue}")
	const noPods = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 0}}}"
	for quota, want := range map[int][]string{16: nil, 15: {"never: fit.queue queue"}} {
		edits := []string{"spec.admissionChecksStrategy.admissionChecks: [{name: workers}]", fmt.Sprint("QUOTA.nominalQuota: ", quota)}
		got := check(t, queued(t, edits, dispatches, noPods), fake.Workload(t))
		Equal(t, "findings", want, Outcomes(got.Findings))
		Equal(t, "whether it runs elsewhere", true, got.RunsElsewhere)
	}
}

func TestARequestThatOnlySomeReleasesKeepDeniesNothing(t *testing.T) {
	edits := []string{"spec.resourceGroups[1]: {coveredResources: [cpu], flavors: [{name: h100, resources: [{name: cpu, nominalQuota: 32}]}]}"}
	w := fake.Workload(t, "spec.containers[0].resources.requests.cpu: 64")
	Equal(t, "when it is certain", []string{"never: fit.queue queue"}, Outcomes(check(t, queued(t, edits), w).Findings))
	w.PodSets[0].DoubtfulRequests = []corev1.ResourceName{corev1.ResourceCPU}
	Equal(t, "when it is in doubt", []string{"unknown: fit.queue queue"}, Outcomes(check(t, queued(t, edits), w).Findings))
}

func TestTheFlavorsOfTwoGroupsAreTriedInEveryPair(t *testing.T) {
	const group = "spec.resourceGroups[%d]: {coveredResources: [%s], flavors: [{name: %s, resources: [{name: %[2]s, nominalQuota: 16}]}, {name: %[4]s, resources: [{name: %[2]s, nominalQuota: 16}]}]}"
	var flavors []string
	for _, name := range []string{"a", "b", "c", "d"} {
		flavors = append(flavors, kueueObject("ResourceFlavor", name, "spec: {nodeLabels: {"+name+": x}}"))
	}
	api := queued(t, []string{fmt.Sprintf(group, 0, "nvidia.com/gpu", "a", "b"), fmt.Sprintf(group, 1, "cpu", "c", "d"),
		"status.flavorsReservation: [{name: c, resources: [{name: cpu, total: 16}]}]"}, flavors...)
	var pairs []string
	for _, choice := range check(t, api, fake.Workload(t, "spec.containers[0].resources.requests.cpu: 1")).Choices {
		pairs = append(pairs, strings.Join(slices.Sorted(maps.Keys(choice[0].Flavor.NodeLabels)), ""))
	}
	Equal(t, "pairs, with the one that is free now first", []string{"ad", "ac", "bc", "bd"}, pairs)
}

func TestARunThatKueueSuspendsAndNeverResumes(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"
	api, w := queued(t, nil, namespace, configOf("managedJobsNamespaceSelector: {matchLabels: {queued: x}}")), fake.Workload(t)
	w.Queue.Name = "default"
	Equal(t, "where its webhook leaves the namespace alone too", []string(nil), Outcomes(check(t, api, w).Findings))
	api.Mutate = func(job *unstructured.Unstructured) { Edit(t, job.Object, "spec.suspend: true") }
	Equal(t, "where that does not", []string{"unknown: fit.queue queue"}, Outcomes(check(t, api, w).Findings))

	holdsAll := fake.NewAPI(t, configOf("manageJobsWithoutQueueName: true"))
	Equal(t, "where it holds runs with no queue", []string{"never: fit.queue queue"}, Outcomes(check(t, holdsAll, fake.Workload(t)).Findings))
}

func TestAMissingQueueNamesTheNamespaceAndItsQueues(t *testing.T) {
	w := fake.Workload(t)
	w.Queue.Name = "research"
	Contains(t, check(t, queued(t, nil), w).Findings[0].Message(), `the namespace "team" has no LocalQueue "research"`, `use one that it has: "default"`)
}
