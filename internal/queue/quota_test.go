package queue_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/queue"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestResourceQuotas(t *testing.T) {
	const urgentOnly = "spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}]}}"
	for name, c := range map[string]struct {
		quota    string
		pod      []string
		isStored bool
		want     []string
	}{
		"just enough":                   {quota: "spec: {hard: {requests.nvidia.com/gpu: 16}}"},
		"one short":                     {quota: "spec: {hard: {requests.nvidia.com/gpu: 15}}", want: []string{"never: fit.quota size"}},
		"too little for one pod":        {quota: "spec: {hard: {requests.nvidia.com/gpu: 7}}", want: []string{"never: fit.quota pod.spec.containers[0].resources.limits[nvidia.com/gpu]"}},
		"one short now":                 {quota: "spec: {hard: {pods: 2}}, status: {used: {pods: 1}}", want: []string{"not now: fit.busy size"}},
		"what is in use may be its own": {quota: "spec: {hard: {pods: 2}}, status: {used: {pods: 2}}", isStored: true},
		"of another scope":              {quota: "spec: {hard: {pods: 0}, scopes: [NotBestEffort]}"},
		"of another class":              {quota: urgentOnly},
		"of its class":                  {quota: urgentOnly, pod: []string{"spec.priorityClassName: urgent"}, want: []string{"never: fit.quota size"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := fake.Workload(t, c.pod...)
			w.IsStored = c.isStored
			api := fake.NewAPI(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, "+c.quota+"}")
			Equal(t, "findings", c.want, Outcomes(check(t, api, w).Findings))
		})
	}
}

func TestAPodSetThatEndsFirstIsCountedByItself(t *testing.T) {
	api := fake.NewAPI(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 2}}}")
	for endsFirst, want := range map[bool][]string{true: nil, false: {"never: fit.quota size"}} {
		w := fake.Workload(t)
		download := *w.PodSets[0]
		download.Name, download.RunsToCompletionFirst = "download", endsFirst
		w.PodSets = append(w.PodSets, &download)
		Equal(t, "findings", want, Outcomes(check(t, api, w).Findings))
	}
}

func TestQuotasOnObjects(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 2Gi}}}}"
	const ofClass = "fast.storageclass.storage.k8s.io/"
	for name, c := range map[string]struct {
		quota  string
		exists bool
		want   []string
	}{
		"enough storage":          {quota: "spec: {hard: {requests.storage: 2Gi}}"},
		"too little of its class": {quota: "spec: {hard: {" + ofClass + "requests.storage: 1Gi}}", want: []string{"never: fit.quota claim"}},
		"no claim left now":       {quota: "spec: {hard: {persistentvolumeclaims: 1}}, status: {used: {persistentvolumeclaims: 1}}", want: []string{"not now: fit.busy claim"}},
		"but the one is its own":  {quota: "spec: {hard: {persistentvolumeclaims: 1}}, status: {used: {persistentvolumeclaims: 1}}", exists: true},
		"no Job at all":           {quota: "spec: {hard: {count/jobs.batch: 0}}", want: []string{"never: fit.quota job"}},
		"none of some other kind": {quota: "spec: {hard: {count/deployments.apps: 0}}"},
	} {
		api, w := fake.NewAPI(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, "+c.quota+"}"), fake.Workload(t)
		w.Dependencies = []workload.Object{{Name: "data", Sent: &unstructured.Unstructured{Object: Object(t, claim)}, Locate: workload.At(field.NewPath("claim"))}}
		admitted := queue.Admitted{Existing: sets.New[string]()}
		if c.exists {
			admitted.Existing.Insert("data")
		}
		Equal(t, name, c.want, Outcomes(queue.CheckQuotas(t.Context(), api, w, queue.Read(t.Context(), api, w), admitted)))
	}
}
