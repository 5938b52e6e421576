package start

import (
	"testing"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

func TestVolumes(t *testing.T) {
	const claimName = "$pod.volumes[0].persistentVolumeClaim.claimName"
	mounts := []string{mountsData, usesData}
	runTrials(t, map[string]trial{
		"a claim waits for its first consumer": {scene: scene{given: claim("ReadWriteMany"), edits: mounts}},
		"a ReadWriteOnce claim on one node":    {scene: scene{nodes: each(1), given: claim("ReadWriteOnce"), edits: with(mounts, "$trainer.numNodes: 1")}},
		"a ReadWriteOnce claim on two nodes": {
			scene: scene{given: claim("ReadWriteOnce"), edits: mounts},
			want:  "fit.placement " + claimName, says: []string{"ReadWriteMany"}, obstacle: "Multi-Attach error", warnsOffline: true,
		},
		"an ephemeral volume for each pod": {
			scene: scene{
				given: claim("ReadWriteOnce")[:1],
				edits: []string{"$pod.volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: " + claimSpec("ReadWriteOnce") + "}}}]", usesData},
			},
		},
		"no such claim": {
			scene: scene{edits: mounts},
			want:  "preflight.reference " + claimName + " (advisory)", obstacle: `persistentvolumeclaim "data" not found`, onlyLive: true,
		},
		"the volume is in another zone": {
			scene: scene{edits: mounts, given: []string{
				`{apiVersion: v1, kind: PersistentVolume, metadata: {name: OWN}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], csi: {driver: ` + stack.Provisioner + `, volumeHandle: OWN},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [far]}]}]}}}}`,
				`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: OWN, storageClassName: "", accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`,
			}},
			want: "fit.placement " + claimName, obstacle: "node affinity", onlyLive: true,
		},
	})
}

// The kubelet is a stand-in, written from its source.
func TestWhatStopsTheKubelet(t *testing.T) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {batch: '32'}}"
	variable := func(source string) string { return "$trainer.env: [{name: A, valueFrom: {" + source + "}}]" }
	sharedByMPS := each(2, label("nvidia.com/gpu.sharing-strategy", "mps"))
	runTrials(t, map[string]trial{
		"no such ConfigMap": {
			scene: scene{edits: []string{"$pod.volumes: [{name: data, configMap: {name: settings}}]", usesData}},
			want:  "preflight.reference $pod.volumes[0].configMap (advisory)", obstacle: "not found", onlyLive: true,
		},
		"no such key": {
			scene: scene{given: []string{settings}, edits: []string{variable("configMapKeyRef: {name: settings, key: batsh}")}},
			want:  "preflight.reference $trainer.env[0].valueFrom.configMapKeyRef (advisory)", says: []string{`"batch"`}, obstacle: "couldn't find key",
		},
		"an optional key":         {scene: scene{edits: []string{variable("configMapKeyRef: {name: settings, key: batch, optional: true}")}}},
		"the key of a dependency": {scene: scene{edits: []string{"spec.dependencies[1]: " + settings, variable("configMapKeyRef: {name: settings, key: batch}")}}},
		"two GPUs under MPS": {
			scene: scene{nodes: sharedByMPS, edits: []string{gpus(2)}},
			want:  "fit.gpus " + gpuLimit, says: []string{"MPS"}, obstacle: "maximum request size",
		},
		"one GPU under MPS": {scene: scene{nodes: sharedByMPS, edits: []string{gpus(1)}}},
	})
}
