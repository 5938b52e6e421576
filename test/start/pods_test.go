package start

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestThePredictedPodsAreTheRealOnes(t *testing.T) {
	t.Parallel()
	given := []string{
		urgent, limitRange("{type: Container, default: {memory: 1Gi}, defaultRequest: {cpu: 100m}}"),
		runtimeClass("overhead: {podFixed: {cpu: 250m}}, scheduling: {tolerations: " + toleration + "}"),
		deviceClass, nics(0, 1), nics(1, 1),
	}
	dressed := with(claimsNICs(""),
		"$pod.priorityClassName: OWN", "$pod.runtimeClassName: OWN", "$pod.hostNetwork: true",
		"$pod.volumes: [{name: data, emptyDir: {medium: Memory}}]", usesData,
		container+".ports: [{name: metrics, containerPort: 9400}]",
		container+".env: [{name: A, value: runtime}, {name: B, value: runtime}]", "$trainer.env: [{name: B, value: trainer}]",
		`$pod.initContainers: [{name: helper, image: "ghcr.io/acme/helper:1.0", restartPolicy: Always}]`,
		"$jobs[0].template.spec.template.metadata: {labels: {team: research}, annotations: {example.com/cost-center: '7'}}",
	)
	for name, s := range map[string]scene{
		"torch":                       {},
		"torch, Unpinned":             {edits: []string{unpinned}},
		"torch with an initializer":   {downloads: true},
		"torch with everything":       {given: given, edits: dressed},
		"MPI":                         {edits: mpi(8)},
		"MPI, Unpinned":               {edits: with(mpi(8), unpinned)},
		"MPI with a launcher as node": {edits: with(mpi(8), gpus(8), "spec.dependencies[0].spec.mlPolicy.mpi.runLauncherAsNode: true")},
		"MPI with everything":         {given: given, edits: with(mpi(8), dressed...)},
	} {
		runParallel(t, name, func(t *testing.T) {
			st := s.build(t)
			predicted := st.predictedPods()
			outcome := cluster.Play(t, st.manifest)
			Equal(t, "obstacle", "", outcome.Obstacle)
			comparePods(t, outcome.Pods, predicted)
		})
	}
}

// predicted returns what `gantry render --objects` prints.
func (st *stage) predicted() (objects []map[string]any) {
	stdout, _, _ := st.Gantry(st.manifest, "render", "--dry-run", "--objects", "-o", "json", "-")
	for decoder := json.NewDecoder(strings.NewReader(stdout)); decoder.More(); {
		var object json.RawMessage
		NoError(st.t, decoder.Decode(&object))
		objects = append(objects, Object(st.t, string(object)))
	}
	return objects
}

func (st *stage) predictedPods() (pods []corev1.Pod) {
	for _, object := range st.predicted() {
		if object["kind"] == "Pod" {
			pods = append(pods, corev1.Pod{})
			NoError(st.t, runtime.DefaultUnstructuredConverter.FromUnstructured(object, &pods[len(pods)-1]))
		}
	}
	return pods
}

// comparePods holds the first pod of each replicated job against its prediction: the whole spec, the labels, the annotations and the owner.
func comparePods(t *testing.T, bound, predicted []corev1.Pod) {
	t.Helper()
	first := slices.DeleteFunc(slices.Clone(bound), func(pod corev1.Pod) bool { return !strings.HasSuffix(pod.GenerateName, "-0-0-") })
	Equal(t, "the first pods", withoutChance(t, first), withoutChance(t, predicted))
}

// byChance matches UIDs, and the random name of the volume with the account's token.
var byChance = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|kube-api-access-\w{5}`)

func withoutChance(t *testing.T, pods []corev1.Pod) map[string]any {
	byName := map[string]any{}
	for _, pod := range pods {
		kept := corev1.Pod{Spec: pod.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Labels: pod.Labels, Annotations: pod.Annotations,
			OwnerReferences: []metav1.OwnerReference{{Kind: pod.OwnerReferences[0].Kind, Name: pod.OwnerReferences[0].Name}},
		}}
		kept.Spec.NodeName = ""
		byName[pod.GenerateName] = Value(t, byChance.ReplaceAllString(YAML(t, kept), "chance"))
	}
	return byName
}
