package start

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// scene is a Workflow and the cluster around it. In its texts, OWN stands
// for the name of its namespace and of its pool, whose nodes are OWN-0 and up.
type scene struct {
	// nodes has the edits of each. Without any there are two plain ones.
	nodes [][]string
	// labels are the namespace's, as key and value.
	labels []string
	// selector is the one that PodNodeSelector gives the namespace's pods.
	selector string
	// given are further objects. Those in the namespace NEIGHBOUR are another team's.
	given []string
	// edits change a torch Workflow on two nodes.
	edits []string
	// downloads gives it a dataset initializer.
	downloads bool
}

func (s scene) String() string {
	lines := []string{fmt.Sprint("labels: ", s.labels, ", selector: ", s.selector, ", downloads: ", s.downloads)}
	for i, edits := range s.nodes {
		lines = append(lines, fmt.Sprintf("node %d: %s", i, strings.Join(edits, "; ")))
	}
	return strings.Join(slices.Concat(lines, s.given, s.edits), "\n")
}

const plainNode = `
apiVersion: v1
kind: Node
metadata:
  labels: {nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, example.com/pool: OWN}
  annotations: {volumes.kubernetes.io/controller-managed-attach-detach: "true"}
spec: {providerID: "aws:///us-east-1a/i-0"}
status:
  allocatable: {cpu: "96", memory: 1000Gi, ephemeral-storage: 500Gi, pods: "110", hugepages-2Mi: "0", nvidia.com/gpu: "8"}
  conditions: [{type: Ready, status: "True"}]
`

// stage is a scene that exists in the cluster.
type stage struct {
	*harness.User
	// scenery is an account that Gantry only warns, for the other workloads of a scene.
	scenery *harness.User
	t       *testing.T
	names   *strings.Replacer
	given   []map[string]any
	// manifest is what Gantry is asked about.
	manifest map[string]any
	// lastWrites has the resource version of the scene's last object of each kind.
	lastWrites map[string]string
}

