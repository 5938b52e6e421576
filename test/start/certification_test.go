package start

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

const (
	options  = "spec.categories[0].options"
	trains8B = "spec.categories[0]: {domain: training, variant: nemotron5-8b}"
	attached = "networkAttachments: [{network: a, resourceName: example.com/nic}]"
	second   = "spec.categories[1]: {domain: communication, variant: nccl-all-reduce}"
)

func TestSoundCertifications(t *testing.T) {
	runVerdicts(t, Certification, map[string]verdict{
		"a collective":                              {scene: changed("spec.thresholds.busBandwidthGBps: value >= 300")},
		"training":                                  {scene: changed(trains8B)},
		"a job size that is lowered":                {scene: changed("spec.nodesPerJob: 64")},
		"one category with two job sizes":           {scene: changed(second, options+".nodesPerJob: 1")},
		"one category with two sets of env":         {scene: changed(second, options+".env: [{name: A, value: a}]")},
		"thresholds that one category uses":         {scene: changed(trains8B, second, "spec.thresholds.busBandwidthGBps: value >= 300")},
		"attachments that a category's NIC cancels": {scene: changed("spec."+attached, options+": {rdmaDeviceAccess: hostPath, nicResourceName: example.com/nic}")},
		"a queue label that a category mends": {
			scene: changed(inGang, "spec.workloadMetadata.labels[kai.scheduler/queue]: other", options+".workloadMetadata.labels[kai.scheduler/queue]: research"),
		},
		"a request above the limit of another block": {scene: changed("spec.resources.limits.cpu: 4", options+".resources.requests.cpu: 8")},
	})
}

func TestACertificationsOwnFaults(t *testing.T) {
	runVerdicts(t, Certification, map[string]verdict{
		"a request above its limit": {
			scene: changed(options + ".resources: {limits: {memory: 1Gi}, requests: {memory: 2Gi}}"),
			want:  denied("run.spec " + options + ".resources.requests.memory"),
		},
		"a negative limit": {scene: changed("spec.resources.limits.cpu: -1"), want: denied("run.spec spec.resources.limits.cpu")},
		"inherited attachments with hostPath": {
			scene: changed("spec."+attached, options+".rdmaDeviceAccess: hostPath"), want: denied("run.spec " + options + ".rdmaDeviceAccess"),
			says: []string{"spec.networkAttachments"},
		},
		"another queue in its labels": {
			scene: changed(inGang, "spec.workloadMetadata.labels[kai.scheduler/queue]: other"),
			want:  denied("run.spec spec.workloadMetadata.labels[kai.scheduler/queue]"),
		},
		"too many labels together": {
			scene: changed("spec.workloadMetadata.labels: "+manyLabels(32), options+".workloadMetadata.labels.more: a"),
			want:  denied("run.spec " + options + ".workloadMetadata.labels"),
		},
		"a long name":       {scene: changed("metadata.name: " + strings.Repeat("a", 64)), want: denied("run.spec metadata.name")},
		"a long image":      {scene: changed("spec.image: " + longImage(501)), want: denied("run.spec spec.image")},
		"a malformed image": {scene: changed(options + ".image: Not An Image"), want: denied("image.reference " + options + ".image")},
		"a bad threshold that two categories inherit": {
			scene: changed("spec.categories[1]: {domain: communication, variant: nccl-alltoall}", "spec.thresholds.busBandwidthGBps: bandwidth > 3"),
			want:  denied("run.spec spec.thresholds[busBandwidthGBps]"),
		},
		"a bad threshold that is never judged": {scene: changed(trains8B, `spec.thresholds.goodputRatio: "1"`), want: warned("run.catalog spec.thresholds")},
		"a bad threshold of an unknown category": {
			scene: changed("spec.categories[0].variant: ours", `spec.thresholds.goodputRatio: "1"`),
			want:  warned("run.catalog spec.categories[0].variant", "run.spec spec.thresholds[goodputRatio]"),
		},
	})
}

