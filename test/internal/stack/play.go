package stack

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/testkit"
)

const (
	labelJobSet        = "jobset.sigs.k8s.io/jobset-name"
	labelReplicatedJob = "jobset.sigs.k8s.io/replicatedjob-name"

	// settling is how long an obstacle must stand, with no pod moving on, before a run counts as stopped.
	// It is the same for every run: the judge is not told what anyone expects.
	settling = 10 * time.Second
	// patience is a bound that only a run which hangs without a word reaches.
	patience = 90 * time.Second
)

var (
	jobSetKind   = schema.GroupVersionKind{Group: "jobset.x-k8s.io", Version: "v1alpha2", Kind: "JobSet"}
	workloadKind = schema.GroupVersionKind{Group: "kueue.x-k8s.io", Version: "v1beta2", Kind: "Workload"}
)

// Outcome is what has become of a Workflow.
type Outcome struct {
	// Obstacle is what has stopped it, in the words of the part that did. It is "" if every pod of every job has started.
	Obstacle string
	// LeftOut counts the target nodes that the controller has given no job, because they are cordoned or short of GPUs.
	LeftOut int
	// Pods are those of the first job.
	Pods []corev1.Pod
}

// Play runs a Workflow's jobs, one after the other, and removes them when the test ends.
func (s *Stack) Play(t testing.TB, manifest map[string]any) (outcome Outcome) {
	t.Helper()
	ctx, w := t.Context(), &workflow{}
	encoded, err := json.Marshal(manifest)
	testkit.NoError(t, errors.Join(err, json.Unmarshal(encoded, w)))
	t.Cleanup(func() { testkit.NoError(t, s.clear(w.Metadata.Namespace)) })

	nodes, err := s.discover(ctx, w)
	testkit.NoError(t, err)
	groups, leftOut, err := w.partition(nodes)
	outcome.LeftOut = leftOut
	for i, group := range groups {
		var pods []corev1.Pod
		pods, err = s.playJob(t, w.objectsFor(group, i, len(groups)))
		if i == 0 {
			outcome.Pods = pods
		}
		if err != nil {
			break
		}
		if i < len(groups)-1 {
			s.finish(t, pods)
		}
	}
	if err != nil {
		outcome.Obstacle = err.Error()
	}
	return outcome
}

// PlayTrainJob runs a plain one, whatever Gantry would say of it. It returns the obstacle, or "".
func (s *Stack) PlayTrainJob(t testing.TB, trainJob map[string]any) string {
	t.Helper()
	t.Cleanup(func() { testkit.NoError(t, s.clear(testkit.Get(trainJob, "metadata.namespace").(string))) })
	if _, err := s.playJob(t, []map[string]any{trainJob}); err != nil {
		return err.Error()
	}
	return ""
}

// playJob returns the obstacle as its error.
func (s *Stack) playJob(t testing.TB, objects []map[string]any) ([]corev1.Pod, error) {
	var last *unstructured.Unstructured
	for _, fields := range objects {
		encoded, err := json.Marshal(fields)
		last = &unstructured.Unstructured{}
		testkit.NoError(t, errors.Join(err, last.UnmarshalJSON(encoded)))
		if err := s.create(t.Context(), last); err != nil {
			return nil, err
		}
	}
	return settle(t, func() sighting { return s.look(t, client.ObjectKeyFromObject(last)) })
}

// settle looks at a run until it has started, or has been stopped for long enough.
func settle(t testing.TB, look func() sighting) ([]corev1.Pod, error) {
	var before sighting
	began, changed := time.Now(), time.Now()
	for ; ; time.Sleep(200 * time.Millisecond) {
		now := look()
		if now.progress != before.progress || before.obstacle == "" {
			changed = time.Now()
		}
		before = now
		switch outOfTime := time.Since(began) > patience; {
		case now.hasStarted:
			return now.pods, nil
		case now.obstacle != "" && (outOfTime || time.Since(changed) > settling):
			return now.pods, errors.New(now.obstacle)
		case outOfTime:
			t.Fatalf("the run has not started, and nothing says why: %s", now.progress)
		}
	}
}

// runtimeUnseen is how the webhooks of Trainer and Kueue refuse a TrainJob until their caches have its runtime.
var runtimeUnseen = regexp.MustCompile(`(?i)runtime.* not found`)

// create also makes a ComputeDomain's claim template, as NVIDIA's driver does.
func (s *Stack) create(ctx context.Context, created *unstructured.Unstructured) error {
	slowly := wait.Backoff{Duration: 100 * time.Millisecond, Steps: 200}
	err := retry.OnError(slowly, func(err error) bool { return runtimeUnseen.MatchString(err.Error()) }, func() error {
		return s.controller.Create(ctx, created.DeepCopy())
	})
	if channel := testkit.Get(created.Object, "spec.channel.resourceClaimTemplate.name"); err == nil && channel != nil {
		err = s.Client.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "spec": map[string]any{"spec": map[string]any{}},
			"metadata": map[string]any{"namespace": created.GetNamespace(), "name": channel},
		}})
	}
	return client.IgnoreAlreadyExists(err) // the jobs share what is workflow-scoped
}

func (s *Stack) finish(t testing.TB, pods []corev1.Pod) {
	for _, pod := range pods {
		testkit.NoError(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
			return errors.Join(s.Client.Get(t.Context(), client.ObjectKeyFromObject(&pod), &pod), s.setPhase(t.Context(), &pod, corev1.PodSucceeded))
		}))
	}
}

// cleared are the kinds that lead to pods, from the owners down, since no garbage collector runs.
var cleared = [][2]string{
	{"trainer.kubeflow.org/v1alpha1", "TrainJob"}, {"jobset.x-k8s.io/v1alpha2", "JobSet"},
	{"ray.io/v1", "RayService"}, {"ray.io/v1", "RayJob"}, {"ray.io/v1", "RayCluster"},
	{"kubeflow.org/v2beta1", "MPIJob"}, {"kubeflow.org/v1", "PyTorchJob"}, {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet"},
	{"apps/v1", "Deployment"}, {"apps/v1", "ReplicaSet"}, {"apps/v1", "StatefulSet"}, {"batch/v1", "CronJob"},
	{"kueue.x-k8s.io/v1beta2", "Workload"}, {"batch/v1", "Job"}, {"v1", "Pod"}, {"v1", "Service"},
}

func (s *Stack) clear(namespace string) (err error) {
	for _, kind := range cleared {
		all := &unstructured.Unstructured{}
		all.SetGroupVersionKind(schema.FromAPIVersionAndKind(kind[0], kind[1]))
		err = errors.Join(err, s.Client.DeleteAllOf(context.Background(), all, client.InNamespace(namespace), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
	return err
}
