package start

import (
	"testing"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

func TestStorage(t *testing.T) {
	const atClaim = "$pod.volumes[0].persistentVolumeClaim.claimName"
	mounts, forMany := []string{mountsData, usesData}, dataClaim(claimSpec("ReadWriteMany"))
	ownClaim := func(spec string) []string { return with(mounts, "spec.dependencies[1]: "+dataClaim(spec)) }
	withQuota := func(hard string) []string {
		return []string{classOf(stack.Provisioner, ""), quota("{hard: {" + hard + "}}")}
	}
	runTrials(t, map[string]trial{
		"a claim for one node, whose driver attaches nothing": {
			scene: scene{given: []string{classOf(stack.FileProvisioner, ""), dataClaim(claimSpec("ReadWriteOnce"))}, edits: mounts}, onlyLive: true,
		},
		"a static volume, whose class is only a label": {scene: scene{given: []string{staticVolume("1Gi")}, edits: ownClaim(claimSpec("ReadWriteMany"))}},
		"a static volume that is too small": {
			scene: scene{given: []string{staticVolume("1Mi"), forMany}, edits: mounts},
			want:  "preflight.reference " + atClaim + " (advisory)", says: []string{"no free volume"}, obstacle: "unbound", onlyLive: true,
		},
		"no default class": {
			scene: scene{edits: ownClaim(classless)},
			want:  "preflight.reference spec.dependencies[1].spec.storageClassName (advisory)", says: []string{`"data"`, "no default"}, obstacle: "unbound", onlyLive: true,
		},
		"a class for the nodes' rack": {scene: scene{nodes: inRacks("a", "a"), given: []string{classOf(stack.Provisioner, onlyInRackA), forMany}, edits: mounts}},
		"a class for another rack": {
			scene: scene{nodes: inRacks("b", "b"), given: []string{classOf(stack.Provisioner, onlyInRackA), forMany}, edits: mounts},
			want:  "fit.placement " + atClaim, says: []string{"allowedTopologies"}, obstacle: "persistent volumes", onlyLive: true,
		},
		"a quota with storage for each pod": {scene: scene{given: withQuota("requests.storage: 2Gi"), edits: []string{claimPerPod}}},
		"a quota with storage for one pod": {
			scene: scene{given: withQuota("requests.storage: 1Gi"), edits: []string{claimPerPod}},
			want:  "fit.quota $trainer.numNodes", says: []string{"2Gi"}, obstacle: "exceeded quota",
		},
		"a quota of one Job": {scene: scene{given: withQuota("count/jobs.batch: 1")}},
		"a quota of one Job, for two": {
			scene: scene{given: withQuota("count/jobs.batch: 1"), edits: mpi(8)}, want: "fit.quota $trainJob", says: []string{"2 count/jobs.batch"}, obstacle: "exceeded quota",
		},
	})
}
