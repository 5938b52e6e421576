package stack

// This stands in for the Workflow controller, whose module cannot be imported. It takes a Workflow
// that has no overrides left, on nodes of one architecture, and runs one iteration.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/testkit"
)

const (
	resourceGPU  = "nvidia.com/gpu"
	labelProduct = "nvidia.com/gpu.product"
)

// workflow is what the controller reads of one.
type workflow struct {
	Metadata struct{ Namespace, Name string }
	Spec     struct {
		Orchestration struct {
			Placement string
			Topology  struct{ TopologyKey string }
			Target    struct {
				NodeSelector     map[string]string
				MatchExpressions []corev1.NodeSelectorRequirement
				NodeNames        []string
				TaintSelectors   []corev1.Taint
			}
		}
		JobTemplate  struct{ Spec json.RawMessage }
		Dependencies []json.RawMessage
	}
}

func (w *workflow) isPinned() bool { return w.Spec.Orchestration.Placement != "Unpinned" }

func (s *Stack) discover(ctx context.Context, w *workflow) ([]corev1.Node, error) {
	target := w.Spec.Orchestration.Target
	var nodes corev1.NodeList
	err := s.Client.List(ctx, &nodes, client.MatchingLabels(target.NodeSelector))
	return slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool {
		lacks := func(selector corev1.Taint) bool {
			return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == selector.Key })
		}
		isUnnamed := len(target.NodeNames) > 0 && !slices.Contains(target.NodeNames, node.Name)
		return isUnnamed || slices.ContainsFunc(target.TaintSelectors, lacks) || node.Labels["nvidia.com/gpu.present"] != "true"
	}), err
}

var gpuAmount = regexp.MustCompile(`"nvidia.com/gpu":"?(\d+)`)

// partition returns the nodes of each job, and how many it has left out.
func (w *workflow) partition(nodes []corev1.Node) (groups [][]corev1.Node, leftOut int, _ error) {
	need := 0
	for _, amount := range gpuAmount.FindAllStringSubmatch(fmt.Sprintf("%s %s", w.Spec.JobTemplate.Spec, w.Spec.Dependencies), -1) {
		count, _ := strconv.Atoi(amount[1])
		need = max(need, count)
	}
	found := len(nodes)
	nodes = slices.DeleteFunc(nodes, func(node corev1.Node) bool {
		has := int(node.Status.Allocatable.Name(resourceGPU, "").Value())
		return node.Spec.Unschedulable || 0 < has && has < need
	})
	leftOut = found - len(nodes)

	size := int(testkit.Get(decode(w.Spec.JobTemplate.Spec), "workload.trainJob.trainer.numNodes").(float64))
	key := w.Spec.Orchestration.Topology.TopologyKey
	switch {
	case len(nodes) == 0 || size > len(nodes):
		return nil, leftOut, errors.New("PartitionError: too few nodes")
	case !w.isPinned():
		return [][]corev1.Node{nodes}, leftOut, nil
	case key != "" && slices.ContainsFunc(nodes, func(node corev1.Node) bool { return node.Labels[key] == "" }):
		return nil, leftOut, errors.New("PartitionError: a node lacks the topology label")
	}
	slices.SortStableFunc(nodes, func(a, b corev1.Node) int { return strings.Compare(a.Labels[key], b.Labels[key]) })
	for start := 0; start < len(nodes); start += size {
		groups = append(groups, nodes[min(start, len(nodes)-size):][:size])
	}
	return groups, leftOut, nil
}

// objectsFor returns a job's dependencies, its Job and its TrainJob.
func (w *workflow) objectsFor(group []corev1.Node, index, groups int) (objects []map[string]any) {
	ending := "-job"
	if groups > 1 {
		ending = fmt.Sprintf("-group-%d-iter-1", index)
	}
	jobName := cut(w.Metadata.Name+ending, 35)
	jobText, dependencies := w.withSuffix(ending)
	job := decode([]byte(jobText))
	trainJob := testkit.Get(job, "workload.trainJob").(map[string]any)
	w.steer(trainJob, group, jobName)

	add := func(created map[string]any, labels map[string]string) {
		testkit.Set(created, "metadata.namespace", w.Metadata.Namespace)
		for key, value := range labels {
			testkit.Set(created, "metadata.labels["+key+"]", value)
		}
		objects = append(objects, created)
	}
	for _, dependency := range dependencies {
		add(decode([]byte(dependency)), map[string]string{"nvcre.nvidia.com/workflow": w.Metadata.Name})
	}
	add(map[string]any{"apiVersion": "nvcre.nvidia.com/v1alpha1", "kind": "Job", "metadata": map[string]any{"name": jobName}, "spec": job},
		map[string]string{
			"app.kubernetes.io/managed-by": "nvcre", "nvcre.nvidia.com/workflow": w.Metadata.Name, "nvcre.nvidia.com/group": fmt.Sprint("group-", index),
		})
	metadata := map[string]any{"name": cut(jobName+"-workload", 44), "labels": testkit.Get(decode([]byte(jobText)), "workloadMetadata.labels")}
	metadata["ownerReferences"] = []any{map[string]any{"apiVersion": "nvcre.nvidia.com/v1alpha1", "kind": "Job", "name": jobName, "uid": "of-" + jobName, "controller": true}}
	add(map[string]any{"apiVersion": "trainer.kubeflow.org/v1alpha1", "kind": "TrainJob", "metadata": metadata, "spec": trainJob},
		map[string]string{"app.kubernetes.io/managed-by": "nvcre", "nvcre.nvidia.com/job": jobName})
	return objects
}

