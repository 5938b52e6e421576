package start

import (
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestDiagnoseNamesTheStageAtWhichTheRealStackStops(t *testing.T) {
	t.Parallel()
	const job = "spec.dependencies[0].spec.template.spec.replicatedJobs[0]"
	for want, s := range map[string]scene{
		"JobSetNotCreated 1 preflight.jobset": {edits: []string{"spec.dependencies[0].spec.template.spec.successPolicy: {operator: All, targetReplicatedJobs: [absent]}"}},
		"JobNotCreated 1 preflight.jobset":    {edits: []string{job + ".template.spec.podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}"}},
		"Queued 1 fit.queue":                  {edits: []string{"$job.workloadMetadata.labels[kueue.x-k8s.io/queue-name]: absent"}},
		"PodNotCreated 1 preflight.admission": {edits: []string{"$pod.serviceAccountName: absent"}},
		"PodNotCreated 1 fit.quota":           {given: []string{"{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: '1'}}}"}},
		"FailedScheduling 2 fit.resources":    {edits: []string{"$trainer.resourcesPerNode.limits.cpu: '4000'"}},
	} {
		runParallel(t, want, func(t *testing.T) {
			st := s.build(t)
			Equal(t, "it is stopped", true, cluster.Play(t, st.manifest).Obstacle != "")
			name := st.MustKubectl(nil, "get", "trainjobs", "--output=jsonpath={.items[0].metadata.name}")
			var said string
			var code int
			defer func() { t.Log(said) }()
			harness.Eventually(t, "it says "+want, func() bool {
				said, _, code = st.Gantry("", "diagnose", "trainjob", name)
				return strings.Contains(strings.Join(strings.Fields(said), " "), want)
			})
			Equal(t, "the exit code", 1, code)
		})
	}
}
