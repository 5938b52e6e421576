package workloads

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var webhookCalls = regexp.MustCompile(`(?m)^apiserver_admission_webhook_request_total\{.*workloads\.gantry\.admission.*\} (\d+)$`)

// calls counts those of the workloads' webhooks, by the API server's own metric.
func calls(t *testing.T, u *harness.User) (total int) {
	for _, series := range webhookCalls.FindAllStringSubmatch(u.MustKubectl(nil, "get", "--raw", "/metrics"), -1) {
		count, err := strconv.Atoi(series[1])
		NoError(t, err)
		total += count
	}
	return total
}

func TestWhatAsksForNoAcceleratorOrIsTheSystemsNeverReachesGantry(t *testing.T) {
	u := user(t)
	before := calls(t, u)
	for _, shape := range Shapes {
		u.Tries(onAWS(t, shape.Kind, 2, "$workers.spec.containers[0].resources.limits: {cpu: 999, hugepages-2Mi: 2Mi, nvidia.com/gpu: 0}")).Has()
		for _, namespace := range []string{"kube-system", "gantry-system"} {
			there := u.As("")
			there.Namespace = namespace
			Equal(t, "findings in "+namespace, 0, len(there.Tries(onAWS(t, shape.Kind, 2, tooMany)).Findings()))
		}
	}
	Equal(t, "calls", before, calls(t, u))

	u.Tries(onAWS(t, "Job", 2)).Has()
	Equal(t, "calls, with a Job that asks for GPUs", before+1, calls(t, u))
}

func TestTheWebhooksFailOpen(t *testing.T) {
	env.Outage(t)
	for _, shape := range Shapes {
		user(t).Tries(onAWS(t, shape.Kind, 2, tooMany)).Has()
	}
}

func TestAnUpdateThatAsksForNothingNewIsNeverRefused(t *testing.T) {
	u := user(t)
	stored := map[string]map[string]any{}
	for _, shape := range Shapes {
		stored[shape.Kind] = u.Creates(onAWS(t, shape.Kind, 2, "$workers.spec.containers[0].resources.limits.cpu: 1000m")).Has().Object
	}
	env.SetPolicy(t, noGPUs)

	for _, shape := range Shapes {
		t.Run(shape.Kind, func(t *testing.T) {
			update := func(edits ...string) error {
				changed := u.Own(stored[shape.Kind])
				for _, edit := range edits {
					Edit(t, changed.Object, shape.Place(edit))
				}
				return u.Update(t.Context(), changed, client.DryRunAll)
			}
			// This is how a controller's own types spell the object.
			NoError(t, update("metadata.finalizers: [example.com/held]", "$workers.spec.containers[0].resources.limits.cpu: '1'", "$workers.spec.hostIPC: false"))
			if shape.Count != "" {
				NoError(t, update("$count: 1"))
				Contains(t, fmt.Sprint(update("$count: 3")), "[custom.no-gpus]")
			}
		})
	}

	u.Patches(stored["Job"], "{spec: {suspend: true}}").Has()
	u.MustKubectl(nil, "scale", "deployment/run", "--replicas=3")
	u.MustKubectl(nil, "patch", "deployment/run", "--subresource=status", "--type=merge", "--patch", `{"status": {"replicas": 1}}`)
	Contains(t, u.MustKubectl(nil, "rollout", "restart", "deployment/run"), "Warning:", "[custom.no-gpus]", "restarted")
}

// withRights returns a client that has only the rights of a role.
func withRights(t *testing.T, u *harness.User, name, rules string) *harness.User {
	role := Object(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}", "metadata.name: "+u.Namespace+name, "rules: "+rules)
	u.Creates(role).OK()
	u.MustKubectl(nil, "create", "clusterrolebinding", u.Namespace+name, "--clusterrole", u.Namespace+name, "--serviceaccount", "default:"+name)

	config := rest.CopyConfig(env.Config)
	config.Impersonate.UserName = "system:serviceaccount:default:" + name
	limited := u.As("")
	var err error
	limited.Client, err = client.New(config, client.Options{Mapper: u.RESTMapper()})
	NoError(t, err)
	harness.Eventually(t, "the role is in force", func() bool { return limited.Tries(onAWS(t, "Pod", 1)).Err == nil })
	return limited
}

func TestOnlyAnOwnersControllerIsSparedByAnOwnerReference(t *testing.T) {
	const createsPods = "{apiGroups: [''], resources: [pods], verbs: [create]}"
	u := user(t)
	owner := u.Creates(onAWS(t, "Job", 1)).Has().Object
	owned := onAWS(t, "Pod", 1, tooMany,
		fmt.Sprintf("metadata.ownerReferences: [{apiVersion: batch/v1, kind: Job, name: run, uid: %s, controller: true}]", Get(owner, "metadata.uid")))
	denial := "fit.gpus " + ShapeOf("Pod").Place(gpus)

	u.Tries(owned).Has(denial)
	withRights(t, u, "pipeline", "["+createsPods+"]").Tries(owned).Has(denial)
	withRights(t, u, "controller", "["+createsPods+", {apiGroups: [batch], resources: [jobs/finalizers], verbs: [update]}]").Tries(owned).Has()
}