// newStage has only a namespace.
func newStage(t *testing.T, labels ...string) *stage {
	u := cluster.User(t, labels...)
	st := &stage{User: u, scenery: u.As(harness.Controller), t: t, lastWrites: map[string]string{}, names: strings.NewReplacer("OWN", u.Namespace, "NEIGHBOUR", u.Namespace+"-neighbour")}
	st.await(u.Own(Object(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")), "metadata")
	return st
}

// surroundings builds all but the run.
func (s scene) surroundings(t *testing.T) *stage {
	st := newStage(t, s.labels...)
	if s.selector != "" {
		st.selectNodes(s.selector)
	}
	if strings.Contains(fmt.Sprint(s.given), "NEIGHBOUR") {
		st.Creates(st.object("{apiVersion: v1, kind: Namespace, metadata: {name: NEIGHBOUR}}")).OK()
		st.await(&unstructured.Unstructured{Object: st.object("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: NEIGHBOUR}}")}, "metadata")
	}

	if s.nodes == nil {
		s.nodes = each(2)
	}
	for i, edits := range s.nodes {
		name := fmt.Sprint("OWN-", i)
		st.add(st.object(plainNode, append([]string{"metadata.name: " + name, "metadata.labels[kubernetes.io/hostname]: " + name}, edits...)...))
	}
	for _, text := range s.given {
		st.given = append(st.given, st.add(st.object(text)))
	}
	if strings.Contains(fmt.Sprint(s.given), "ValidatingAdmissionPolicy") {
		st.awaitPolicies()
	}
	return st
}

func (s scene) build(t *testing.T) *stage {
	st := s.surroundings(t)
	base := []string{harness.On("OWN"), "metadata.namespace: OWN", "$trainer.numNodes: 2", "$trainer.command: [torchrun, train.py]", gpus(8)}
	st.manifest = st.object(YAML(t, Workflow(t)), append(base, s.edits...)...)
	if s.downloads {
		addInitializer(t, st.manifest, st.Namespace)
	}
	return st
}

func (st *stage) object(text string, edits ...string) map[string]any {
	object := Object(st.t, st.names.Replace(text))
	for _, edit := range edits {
		Edit(st.t, object, st.names.Replace(edit))
	}
	return object
}

// settledBy has for some kinds a field that shows that their controller has seen them.
var settledBy = map[string]string{
	"ResourceQuota": "status.hard", "ClusterQueue": "status.conditions", "LocalQueue": "status.conditions", "Job": "status.active",
	"CustomResourceDefinition": "status.conditions[1]",
}

// add creates an object with its status, until the test ends.
func (st *stage) add(fields map[string]any) map[string]any {
	st.t.Helper()
	created := st.Own(fields)
	if Get(fields, "metadata.namespace") == st.names.Replace("NEIGHBOUR") {
		created.SetNamespace(st.names.Replace("NEIGHBOUR"))
	}
	written := created.DeepCopy().Object
	var err error
	harness.Eventually(st.t, "the cluster serves "+created.GetKind(), func() bool {
		err = st.scenery.Create(st.t.Context(), created)
		return !meta.IsNoMatchError(err)
	})
	NoError(st.t, err)
	st.t.Cleanup(func() {
		NoError(st.t, client.IgnoreNotFound(st.Delete(context.Background(), created, client.GracePeriodSeconds(0))))
	})

	if field := settledBy[created.GetKind()]; field != "" {
		st.await(created, field)
	}
	if created.GetKind() == "PersistentVolume" {
		harness.Eventually(st.t, "the binder has the volume", func() bool {
			return st.Get(st.t.Context(), client.ObjectKeyFromObject(created), created) == nil && Get(created.Object, "status.phase") != "Pending"
		})
	}
	if Get(fields, "spec.volumeName") != nil {
		st.await(created, "status.capacity")
	}
	if status := fields["status"]; status != nil && created.GetKind() != "Node" {
		before := client.MergeFrom(created.DeepCopy())
		created.Object["status"] = status
		NoError(st.t, st.Status().Patch(st.t.Context(), created, before))
	}
	st.lastWrites[created.GetKind()] = created.GetResourceVersion()
	st.awaitEffect(created)
	return written
}

// awaitEffect is for the kinds whose effect on others shows in no field of their own.
func (st *stage) awaitEffect(created *unstructured.Unstructured) {
	switch created.GetKind() {
	case "CustomResourceDefinition":
		delete(st.lastWrites, created.GetKind()) // Gantry watches only the Workflow's
		time.Sleep(discoveryMemory)
	case "PriorityClass":
		pod := Object(st.t, probePod, "spec.priorityClassName: "+created.GetName())
		harness.Eventually(st.t, "admission has the class", func() bool { return !strings.Contains(fmt.Sprint(st.Tries(pod).Err), "no PriorityClass") })
	case "Job", "Workload":
		st.awaitReservation()
	case "MutatingAdmissionPolicyBinding":
		harness.Eventually(st.t, "the policy changes a pod", func() bool {
			admitted := st.Tries(Object(st.t, probePod)).Object
			return Get(admitted, "spec.initContainers") != nil || strings.Contains(fmt.Sprint(Get(admitted, "spec.tolerations")), "dedicated")
		})
	}
}

const probePod = "{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {containers: [{name: probe, image: pause}]}}"

// selectNodes returns when PodNodeSelector gives the namespace's pods a selector.
func (st *stage) selectNodes(selector string) {
	st.MustKubectl(nil, "annotate", "namespace", st.Namespace, "scheduler.alpha.kubernetes.io/node-selector="+st.names.Replace(selector))
	harness.Eventually(st.t, "pods get the selector", func() bool { return Get(st.Tries(Object(st.t, probePod)).Object, "spec.nodeSelector") != nil })
}

// How long Gantry remembers that a kind is not served, and that its guard holds. docs/server.md states both.
const (
	discoveryMemory = 2 * time.Second
	guardMemory     = 5 * time.Second
)

// awaitReservation returns when the scene's ClusterQueue shows what a Job has taken of it.
func (st *stage) awaitReservation() {
	queue := st.Own(st.object("{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: OWN}}"))
	harness.Eventually(st.t, "the queue has reserved quota", func() bool {
		err := st.Get(st.t.Context(), client.ObjectKeyFromObject(queue), queue)
		return err == nil && Get(queue.Object, "status.reservingWorkloads") == int64(1)
	})
}

// awaitRight returns when the API server's authorizer has seen a grant. The action is as for `kubectl auth can-i`.
func (st *stage) awaitRight(account string, action ...string) {
	harness.Eventually(st.t, account+" has the right", func() bool { return st.isAllowed(account, action) })
}

func (st *stage) awaitLostRight(account string, action ...string) {
	harness.Eventually(st.t, account+" has lost the right", func() bool { return !st.isAllowed(account, action) })
}

func (st *stage) isAllowed(account string, action []string) bool {
	_, err := st.Kubectl(nil, append([]string{"auth", "can-i", "--as", account}, action...)...)
	return err == nil
}

func (st *stage) await(object *unstructured.Unstructured, field string) {
	st.t.Helper()
	harness.Eventually(st.t, object.GetKind()+" "+object.GetName()+" has "+field, func() bool {
		return st.Get(st.t.Context(), client.ObjectKeyFromObject(object), object) == nil && Get(object.Object, field) != nil
	})
}

// awaitPolicies adds one more. When that holds, so do those before it.
func (st *stage) awaitPolicies() {
	probe := "probe-" + rand.String(5)
	for _, text := range policy(probe, `{apiGroups: [""], resources: [services]`, "object.metadata.name != '"+probe+"'") {
		st.add(st.object(text))
	}
	service := Object(st.t, "{apiVersion: v1, kind: Service, spec: {clusterIP: None}}", "metadata.name: "+probe)
	harness.Eventually(st.t, "the policies hold", func() bool { return st.Tries(service).Err != nil })
}

// ask applies the manifest as a dry-run, once, when Gantry's watches have the scene.
func (st *stage) ask() *harness.Answer {
	for kind, version := range st.lastWrites {
		harness.AwaitWatch(st.t, kind, version)
	}
	return st.Tries(st.manifest)
}

// expect ends the test unless the findings are those.
func (st *stage) expect(want ...string) *harness.Answer {
	st.t.Helper()
	return st.ask().Has(want...)
}
