package start

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/stack"
)

// stageWorkload has some plain nodes, and a workload that keeps to them.
func stageWorkload(t *testing.T, s scene, kind string, workers int, edits ...string) *stage {
	st, shape := s.surroundings(t), ShapeOf(kind)
	own := []string{"metadata.namespace: OWN", "$workers.spec.nodeSelector[example.com/pool]: OWN"}
	if shape.Head != "" {
		own = append(own, shape.Head+".spec.nodeSelector[example.com/pool]: OWN")
	}
	own = append(own, edits...)
	for i := range own {
		own[i] = st.names.Replace(own[i])
	}
	st.manifest = shape.Workload(t, workers, own...)
	return st
}

func TestThePredictedPodsOfEachKindAreTheRealOnes(t *testing.T) {
	t.Parallel()
	dressed := []string{
		"$workers.spec.hostNetwork: true", "$workers.spec.priorityClassName: OWN", "$workers.spec.containers[0].resources.limits.memory: 1Gi",
		"$workers.spec.containers[0].securityContext.runAsUser: 1000", "$workers.metadata.annotations.team: research",
		`$workers.spec.initContainers: [{name: helper, image: "ghcr.io/acme/helper:1.0"}]`,
	}
	const claims = "[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: OWN, resources: {requests: {storage: 1Gi}}}}]"
	const leader = `{spec: {nodeSelector: {example.com/pool: OWN}, containers: [{name: leader, image: "ghcr.io/acme/leader:1.0"}]}}`
	further := map[string][]string{
		"Job":             {"spec.completionMode: Indexed", "spec.completions: 1"},
		"StatefulSet":     {"spec.volumeClaimTemplates: " + claims, "spec.ordinals.start: 3"},
		"LeaderWorkerSet": {"spec.leaderWorkerTemplate.leaderTemplate: " + leader, "$count: 2", "spec.leaderWorkerTemplate.volumeClaimTemplates: " + claims},
		"MPIJob":          {"spec.runLauncherAsWorker: true", "spec.sshAuthMountPath: /home/mpi/.ssh"},
		"RayCluster":      {"spec.enableInTreeAutoscaling: true", "spec.autoscalerOptions.version: v2"},
		"RayJob":          {"spec.submissionMode: SidecarMode"},
	}
	for _, shape := range Shapes {
		for name, edits := range map[string][]string{"plain": nil, "dressed": with(dressed, further[shape.Kind]...)} {
			runParallel(t, shape.Kind+" "+name, func(t *testing.T) {
				st := stageWorkload(t, scene{nodes: each(3), given: []string{urgent, classOf(stack.Provisioner, "")}}, shape.Kind, 1, edits...)
				st.expect()
				predicted := st.predictedPods()
				run := cluster.PlayWorkload(t, st.manifest, len(predicted))
				Equal(t, "obstacle", "", run.Obstacle)
				Equal(t, "the pods", whatIsPredicted(t, run.Pods), whatIsPredicted(t, predicted))
			})
		}
	}
}

// madeUp matches what a controller makes up: hashes, times and the random ends of names.
var madeUp = regexp.MustCompile(`(run-0-|run-|hash: |group-key: )["']?([0-9a-f]{40}|[0-9a-z]{8,10}|[0-9b-df-hj-np-tv-xz]{5})\b["']?`)

// bookkeeping matches the keys in which KubeRay and Kueue note things for themselves.
var bookkeeping = regexp.MustCompile(`^ray.io/(ft-enabled|kuberay-version|upgrade-strategy-recreate-hash|serve)$|^kueue.x-k8s.io/pod-index-offset$`)

// whatIsPredicted leaves out the variables, commands and probes that operators write, and the order of the volumes.
func whatIsPredicted(t *testing.T, pods []corev1.Pod) (all []any) {
	var texts []string
	for _, pod := range pods {
		kept := corev1.Pod{Spec: pod.Spec, ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}}
		for _, entries := range []map[string]string{kept.Labels, kept.Annotations} {
			maps.DeleteFunc(entries, func(key, _ string) bool { return bookkeeping.MatchString(key) })
		}
		for _, owner := range pod.OwnerReferences {
			kept.OwnerReferences = append(kept.OwnerReferences, metav1.OwnerReference{Kind: owner.Kind, Name: owner.Name})
		}
		kept.Spec.NodeName = ""
		for _, containers := range [][]corev1.Container{kept.Spec.Containers, kept.Spec.InitContainers} {
			for i := range containers {
				c := &containers[i]
				c.Env, c.Command, c.Args, c.LivenessProbe, c.ReadinessProbe = nil, nil, nil, nil, nil
			}
		}
		slices.SortFunc(kept.Spec.Volumes, func(a, b corev1.Volume) int { return strings.Compare(a.Name, b.Name) })
		texts = append(texts, madeUp.ReplaceAllString(byChance.ReplaceAllString(YAML(t, kept), "chance"), "${1}some"))
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for _, text := range texts {
		all = append(all, Value(t, text))
	}
	return all
}
