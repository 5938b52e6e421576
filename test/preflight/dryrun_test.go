package preflight

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestDependencies(t *testing.T) {
	const second = "spec.dependencies[1]"
	claim := func(spec string) string {
		return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, " + spec + "}}"
	}
	for name, c := range map[string]struct{ dependency, want string }{
		"a value that the API server refuses": {
			dependency: claim("volumeMode: Sideways"),
			want:       "preflight.dry-run " + second + ".spec.volumeMode",
		},
		"a StorageClass that does not exist": {
			dependency: claim("storageClassName: gone"),
			want:       "preflight.reference " + second + ".spec.storageClassName (advisory)",
		},
		"a misspelt field": {
			dependency: claim("acessModes: []"),
			want:       "preflight.unknown-field " + second + ".spec.acessModes (advisory)",
		},
		"a value of the wrong type": {
			dependency: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: 1}}",
			want:       "preflight.dry-run " + second,
		},
		"another namespace": {
			dependency: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: kube-system}}",
			want:       "preflight.scope " + second + ".metadata.namespace",
		},
		"a kind that the policy does not list": {
			dependency: "{apiVersion: v1, kind: Secret, metadata: {name: s}}",
			want:       "preflight.scope " + second + ".kind",
		},
		"a version that is not served": {
			dependency: "{apiVersion: resource.nvidia.com/v9, kind: ComputeDomain, metadata: {name: d}}",
			want:       "preflight.kind-missing " + second,
		},
		"a DeviceClass that does not exist": {
			dependency: `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: r},
  spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gone}}]}}}}`,
			want: "preflight.reference " + second + ".spec.spec.devices.requests[0].exactly.deviceClassName (advisory)",
		},
	} {
		t.Run(name, func(t *testing.T) { user(t).Tries(workflow(t, second+": "+c.dependency)).Has(c.want) })
	}
}

func TestAFindingNamesTheOverrideThatBroughtItIn(t *testing.T) {
	for _, mode := range []string{"inline", "annotate"} {
		w := workflow(t, "metadata.annotations[gantry.admission/resolve]: "+mode, `spec.overrides: [
  {when: {platform: {equals: aws}}, dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: Bad}}], `+Trainer("{resourcesPerNode: {limits: {nvidia.com/gpu: 16}}}")+`}]`)
		user(t).Tries(w).Has("preflight.dry-run spec.overrides[0].dependencies[0].metadata.name",
			"fit.gpus spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.resourcesPerNode.limits.nvidia.com/gpu").Says("asks for 16 GPUs", "each of the 4 target nodes has 8")
	}
}

func TestAlreadyExistsMeansWhatItWillMean(t *testing.T) {
	u := user(t)
	shared := "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}"
	u.Creates(Object(t, shared)).OK()
	u.Creates(Get(workflow(t), "spec.dependencies[0]").(map[string]any)).OK()

	// The runtime is job-scoped and gets a suffix. So does a ConfigMap that it mounts.
	u.Tries(workflow(t, "spec.dependencies[1]: "+shared, "$pod.volumes: [{name: v, configMap: {name: shared}}]")).Has()
	w := workflow(t, "spec.dependencies[1]: "+shared)
	u.Applies(w).Has("preflight.collision spec.dependencies[1].metadata.name (advisory)")
	u.Applies(Edit(t, w, "spec.orchestration.iterations: 2")).Has()
}

func TestAMissingRuntimeIsReportedOnce(t *testing.T) {
	u := user(t)
	const missing = "preflight.runtime-missing $trainJob.runtimeRef.name"
	u.Tries(workflow(t, "spec.dependencies: ~")).Has(missing)
	u.Tries(workflow(t, "$trainJob.runtimeRef.kind: ~")).Has(missing).Says("set runtimeRef.kind to TrainingRuntime")
	u.As(harness.Flux).Tries(workflow(t, "spec.dependencies: ~")).Has(missing + " (advisory)")
	u.Tries(workflow(t, "$trainJob.runtimeRef.kind: Other")).Has("preflight.trainjob $trainJob.runtimeRef")
	// A dependency whose name is in the error excuses nothing.
	u.Tries(workflow(t, "$trainJob.runtimeRef.name: node-runtime", "spec.dependencies[0]: {apiVersion: v1, kind: ConfigMap, metadata: {name: node}}")).Has(missing)
	// A broken runtime is the fault, and not the TrainJob that cannot find it.
	u.Tries(workflow(t, "$jobs[0].replicas: 2")).Has("preflight.dry-run spec.dependencies[0]").Says("always must be 1")
}

