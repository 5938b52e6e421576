package start

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// TestWhatCheckRefusesOfAKindItsControllerNeverStarts has no cluster on Gantry's side, so that the API server cannot answer for it.
func TestWhatCheckRefusesOfAKindItsControllerNeverStarts(t *testing.T) {
	t.Parallel()
	const (
		mpi, torch = "spec.mpiReplicaSpecs.", "spec.pytorchReplicaSpecs."
		group      = "spec.workerGroupSpecs[0]."
	)
	named := func(length int) string { return "metadata.name: " + strings.Repeat("r", length) }
	for _, c := range []struct {
		kind  string
		edits []string
		path  string
	}{
		{"Job", []string{"$workers.spec.restartPolicy: ~"}, "$workers.spec.restartPolicy"},
		{"Job", []string{named(64)}, "metadata.name"},
		{"Job", []string{"spec.completionMode: Indexed"}, "spec.completions"},
		{"Job", []string{"$workers.spec.containers[0].volumeMounts: [{name: data, mountPath: /data}]"}, "$workers.spec.containers[0].volumeMounts[0].name"},
		{"CronJob", []string{"spec.schedule: nightly"}, "spec.schedule"},
		{"CronJob", []string{named(53)}, "metadata.name"},
		{"Deployment", []string{"spec.selector.matchLabels.role: other"}, "$workers.metadata.labels"},
		{"Deployment", []string{"spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 0}"}, "spec.strategy.rollingUpdate.maxUnavailable"},
		{"StatefulSet", []string{"$workers.spec.restartPolicy: Never"}, "$workers.spec.restartPolicy"},
		{"LeaderWorkerSet", []string{"$count: 0"}, "$count"},
		{"MPIJob", []string{mpi + "Launcher: ~"}, "spec.mpiReplicaSpecs"},
		{"MPIJob", []string{mpi + "Launcher.replicas: 2"}, mpi + "Launcher.replicas"},
		{"MPIJob", []string{"$count: ~"}, "$count"},
		{"MPIJob", []string{"spec.runPolicy.cleanPodPolicy: Always"}, "spec.runPolicy.cleanPodPolicy"},
		{"MPIJob", []string{"$workers.spec.volumes: [{name: ssh-auth, emptyDir: {}}]"}, "$workers.spec.volumes[0].name"},
		{"PyTorchJob", []string{torch + "Master.replicas: 2"}, torch + "Master.replicas"},
		{"PyTorchJob", []string{"$workers.spec.containers[0].name: main"}, "$workers.spec.containers"},
		{"RayCluster", []string{group + "minReplicas: 3", group + "maxReplicas: 2"}, group + "minReplicas"},
		{"RayCluster", []string{named(54)}, "metadata.name"},
		{"RayJob", []string{"spec.runtimeEnvYAML: 'pip: [a'"}, "spec.runtimeEnvYAML"},
	} {
		runParallel(t, fmt.Sprint(c.kind, c.edits), func(t *testing.T) {
			st := stageWorkload(t, scene{}, c.kind, 1, c.edits...)
			found, _ := st.Checks(st.manifest)
			want := Heard(finding.WorkloadSpec, ShapeOf(c.kind).Place(c.path), "", true)
			Equal(t, fmt.Sprint("what check finds: ", found), Places([]finding.Finding{want}), Places(found))

			run := cluster.PlayWorkload(t, st.manifest, 1+ShapeOf(c.kind).Others)
			Equal(t, "it starts", false, run.Obstacle == "")
		})
	}
}
