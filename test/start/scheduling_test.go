package start

import (
	"fmt"
	"testing"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

func TestTaints(t *testing.T) {
	const untolerated = "untolerated taint"
	runTrials(t, map[string]trial{
		"nothing tolerates it": {
			scene: scene{nodes: each(2, tainted), edits: []string{unpinned}},
			want:  "fit.placement $pod.tolerations", says: []string{"dedicated=research:NoSchedule"}, obstacle: untolerated, warnsOffline: true,
		},
		"it is on a node of the second group": {
			scene: scene{nodes: [][]string{nil, nil, nil, {tainted}}},
			want:  "fit.placement $pod.tolerations", says: []string{"-3"}, obstacle: untolerated, warnsOffline: true,
		},
		"Unpinned finds other nodes": {scene: scene{nodes: [][]string{{tainted}, nil, nil}, edits: []string{unpinned}}},
		"the pod tolerates it":       {scene: scene{nodes: each(2, tainted), edits: []string{"$pod.tolerations: " + toleration}}},
		"the controller tolerates what the target selects": {
			scene: scene{nodes: each(2, tainted), edits: []string{"spec.orchestration.target.taintSelectors: [{key: dedicated}]"}},
		},
		"the controller's tolerations replace the pod's": {
			scene: scene{
				nodes: each(2, "spec.taints: [{key: dedicated, effect: NoSchedule}, {key: burn-in, effect: NoSchedule}]"),
				edits: []string{"$pod.tolerations: " + toleration, "spec.orchestration.target.taintSelectors: [{key: burn-in}]"},
			},
			want: "fit.placement spec.orchestration.target.taintSelectors", obstacle: untolerated, warnsOffline: true,
		},
		"the controller tolerates all for a Pinned launcher": {scene: scene{nodes: each(2, tainted), edits: mpi(8)}},
		"a RuntimeClass tolerates it": {
			scene: scene{
				nodes: each(2, tainted), given: []string{runtimeClass("scheduling: {tolerations: " + toleration + "}")},
				edits: []string{"$pod.runtimeClassName: OWN"},
			},
		},
		"PreferNoSchedule needs no toleration": {scene: scene{nodes: each(2, "spec.taints: [{key: spot, effect: PreferNoSchedule}]")}},
		"Unpinned beside a node that is down":  {scene: scene{nodes: [][]string{down, nil, nil}, edits: []string{unpinned}}},
		"Pinned to a node that is down": {
			scene: scene{nodes: [][]string{down, nil}},
			want:  "fit.busy spec.orchestration.target (advisory)", obstacle: untolerated,
		},
	})
}

func TestSelectorsAndAffinity(t *testing.T) {
	const antiAffinity = "$pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]"
	runTrials(t, map[string]trial{
		"a nodeSelector survives": {
			scene: scene{nodes: each(2, label("network", "infiniband")), edits: []string{"$pod.nodeSelector: {network: infinband}"}},
			want:  "fit.placement $pod.nodeSelector.network", says: []string{`"infiniband"`}, obstacle: "node affinity/selector",
		},
		"the controller replaces the node affinity": {scene: scene{edits: []string{
			"$pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: [{matchExpressions: [{key: absent, operator: Exists}]}]",
		}}},
		"the hostname label is not the node's name": {
			scene: scene{nodes: [][]string{nil, {label("kubernetes.io/hostname", "OWN-short")}}},
			want:  "fit.placement spec.orchestration.target", obstacle: "node affinity/selector",
		},
		"anti-affinity by node": {scene: scene{edits: []string{gpus(1), fmt.Sprintf(onePerNode, "kubernetes.io/hostname")}}},
		"anti-affinity by rack": {
			scene: scene{nodes: each(2, label("rack", "OWN")), edits: []string{fmt.Sprintf(onePerNode, "rack")}},
			want:  "fit.placement " + antiAffinity, obstacle: "anti-affinity",
		},
		"a spread over a label that no node has": {
			scene: scene{edits: []string{"$pod.topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]"}},
			want:  "fit.placement $pod.topologySpreadConstraints[0]", obstacle: "missing required label",
		},
		"a second profile of kube-scheduler": {scene: scene{edits: []string{"$pod.schedulerName: " + stack.SecondScheduler}}},
		"a well-known scheduler is absent": {
			scene: scene{edits: []string{"$pod.schedulerName: volcano"}},
			want:  "fit.scheduler $pod.schedulerName (advisory)", obstacle: "no scheduler", onlyLive: true,
		},
		"a scheduling gate": {
			scene: scene{edits: []string{"$pod.schedulingGates: [{name: example.com/approval}]"}},
			want:  "fit.busy $pod.schedulingGates (advisory)", obstacle: "scheduling gates",
		},
	})
}

func TestResources(t *testing.T) {
	const limits = "fit.resources $trainer.resourcesPerNode.limits."
	helper := func(fields string) string { return `{name: helper, image: "ghcr.io/acme/helper:1.0", ` + fields + "}" }
	noGPUs := "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: ~"
	runTrials(t, map[string]trial{
		"CPU":     {scene: scene{edits: []string{limit("cpu", "128")}}, want: limits + "cpu", says: []string{"128", "96"}, obstacle: "Insufficient cpu"},
		"memory":  {scene: scene{edits: []string{limit("memory", "2Ti")}}, want: limits + "memory", says: []string{"2Ti", "1000Gi"}, obstacle: "Insufficient memory"},
		"storage": {scene: scene{edits: []string{limit("ephemeral-storage", "1Ti")}}, want: limits + "ephemeral-storage", obstacle: "Insufficient ephemeral-storage"},
		"huge pages": {
			scene: scene{edits: []string{limit("hugepages-2Mi", "5Gi"), limit("memory", "1Gi")}},
			want:  limits + "hugepages-2Mi", obstacle: "Insufficient hugepages-2Mi",
		},
		"a misspelt resource": {
			scene: scene{edits: []string{noGPUs, limit("nvidia.com/gpus", "8")}},
			want:  limits + "nvidia.com/gpus", says: []string{`"nvidia.com/gpu"`}, obstacle: "Insufficient nvidia.com/gpus",
		},
		"a RuntimeClass's overhead": {
			scene: scene{given: []string{runtimeClass("overhead: {podFixed: {cpu: 1}}")}, edits: []string{limit("cpu", "96"), "$pod.runtimeClassName: OWN"}},
			want:  limits + "cpu", says: []string{"97"}, obstacle: "Insufficient cpu",
		},
		"an init container does not add up": {scene: scene{edits: []string{limit("cpu", "90"), "$pod.initContainers: [" + helper("resources: {limits: {cpu: 90}}") + "]"}}},
		"a sidecar fits": {scene: scene{edits: []string{
			limit("cpu", "90"), "$pod.initContainers: [" + helper("restartPolicy: Always, resources: {limits: {cpu: 6}}") + "]",
		}}},
		"a sidecar adds up": {
			scene: scene{edits: []string{limit("cpu", "90"), "$pod.initContainers: [" + helper("restartPolicy: Always, resources: {limits: {cpu: 7}}") + "]"}},
			want:  limits + "cpu", obstacle: "Insufficient cpu",
		},
		"MIG slices": {
			scene: scene{
				nodes: each(2, allocatable("nvidia.com/gpu", "0"), allocatable("nvidia.com/mig-1g.10gb", "56")),
				edits: []string{noGPUs, limit("nvidia.com/mig-1g.10gb", "7")},
			},
		},
		"a whole GPU where all are sliced": {
			scene: scene{nodes: each(2, allocatable("nvidia.com/gpu", "0"), allocatable("nvidia.com/mig-1g.10gb", "56")), edits: []string{gpus(1)}},
			want:  "fit.gpus " + gpuLimit, says: []string{"nvidia.com/mig-1g.10gb"}, obstacle: "Insufficient nvidia.com/gpu",
		},
		"time-sliced GPUs": {
			scene: scene{nodes: each(2, allocatable("nvidia.com/gpu", "32"), label("nvidia.com/gpu.sharing-strategy", "time-slicing")), edits: []string{gpus(16)}},
			want:  "fit.gpus " + gpuLimit + " (advisory)", says: []string{"time-sliced"},
		},
		"a launcher beside its workers": {scene: scene{edits: with(mpi(8), limit("cpu", "4"))}},
		"a launcher that asks for GPUs": {
			scene: scene{edits: with(mpi(8), gpus(1))},
			want:  "fit.gpus " + gpuLimit, says: []string{`"launcher"`}, obstacle: "Insufficient nvidia.com/gpu",
		},
		"a launcher that counts as a node": {scene: scene{edits: with(mpi(8), gpus(8), "spec.dependencies[0].spec.mlPolicy.mpi.runLauncherAsNode: true")}},
		"a launcher on the workers' host port": {
			scene: scene{edits: with(mpi(8), container+".ports: [{name: ssh, containerPort: 22, hostPort: 2222}]",
				"$jobs[1].template.spec.template.spec.containers[0].ports: [{name: ssh, containerPort: 22, hostPort: 2222}]")},
			want: "fit.placement $jobs[1].template.spec.template.spec.containers[0].ports[0]", obstacle: "free ports",
		},
	})
}

func TestWhatIsInUseNow(t *testing.T) {
	busy := []string{occupant(1, holdsGPUs(2), "")}
	runTrials(t, map[string]trial{
		"GPUs": {
			scene: scene{given: busy},
			want:  "fit.busy " + gpuLimit + " (advisory)", says: []string{"6 free now"}, obstacle: "Insufficient nvidia.com/gpu", onlyLive: true,
		},
		"a host port": {
			scene: scene{given: []string{occupant(0, metricsPort, "")}, edits: []string{container + "." + metricsPort}},
			want:  "fit.busy " + container + ".ports[0] (advisory)", obstacle: "free ports", onlyLive: true,
		},
		"enough is left":            {scene: scene{given: busy, edits: []string{gpus(6)}}},
		"Unpinned finds free nodes": {scene: scene{nodes: each(3), given: busy, edits: []string{unpinned}}},
		"the pod has finished":      {scene: scene{given: []string{occupant(1, holdsGPUs(8), "status: {phase: Succeeded}")}}},
		"the run preempts the pod":  {scene: scene{given: with(busy, urgent), edits: []string{"$pod.priorityClassName: OWN"}}},
	})
}

func TestDevices(t *testing.T) {
	const request = "fit.devices spec.dependencies[1].spec.spec.devices.requests[0]"
	published := []string{deviceClass, nics(0, 2), nics(1, 2)}
	domain := func(nodes int) []string {
		return []string{
			fmt.Sprintf("spec.dependencies[1]: {apiVersion: resource.nvidia.com/v1beta1, kind: ComputeDomain, metadata: {name: domain}, spec: {numNodes: %d, channel: {resourceClaimTemplate: {name: channel}}}}",
				nodes),
			"$pod.resourceClaims: [{name: imex, resourceClaimTemplateName: channel}]",
		}
	}
	runTrials(t, map[string]trial{
		"the nodes have them": {scene: scene{given: published, edits: claimsNICs("count: 2")}},
		"too many": {
			scene: scene{given: published, edits: claimsNICs("count: 4")},
			want:  request, says: []string{"4 devices", "2 of nic.example.com"}, obstacle: "cannot allocate all claims",
		},
		"a selector that none meets": {
			scene: scene{given: published, edits: claimsNICs(`selectors: [{cel: {expression: "device.attributes['nic.example.com'].speed >= 800"}}]`)},
			want:  request, obstacle: "cannot allocate all claims",
		},
		"one node publishes none": {
			scene: scene{given: published[:2], edits: claimsNICs("")},
			want:  request, says: []string{"-1"}, obstacle: "cannot allocate all claims",
		},
		"they are in use now": {
			scene: scene{edits: claimsNICs("count: 2"), given: with(published, `{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: secret-project, namespace: NEIGHBOUR},
  spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: OWN.example.com}}]}},
  status: {allocation: {devices: {results: [{request: nic, driver: nic.example.com, pool: OWN-0, device: nic-0}]}}}}`)},
			want: "fit.busy spec.dependencies[1].spec.spec.devices.requests[0] (advisory)", obstacle: "cannot allocate all claims", onlyLive: true,
		},
		"no such DeviceClass": {
			scene:    scene{given: published[1:], edits: claimsNICs("")},
			want:     "preflight.reference spec.dependencies[1].spec.spec.devices.requests[0].exactly.deviceClassName (advisory)",
			obstacle: "does not exist", onlyLive: true,
		},
		"no such claim template": {
			scene: scene{edits: claimsNICs("")[1:]},
			want:  "preflight.reference $pod.resourceClaims[0].resourceClaimTemplateName (advisory)", obstacle: "not found", onlyLive: true,
		},
		"a ComputeDomain will make the template": {scene: scene{edits: domain(2)}},
		// Its pods are bound and start, and then wait in the driver, which does not run here.
		"a ComputeDomain waits for more nodes": {scene: scene{edits: domain(4)}, want: "fit.devices spec.dependencies[1].spec.numNodes (advisory)"},
	})
}
