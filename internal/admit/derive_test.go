package admit_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/fake"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// withoutDryRuns is a cluster that is read, but that admits nothing.
func withoutDryRuns(t *testing.T, objects ...string) *fake.API {
	api := fake.NewAPI(t, objects...)
	api.CreateErrors = map[string]error{"Job": answer.ErrNotChecked, "Pod": answer.ErrNotChecked}
	return api
}

func limitRange(item string) string {
	return "{apiVersion: v1, kind: LimitRange, metadata: {name: bounds}, spec: {limits: [" + item + "]}}"
}

func TestWhatAdmissionWouldRefuse(t *testing.T) {
	const (
		resources = "spec.containers[0].resources"
		byBounds  = "never: preflight.admission pod." + resources
		baseline  = "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: baseline}}}"
	)
	for name, c := range map[string]struct {
		given []string
		edit  string
		want  []string
	}{
		"a limit at the maximum":      {given: []string{limitRange("{type: Container, max: {cpu: 4}}")}, edit: resources + ".limits.cpu: 4"},
		"a limit above the maximum":   {given: []string{limitRange("{type: Container, max: {cpu: 4}}")}, edit: resources + ".limits.cpu: 5", want: []string{byBounds}},
		"a request under the minimum": {given: []string{limitRange("{type: Container, min: {cpu: 2}}")}, edit: resources + ".requests.cpu: 1", want: []string{byBounds}},
		"a pod above the maximum":     {given: []string{limitRange("{type: Pod, max: {cpu: 4}}")}, edit: resources + ".limits.cpu: 5", want: []string{byBounds}},
		"a request above the default limit": {
			given: []string{limitRange("{type: Container, default: {cpu: 1}}")}, edit: resources + ".requests.cpu: 2",
			want: []string{"never: preflight.pod pod." + resources + ".requests"},
		},
		"a PriorityClass that is missing":   {edit: "spec.priorityClassName: urgent", want: []string{"never: preflight.admission pod.spec.priorityClassName"}},
		"a RuntimeClass that is missing":    {edit: "spec.runtimeClassName: nvidia", want: []string{"never: preflight.admission pod.spec.runtimeClassName"}},
		"the host's network":                {edit: "spec.hostNetwork: true"},
		"the host's network under baseline": {given: []string{baseline}, edit: "spec.hostNetwork: true", want: []string{"never: preflight.admission pod.spec"}},
	} {
		t.Run(name, func(t *testing.T) {
			found := check(t, withoutDryRuns(t, c.given...), fake.Workload(t, c.edit)).Findings
			faults := slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Gap.IsSkipped() })
			Equal(t, "faults", c.want, Outcomes(faults))
		})
	}
}

func TestWhatAdmissionWouldAdd(t *testing.T) {
	api := withoutDryRuns(t,
		limitRange("{type: Container, defaultRequest: {memory: 1Gi}}"),
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 10}",
		`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia},
  overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {pool: gpu}, tolerations: [{key: gpu, operator: Exists}]}}`)
	w := fake.Workload(t, "spec.priorityClassName: urgent", "spec.runtimeClassName: nvidia", "spec.containers[0].resources.requests: ~")
	admitted := check(t, api, w).PodSets[0]

	var want corev1.PodSpec
	NoError(t, untyped.Convert(Object(t, `{restartPolicy: Never, priorityClassName: urgent, priority: 10, runtimeClassName: nvidia,
  overhead: {cpu: 1}, nodeSelector: {pool: gpu}, tolerations: [{key: gpu, operator: Exists}],
  containers: [{name: main, image: trainer, resources: {requests: {nvidia.com/gpu: 8, memory: 1Gi}, limits: {nvidia.com/gpu: 8}}}]}`), &want))
	Equal(t, "the pod", want, admitted.Pod.Spec)
	Equal(t, "the source", workload.Derived, admitted.Source)
}

func TestAPodIsOnlyPartlyKnownWithoutItsRuntimeClass(t *testing.T) {
	api := withoutDryRuns(t)
	api.ReadErrors = map[string]error{"RuntimeClass": answer.ErrNotChecked}
	result := check(t, api, fake.Workload(t, "spec.runtimeClassName: nvidia"))
	Equal(t, "the source", workload.Partial, result.PodSets[0].Source)
	Contains(t, strings.Join(Outcomes(result.Findings), "\n"), "not checked: RuntimeClass/nvidia")
}
