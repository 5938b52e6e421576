package workloads

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli/plan"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// researcher returns the flags of someone who may do anything in the user's namespace, and nothing outside it.
func researcher(t *testing.T, u *harness.User) []string {
	u.MustKubectl(nil, "create", "rolebinding", "researcher", "--clusterrole", "cluster-admin", "--user", u.Namespace)
	awaitRight(t, u, "create", "jobs.batch")
	return []string{"--as", u.Namespace}
}

func awaitRight(t *testing.T, u *harness.User, verb, resource string) {
	harness.Eventually(t, "the right is in force", func() bool {
		_, err := u.Kubectl(nil, "auth", "can-i", verb, resource, "--as", u.Namespace)
		return err == nil
	})
}

func gang(t T, pods int) map[string]any {
	return onAWS(t, "Job", pods, "spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", pods))
}

func summary(w plan.Workload) string {
	return fmt.Sprint(w.Outlook, " ", ptr.Deref(w.LargestNow, -1), " ", ptr.Deref(w.LargestEver, -1))
}

func TestAResearcherGetsThePlanThroughTheWebhook(t *testing.T) {
	u := user(t)
	as := researcher(t, u)
	for pods, want := range map[int]string{2: "starts 4 4", 6: "never 4 4"} {
		planned, _ := u.Plans(gang(t, pods), as...)
		Equal(t, "the plan", want, summary(planned))
		Equal(t, "the funnel", 8, len(planned.Funnel.Stages))
	}
	planned, _ := u.Plans(Workflow(t, harness.On("aws"), "$trainer.numNodes: 2"), as...)
	Equal(t, "the plan of a Workflow", "starts 4 4", summary(planned))

	withToken := Edit(t, gang(t, 2), "spec.template.spec.containers[0].envFrom: [{secretRef: {name: token}}]")
	planned, _ = u.Plans(withToken, as...)
	Equal(t, "the plan with a Secret that is missing, which only the researcher can tell", "waits 0 4", summary(planned))
	u.MustKubectl(nil, "create", "secret", "generic", "token")
	planned, _ = u.Plans(withToken, as...)
	Equal(t, "and with the Secret: "+planned.Reason, "starts 4 4", summary(planned))

	stdout, _, code := u.Gantry(gang(t, 6), append([]string{"check", "--dry-run", "-"}, as...)...)
	Equal(t, "the exit code of check", 1, code)
	Contains(t, stdout, "parallelism: 4 fits")
	Equal(t, "what is stored", "", u.MustKubectl(nil, "get", "jobs.batch,workflows,pods", "--output=name"))
}

func TestWithoutTheWebhookAResearcherNeedsTheShippedRole(t *testing.T) {
	u := user(t)
	as := researcher(t, u)
	env.Outage(t)
	for _, manifest := range []map[string]any{gang(t, 6), Workflow(t, harness.On("aws"))} {
		planned, code := u.Plans(manifest, as...)
		Equal(t, "the plan", "unknown -1 -1", summary(planned))
		Equal(t, "the exit code", 0, code)
		Contains(t, planned.Reason, "nodes", "list")
	}

	u.MustKubectl(nil, "apply", "--kustomize", Root("config", "researcher"))
	u.MustKubectl(nil, "create", "clusterrolebinding", u.Namespace, "--clusterrole", "gantry-researcher", "--user", u.Namespace)
	awaitRight(t, u, "list", "nodes")
	for _, manifest := range []map[string]any{gang(t, 2), Workflow(t, harness.On("aws"), "$trainer.numNodes: 2")} {
		planned, _ := u.Plans(manifest, as...)
		Equal(t, "the plan with the role: "+planned.Reason, "starts 4 4", summary(planned))
	}
}