// withSuffix renames each dependency that the job names, or that such a one names.
func (w *workflow) withSuffix(ending string) (job string, dependencies []string) {
	tag := hash(w.Metadata.Name)
	if parts := strings.Split(w.Metadata.Name, "-"); len(parts) > 1 && len(parts[len(parts)-1]) == 5 {
		tag = parts[len(parts)-1]
	}
	scoped, renames := string(w.Spec.JobTemplate.Spec), map[string]string{}
	for range w.Spec.Dependencies {
		for _, dependency := range w.Spec.Dependencies {
			name := testkit.Get(decode(dependency), "metadata.name").(string)
			if quoted := strconv.Quote(name); renames[quoted] == "" && strings.Contains(scoped, ":"+quoted) {
				renames[quoted] = strconv.Quote(cut(name+"-"+tag+ending, 63))
				scoped += string(dependency)
			}
		}
	}
	rename := func(text json.RawMessage) string {
		renamed := string(text)
		for old, suffixed := range renames {
			renamed = strings.ReplaceAll(renamed, ":"+old, ":"+suffixed)
		}
		return renamed
	}
	for _, dependency := range w.Spec.Dependencies {
		dependencies = append(dependencies, rename(dependency))
	}
	return rename(w.Spec.JobTemplate.Spec), dependencies
}

// steer adds the runtime patch that sends the pods to their nodes.
func (w *workflow) steer(trainJob map[string]any, group []corev1.Node, jobName string) {
	const patchedJobs = "trainingRuntimeSpec.template.spec.replicatedJobs"
	patches, _ := trainJob["runtimePatches"].([]any)
	var names []string
	for _, patch := range patches {
		jobs, _ := testkit.Get(patch, patchedJobs).([]any)
		for _, job := range jobs {
			if name := testkit.Get(job, "name").(string); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		names = []string{"node"}
	}

	const manager = "nvcre.nvidia.com/controller"
	at := slices.IndexFunc(patches, func(patch any) bool { return testkit.Get(patch, "manager") == manager })
	if at < 0 {
		at = len(patches)
		patches = append(patches, map[string]any{"manager": manager})
	}
	trainJob["runtimePatches"] = patches
	patch := patches[at].(map[string]any)
	for _, name := range names {
		jobs, _ := testkit.Get(patch, patchedJobs).([]any)
		i := slices.IndexFunc(jobs, func(job any) bool { return testkit.Get(job, "name") == name })
		if i < 0 {
			i = len(jobs)
		}
		job := fmt.Sprintf("%s[%d]", patchedJobs, i)
		pod := job + ".template.spec.template"
		testkit.Set(patch, job+".name", name)
		testkit.Set(patch, pod+".spec.affinity.nodeAffinity", &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: w.requirements(group)}},
		}})
		for _, toleration := range w.tolerations(slices.Contains(names, "launcher")) {
			own, _ := testkit.Get(patch, pod+".spec.tolerations").([]any)
			testkit.Set(patch, pod+".spec.tolerations", append(own, toleration))
		}
		if name == "node" {
			testkit.Set(patch, pod+".metadata.labels[nvcre.nvidia.com/job]", jobName)
		}
	}
}

func (w *workflow) requirements(group []corev1.Node) (all []corev1.NodeSelectorRequirement) {
	in := func(key string, values ...string) {
		if len(values) > 0 && !slices.Contains(values, "") {
			all = append(all, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
		}
	}
	target := w.Spec.Orchestration.Target
	var names, products []string
	for _, node := range group {
		names = append(names, node.Name)
		products = append(products, node.Labels[labelProduct])
	}
	if !w.isPinned() {
		names = target.NodeNames
	}
	in(corev1.LabelHostname, names...)
	for _, key := range slices.Sorted(maps.Keys(target.NodeSelector)) {
		in(key, target.NodeSelector[key])
	}
	all = append(all, target.MatchExpressions...)
	if target.NodeSelector[labelProduct] == "" {
		in(labelProduct, slices.Compact(slices.Sorted(slices.Values(products)))...)
	}
	return all
}

func (w *workflow) tolerations(hasLauncher bool) (all []corev1.Toleration) {
	for _, selector := range w.Spec.Orchestration.Target.TaintSelectors {
		operator := corev1.TolerationOpEqual
		if selector.Value == "" {
			operator = corev1.TolerationOpExists
		}
		all = append(all, corev1.Toleration{Key: selector.Key, Operator: operator, Value: selector.Value, Effect: selector.Effect})
	}
	switch {
	case len(all) > 0 || !hasLauncher:
		return all
	case w.isPinned():
		return []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	return []corev1.Toleration{
		{Key: resourceGPU, Operator: corev1.TolerationOpEqual, Value: "present", Effect: corev1.TaintEffectNoSchedule},
		{Key: corev1.LabelArchStable, Operator: corev1.TolerationOpEqual, Value: "arm64", Effect: corev1.TaintEffectNoSchedule},
	}
}

func cut(name string, limit int) string {
	if len(name) > limit {
		return strings.TrimRight(name[:limit-6], "-") + "-" + hash(name)
	}
	return name
}

func hash(name string) string {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(name))
	return fmt.Sprintf("%05x", sum.Sum32())[:5]
}

func decode(text []byte) (fields map[string]any) {
	if err := json.Unmarshal(text, &fields); err != nil {
		panic(err) // it has just been encoded
	}
	return fields
}