func TestACertificationAgainstTheCatalog(t *testing.T) {
	const trains56B = "spec.categories[0]: {domain: training, variant: nemotron5-56b}"
	runVerdicts(t, Certification, map[string]verdict{
		"a misspelt variant": {
			scene: changed("spec.categories[0].variant: nccl-allreduce"), want: warned("run.catalog spec.categories[0].variant"),
			says: []string{`"communication/nccl-all-reduce"?`},
		},
		"another domain": {
			scene: changed("spec.categories[0].domain: nccl"), want: warned("run.catalog spec.categories[0].domain"),
			says: []string{`"communication/nccl-all-reduce"?`},
		},
		"two categories that differ only in what no name holds": {
			scene: changed(second, options+".maxBytes: 1G"), want: warned("run.catalog spec.categories[1]"), says: []string{"spec.categories[0]"},
		},
		"two with the same env in another order": {
			scene: changed(second, options+".env: [{name: A}, {name: B}]", "spec.categories[1].options.env: [{name: B}, {name: A}]"),
			want:  warned("run.catalog spec.categories[1]"),
		},
		"a misspelt metric": {
			scene: changed("spec.thresholds.busBandwidthGbps: value > 1"), want: warned("run.catalog spec.thresholds[busBandwidthGbps]"),
			says: []string{`"busBandwidthGBps"?`},
		},
		"an inherited metric of training": {scene: changed("spec.thresholds.goodputRatio: value > 0.9"), want: warned("run.catalog spec.thresholds[goodputRatio]")},

		"too few nodes for the model": {scene: changed(trains56B), want: warned("run.catalog spec.categories[0]"), says: []string{"32 GPUs", "4 nodes"}},
		"too small a job for the model": {
			scene: scene{nodes: each(4, onPremises), edits: []string{trains56B, "spec.nodesPerJob: 3"}}, want: warned("run.catalog spec.nodesPerJob"),
		},
		"GPUs that its divisor never meets": {
			scene: scene{nodes: each(2, with(product("A100", 8), onPremises)...), edits: []string{trains8B, "spec.gpusPerNode: 3"}},
			want:  warned("run.catalog spec.categories[0]"),
		},
		"the model on one node at a time": {
			scene: scene{nodes: each(4, onPremises), edits: []string{trains56B, "spec.testScale: intra-node"}},
			want:  warned("run.catalog spec.testScale"),
		},

		"racks that have no label": {
			scene: changed(options + ".testScale: intra-rack"), want: warned("run.catalog " + options + ".testScale"),
			says: []string{"nvidia.com/gpu.clique"},
		},
		"GB200 nodes with no label":    {scene: scene{nodes: each(2, gcpGB200...), edits: []string{trains8B}}, want: warned("run.catalog spec.target")},
		"the same, while it diagnoses": {scene: scene{nodes: each(2, gcpGB200...), edits: []string{trains8B, "spec.testScale: diagnose"}}},
		"another platform's fabric":    {scene: scene{nodes: each(2, onGCP), edits: []string{"spec.fabric: ib"}}, want: warned("run.catalog spec.fabric")},

		"nodes too small for training": {
			scene: scene{nodes: each(2, onPremises, allocatable("cpu", "8")), edits: []string{trains8B}},
			want:  warned("run.catalog spec.resources.requests.cpu"),
		},
		"lower requests, where they are ignored": {
			scene: scene{nodes: each(2, allocatable("memory", "2Ti")), edits: []string{trains8B, "spec.resources.requests.cpu: 8"}},
			want:  warned("run.catalog spec.resources.requests.cpu"), says: []string{"128 cpu"},
		},
		"a request above the default limit": {
			scene: changed(trains8B, "spec.resources.requests.memory: 900Gi"), want: warned("run.catalog spec.resources.requests.memory"),
			says: []string{"800Gi"},
		},
		"a limit below the default request": {scene: changed(trains8B, "spec.resources.limits.cpu: 8"), want: warned("run.catalog spec.resources.limits.cpu")},
		"MPI under Pod Security":            {scene: scene{labels: baseline}, want: warned("run.catalog spec.categories[0]"), says: []string{"IPC_LOCK"}},
	})
}

func TestACertificationOnItsCluster(t *testing.T) {
	halfSize := []string{onPremises, allocatable("nvidia.com/gpu", "4")}
	runVerdicts(t, Certification, map[string]verdict{
		"no nodes": {scene: changed("spec.target.nodeNames: [absent]"), want: warned("workflow.no-nodes spec.target")},
		"no architecture": {
			scene: scene{nodes: each(2, "metadata.labels[nvidia.com/gpu.product]: ~")}, want: warned("workflow.no-nodes spec.target"),
			says: []string{"architecture"},
		},
		"two platforms":               {scene: scene{nodes: [][]string{{onPremises}, {onGCP}}}, want: denied("workflow.mixed-platforms spec.target")},
		"more GPUs than any node has": {scene: changed(options + ".gpusPerNode: 16"), want: denied("fit.gpus " + options + ".gpusPerNode")},
		"more than one node has": {
			scene: scene{nodes: [][]string{{onPremises}, halfSize}, edits: []string{"spec.gpusPerNode: 8"}},
			want:  warned("fit.node-count spec.gpusPerNode"),
		},
		"more by default":         {scene: scene{nodes: each(2, halfSize...)}, want: warned("run.catalog spec.gpusPerNode"), says: []string{"means 8 on onprem h100"}},
		"EFA on nodes without it": {scene: scene{nodes: [][]string{{hasEFA}, nil}, edits: []string{"spec.fabric: efa"}}, want: denied("fit.resources spec.fabric")},
		"a Workflow of its name": {
			scene: scene{given: []string{fmt.Sprintf(taken, "a-training-nemotron5-8b-n2")}, edits: []string{"metadata.name: a", trains8B, options + ".nodesPerJob: 2"}},
			want:  warned("preflight.collision spec.categories[0]"),
		},
		"no such class": {
			scene: changed(trains8B, "spec.enableCheckpoint: true", "spec.storageClassName: absent"),
			want:  warned("preflight.reference spec.storageClassName"), onlyLive: true,
		},
		"no default class": {scene: changed(trains8B, options+".enableCheckpoint: true"), want: warned("preflight.reference spec.storageClassName"), onlyLive: true},
	})
}

func TestAMissingPullSecret(t *testing.T) {
	st := scene{nodes: each(2, onPremises)}.surroundings(t)
	for _, sound := range []map[string]any{WorkloadRun(t), Certification(t)} {
		manifest := st.object(YAML(t, sound), "spec.target.nodeSelector[example.com/pool]: OWN", "spec.imagePullSecrets: [{name: ngc}]")
		found, _ := st.Checks(manifest, "--dry-run")
		Equal(t, "what a caller who may read Secrets finds", warned("preflight.reference spec.imagePullSecrets[0].name"), Places(found))
	}
}
