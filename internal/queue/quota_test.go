package queue_test

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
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