func TestEachKindHasAPlanOnTheClusterAndOnASnapshot(t *testing.T) {
	u := user(t)
	snapshot := Write(t, u.NodesFile())
	for _, shape := range Shapes {
		want := "starts 4 4"
		switch shape.Kind {
		case "Pod":
			want = "starts 1 1"
		case "LeaderWorkerSet":
			want = "starts 2 2" // groups of two
		}
		for _, args := range [][]string{nil, {"--snapshot", snapshot}} {
			planned, _ := u.Plans(onAWS(t, shape.Kind, 2), args...)
			Equal(t, fmt.Sprint(shape.Kind, args, planned.Reason), want, summary(planned))
		}
	}
}

func TestAPlanOffersOtherGPUsThatAreFree(t *testing.T) {
	u := user(t)
	busy := u.Creates(onAWS(t, "Pod", 1, "spec.nodeName: aws-0")).OK().Object
	defer u.Deletes(busy, client.GracePeriodSeconds(0))

	text, _, _ := u.Gantry(Edit(t, gang(t, 4), "spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]: 4", "spec.completions: 8", "spec.parallelism: 8"), "plan", "-")
	Contains(t, text, "waits: the nodes hold only parallelism: 6 now")
	Equal(t, "an offer of too few GPUs", false, strings.Contains(text, "would start"))
	for line := range strings.Lines(text) {
		Equal(t, "fits 100 columns, with no colour: "+line, true, len(line) <= 101 && !strings.Contains(line, "\x1b"))
	}

	oneEach := []string{"spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]: 4", "spec.template.spec.containers[0].resources.limits.cpu: 100"}
	text, _, _ = u.Gantry(Edit(t, gang(t, 4), oneEach...), "plan", "-")
	Contains(t, strings.Join(strings.Fields(text), " "), "in use now 3 3 pods <- binds", "start now with NVIDIA-GB200 GPUs, by the nodeSelector example.com/pool: gcp")

	text, _, _ = u.Gantry(nil, "nodes")
	Contains(t, strings.Join(strings.Fields(text), " "), "aws-0 aws h100 8 (allocatable) 0 ", "gb200 4 16 16 4", "h100 4 32 24 3")
}

func TestSlipsThatWasteTheGPUsAreWarnedOf(t *testing.T) {
	const container = "spec.template.spec.containers[0]"
	u := user(t)
	for edit, at := range map[string]string{
		".resources.requests.memory: 512m":                         ".resources.requests[memory]",
		".resources.limits.memory: 512":                            ".resources.limits[memory]",
		".command: [torchrun, --nproc-per-node, '16', train.py]":   ".command",
		".args: ['torchrun --nproc_per_node=9 train.py']":          ".args",
		".env: [{name: PET_NPROC_PER_NODE, value: '16'}]":          ".env[0].value",
		".command: [torchrun, --nproc-per-node=8, --epochs, '90']": "",
		".args: ['torchrun --nproc_per_node=$GPUS train.py']":      "",
	} {
		if answer := u.Tries(Edit(t, gang(t, 1), container+edit)); at == "" {
			answer.Has()
		} else {
			answer.Has("workload.waste " + container + at + " (advisory)")
		}
	}
	u.Tries(onAWS(t, "PyTorchJob", 1, "spec.nprocPerNode: '16'")).Has("workload.waste spec.nprocPerNode (advisory)")
	u.Tries(Workflow(t, harness.On("aws"), "$trainer.numProcPerNode: 16", "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8")).Says("starts 16 processes in a container with 8 GPUs")
}

func TestTheLimitThatBindsNeverTakesThePlaceOfOneThatDenies(t *testing.T) {
	u := user(t)
	u.MustKubectl(nil, "create", "quota", "team", "--hard", "requests.nvidia.com/gpu=16")
	u.Tries(gang(t, 6)).Has("fit.quota spec.parallelism").Says("parallelism: 2 fits")
	u.As(harness.Flux).Tries(gang(t, 6)).Has("fit.gpus spec.parallelism").Says("parallelism: 2 fits")
	env.SetPolicy(t, "rules: {fit.quota: warn}")
	u.Tries(gang(t, 6)).Has("fit.gpus spec.parallelism").Says("parallelism: 2 fits")
}
