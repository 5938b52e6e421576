package operations

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const runtimePod = "spec.template.spec.replicatedJobs[0].template.spec.template.spec"

// runtimeWithVariables has about 32 bytes for each.
func runtimeWithVariables(t T, count int) map[string]any {
	variables := make([]any, count)
	for i := range variables {
		variables[i] = map[string]any{"name": fmt.Sprintf("V%06d", i), "value": "abc"}
	}
	runtime := Runtime(t)
	Set(runtime, runtimePod+".containers[0].env", variables)
	return runtime
}

func TestACrowdOfSmallRequestsThatNameLargeObjects(t *testing.T) {
	megabyte := strings.Repeat("a", 1_000_000)
	withConfigMaps := []map[string]any{Runtime(t)}
	for i := range 8 {
		Edit(t, withConfigMaps[0], fmt.Sprintf("%s.containers[0].envFrom[%d].configMapRef.name: c%[2]d", runtimePod, i))
		withConfigMaps = append(withConfigMaps, Object(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {a: %s}}", i, megabyte)))
	}
	e := ownCluster(t, "trainer")
	for name, stored := range map[string][]map[string]any{
		"a runtime of 96 KB":          {runtimeWithVariables(t, 3000)},
		"a dense runtime of 500 KB":   {runtimeWithVariables(t, 15_000)},
		"a runtime with 1 MB of text": {Runtime(t, runtimePod+".containers[0].args: ["+megabyte+"]")},
		"eight ConfigMaps of 1 MB":    withConfigMaps,
	} {
		t.Run(name, func(t *testing.T) {
			u := e.User(t)
			for _, object := range stored {
				u.Creates(object).OK()
			}
			launchWithinBudgetOn(t, e)
			var crowd errgroup.Group
			var admitted atomic.Int64
			for i := range 100 {
				job := TrainJob(t, fmt.Sprint("metadata.name: job-", i))
				crowd.Go(func() error {
					answer := u.Tries(job)
					if answer.Err == nil {
						admitted.Add(1)
					} else if !strings.Contains(answer.Err.Error(), "try again [request.limit]") {
						return answer.Err
					}
					return nil
				})
			}
			NoError(t, crowd.Wait())
			t.Logf("%d of 100 were admitted, and the others told to try again", admitted.Load())
			// The crowd has given its memory back. The API server may still be busy with its calls.
			for _, f := range u.Tries(TrainJob(t)).OK().Findings() {
				Equal(t, f.String(), finding.PreflightUnverified, f.Rule)
			}
		})
	}
}