func TestPods(t *testing.T) {
	patch := func(pod string) string {
		return "$trainJob.runtimePatches: [{manager: example.com/m, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: " + pod + "}}}}]}}}}]"
	}
	const inPatch = "$trainJob.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec"
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"no container has an image": {
			edits: []string{"$trainer.image: ~"},
			want:  "preflight.pod $pod.containers[0].image",
		},
		"a mount has no volume": {
			edits: []string{"$pod.containers[0].volumeMounts: [{name: gone, mountPath: /a}]"},
			want:  "preflight.pod $pod.containers[0].volumeMounts[0].name",
		},
		"a Job's pod may not restart always": {
			edits: []string{"$pod.restartPolicy: Always"},
			want:  "preflight.pod $pod.restartPolicy",
		},
		"a request is above its limit": {
			edits: []string{"$trainer.resourcesPerNode: {requests: {cpu: 4}, limits: {cpu: 2}}"},
			want:  "preflight.pod $trainer.resourcesPerNode.requests",
		},
		"the trainer's variable has a bad name": {
			edits: []string{"$pod.containers[0].env: [{name: A}]", "$trainer.env: [{name: B=}]"},
			want:  "preflight.pod $trainer.env[0].name",
		},
		"a patch has a bad toleration": {
			edits: []string{patch("{tolerations: [{key: a, operator: Near}]}")},
			want:  "preflight.pod " + inPatch + ".tolerations[0].operator",
		},
		"no such PriorityClass": {
			edits: []string{"$pod.priorityClassName: gone"},
			want:  "preflight.admission $pod.priorityClassName",
		},
		"no such RuntimeClass": {
			edits: []string{"$pod.runtimeClassName: gone"},
			want:  "preflight.admission $pod.runtimeClassName",
		},
		"no such LogProfile": {
			edits: []string{"$job.goodputMeasurement.logProfileRef: gone"},
			want:  "preflight.reference $job.goodputMeasurement.logProfileRef (advisory)",
		},
		"no node has the topology label": {
			edits: []string{"spec.orchestration.topology.topologyKey: rack"},
			want:  "fit.placement spec.orchestration.topology.topologyKey",
		},
		"the runtime has a field that Trainer has dropped": {
			edits: []string{"spec.dependencies[0].spec.mlPolicy.torch.numProcPerNode: 4"},
			want:  "preflight.unknown-field spec.dependencies[0].spec.mlPolicy.torch.numProcPerNode (advisory)",
		},
	} {
		t.Run(name, func(t *testing.T) { user(t).Tries(workflow(t, c.edits...)).Has(c.want) })
	}
	user(t).Tries(workflow(t, "$pod.containers[0].volumeMounts: [{name: late, mountPath: /a}]", patch("{volumes: [{name: late, emptyDir: {}}]}"))).Has()

	restricted := user(t, "pod-security.kubernetes.io/enforce", "restricted")
	restricted.Tries(workflow(t)).Has("preflight.admission $pod").Says("violates PodSecurity")
}

func TestARuntimeInTheCluster(t *testing.T) {
	u := user(t)
	runtime := Get(workflow(t, "$pod.containers[0].resources.limits[nvidia.com/gpu]: 8"), "spec.dependencies[0]").(map[string]any)
	u.Creates(Edit(t, runtime, "kind: ClusterTrainingRuntime", "metadata.name: shared")).OK()
	w := func(edits ...string) map[string]any {
		return workflow(t, append(edits, "spec.dependencies: ~", "$trainJob.runtimeRef: {name: shared}")...)
	}
	harness.Eventually(t, "Trainer has seen it", func() bool { return len(u.Tries(w()).OK().Warnings) == 0 })
	u.Tries(w(harness.On("gcp"))).Has("fit.gpus $trainJob.runtimeRef")

	// Trainer's refusal prints the whole env.
	answer := u.Tries(w("$trainer.env: [{name: PET_NNODES}, {name: TOKEN, value: hunter2}]")).Has("preflight.dry-run $trainJob").Says("reserved envs")
	Equal(t, "the token shows", false, strings.Contains(answer.String(), "hunter2"))
}

func TestOtherPoliciesJudgeWhatTheControllerWouldCreate(t *testing.T) {
	u := user(t)
	u.MustKubectl(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: echo}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    resourceRules: [{apiGroups: [nvcre.nvidia.com], apiVersions: ["*"], operations: [CREATE], resources: [jobs]}]
  validations:
  - expression: "false"
    messageExpression: >-
      object.metadata.name + ' of ' + object.metadata.labels['nvcre.nvidia.com/workflow'] + ' on ' + object.spec.workload.trainJob.runtimeRef.name
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: echo}
spec: {policyName: echo, validationActions: [Deny]}
`, u.Namespace), "apply", "-f", "-")
	harness.Eventually(t, "the policy denies", func() bool { return u.Tries(workflow(t)).Err != nil })
	u.Tries(workflow(t, "metadata.name: run-abcde", "$trainer.numNodes: 4")).Says("run-abcde-job of run-abcde on rt-abcde-job", "[preflight.dry-run]")
}

// Pre-flight reads its objects while their dry-runs are under way, and a write to one would end the server.
func TestADryRunWritesNothingToItsObject(t *testing.T) {
	live, err := cluster.NewLive(env.Gantry.Config)
	NoError(t, err)
	u := user(t)
	for name, accepted := range map[string]bool{"fine": true, "Not_Fine": false} {
		// The client sets the kind again, which would show in this spelling.
		object := u.Own(Object(t, "{apiVersion: /v1, kind: ConfigMap}", "metadata.name: "+name))
		before := object.DeepCopy()
		_, err := live.DryRun(t.Context(), object)
		Equal(t, name+" is accepted", accepted, err == nil)
		Equal(t, name, before, object)
	}
}
