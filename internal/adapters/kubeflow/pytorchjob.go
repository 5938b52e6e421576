package kubeflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// pytorchSpec has the fields of the Training Operator 1.9.
type pytorchSpec struct {
	PyTorchReplicaSpecs map[string]replicaSpec `json:"pytorchReplicaSpecs" schema:"required"`
	RunPolicy           runPolicy              `json:"runPolicy"`
	NprocPerNode        *string                `json:"nprocPerNode"`
	ElasticPolicy       *struct {
		MinReplicas  *int32   `json:"minReplicas"`
		MaxReplicas  *int32   `json:"maxReplicas"`
		MaxRestarts  *int32   `json:"maxRestarts"`
		NProcPerNode *int32   `json:"nProcPerNode"`
		RDZVBackend  string   `json:"rdzvBackend"`
		RDZVHost     string   `json:"rdzvHost"`
		RDZVPort     *int32   `json:"rdzvPort"`
		RDZVID       string   `json:"rdzvId"`
		RDZVConf     crd.Open `json:"rdzvConf"`
		Standalone   *bool    `json:"standalone"`
		Metrics      crd.Open `json:"metrics"`
	} `json:"elasticPolicy"`
}

const (
	master           = "Master"
	pytorchContainer = "pytorch"
	pytorchPortName  = "pytorchjob-port"
	pytorchPort      = 23456
)

var (
	pytorchRolesPath  = templated.Spec.Child("pytorchReplicaSpecs")
	trainingOperators = []types.NamespacedName{{Namespace: "kubeflow", Name: "training-operator"}}
)

// PyTorchJobs is the adapter of a PyTorchJob.
var PyTorchJobs = templated.New(layoutOf("spec.pytorchReplicaSpecs", "training-operator", "pytorchjob"), expandPyTorchJob)

type pytorchJob struct {
	*templated.Object
	*pytorchSpec
}

func expandPyTorchJob(ctx context.Context, on cluster.View, o *templated.Object, spec *pytorchSpec) workload.Expansion {
	job := pytorchJob{Object: o, pytorchSpec: spec}
	job.check()
	if !job.has(master) || !job.has(worker) {
		return templated.Workloads(job.workload(nil))
	}
	return job.withInitContainer(ctx, on)
}

func (j pytorchJob) has(role string) bool {
	_, isSet := j.PyTorchReplicaSpecs[role]
	return isSet
}

// workload gives the workers an init container, unless that is nil.
func (j pytorchJob) workload(waitsForMaster *corev1.Container) *workload.Workload {
	var steps []workload.Step
	var sizes []workload.Size
	var services []workload.Name
	for _, name := range []string{master, worker} {
		role, isSet := j.PyTorchReplicaSpecs[name]
		if !isSet {
			continue
		}
		pods := podsOfRole(j.Object, pytorchRolesPath, name, role, ptr.Deref(role.Replicas, 1))
		pods.MainContainer, pods.Processes = pytorchContainer, j.processes()
		podName := j.GetName() + "-" + strings.ToLower(name) + "-0"
		steps = append(steps, j.PodStep(pods, podName, trainingOperators, func(pod *unstructured.Unstructured) {
			j.makeMember(pod.Object, name, role)
			if name == worker && waitsForMaster != nil {
				templated.Append(untyped.Child(pod.Object, "spec"), "initContainers", waitsForMaster)
			}
		}))
		services = append(services, workload.Name{Kind: "Service", Name: podName})
		if name == worker {
			sizes = append(sizes, j.sizeOf(pods))
		}
	}
	w := j.NewWorkload(steps...)
	w.Sizes, w.Generated = sizes, services
	j.RunPolicy.describe(j.Object, w)
	return w
}

func (j pytorchJob) processes() workload.Processes {
	count, _ := strconv.ParseInt(ptr.Deref(j.NprocPerNode, ""), 10, 32) // a word such as "auto" is never too many
	return workload.Processes{Count: count, Path: templated.Spec.Child("nprocPerNode")}
}

// sizeOf lets an elastic job do with the least of its range. A lone bound is both.
func (j pytorchJob) sizeOf(workers *workload.PodSet) workload.Size {
	size := workload.Gang(pytorchRolesPath.Child(worker, "replicas"), "replicas", workers.Parallelism, workers)
	if j.ElasticPolicy == nil {
		return size
	}
	if least := cmp.Or(j.ElasticPolicy.MinReplicas, j.ElasticPolicy.MaxReplicas); least != nil {
		size.Companion, size.CompanionValue = "elasticPolicy.minReplicas", int(*least)
		if j.has(master) {
			size.CompanionValue-- // which is one of the nodes
		}
		size.Least = min(size.Value, max(1, size.CompanionValue))
	}
	return size
}

func (j pytorchJob) makeMember(pod map[string]any, name string, role replicaSpec) {
	templated.Label(pod, labelPrefix+"operator-name", "pytorchjob-controller", labelPrefix+"job-name", j.GetName(),
		labelPrefix+"replica-type", strings.ToLower(name), labelPrefix+"replica-index", "0")
	if name == master {
		templated.Label(pod, labelPrefix+"job-role", "master")
	}
	spec := untyped.Child(pod, "spec")
	spec["restartPolicy"] = role.restartPolicyOr(corev1.RestartPolicyOnFailure)
	main := templated.Container(spec, slices.IndexFunc(role.Template.Spec.Containers, isPyTorch))
	if !slices.ContainsFunc(fieldpath.At[[]any](main, "ports"), func(port any) bool { return untyped.NameOf(port) == pytorchPortName }) {
		templated.Append(main, "ports", &corev1.ContainerPort{Name: pytorchPortName, ContainerPort: pytorchPort})
	}
}

func isPyTorch(container corev1.Container) bool { return container.Name == pytorchContainer }

// check reports what the operator's webhook refuses, and a name for which it can make no Service.
func (j pytorchJob) check() {
	checkRoles(j.Object, pytorchRolesPath, j.PyTorchReplicaSpecs, master, worker)
	suffix := ""
	for _, name := range []string{master, worker} {
		role, isSet := j.PyTorchReplicaSpecs[name]
		replicas, path := ptr.Deref(role.Replicas, 1), pytorchRolesPath.Child(name)
		switch {
		case !isSet:
			continue
		case name == master && replicas != 1:
			j.Refuse(path.Child("replicas"), "must be 1 for the Master; put the other pods under Worker")
		case replicas < 1:
			j.Refuse(path.Child("replicas"), "is below 1; raise it, or remove the role")
		}
		if !slices.ContainsFunc(role.Template.Spec.Containers, isPyTorch) {
			j.Refuse(path.Child("template", "spec", "containers"), "has none named %q, which the Training Operator requires; rename one", pytorchContainer)
		}
		suffix = fmt.Sprintf("-%s-%d", name, max(replicas-1, 0))
	}
	j.CheckName(validation.DNS1035LabelMaxLength-len(suffix), "since it starts the name of each pod's Service")
	switch elastic := templated.Spec.Child("elasticPolicy"); {
	case j.ElasticPolicy == nil:
	case !j.has(worker):
		j.Refuse(elastic, "needs a Worker; add one, or remove the policy")
	case j.ElasticPolicy.NProcPerNode != nil && j.NprocPerNode != nil:
		j.Refuse(elastic.Child("nProcPerNode"), "may not be set beside spec.nprocPerNode; remove it")
	}
}
