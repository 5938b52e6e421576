package operations

import (
	"context"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestInstallingAgainDisturbsNoBundleAndReadinessFollowsIt(t *testing.T) {
	p, u := env.Launch(t, service(env), "--cert-source=self-signed").Ready(t), operator(t, env)
	hooks := Object(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: gantry}}")
	before := u.Reads(hooks).OK().Object
	NoError(t, env.Install(context.Background(), "default", servicePort(t, env)))
	Equal(t, "the webhooks", before["webhooks"], u.Reads(hooks).Object["webhooks"])

	u.Deletes(hooks).OK()
	harness.Eventually(t, "it is not ready", func() bool { return !isReady(p) })
	NoError(t, env.Install(context.Background(), "default", servicePort(t, env)))
	p.Ready(t)
}

func TestGantrysAccountCanOnlyDryRun(t *testing.T) {
	u := env.User(t)
	c, err := client.New(env.Gantry.Config, client.Options{})
	NoError(t, err)
	runtime := Get(Workflow(t), "spec.dependencies[0]").(map[string]any)
	ctx := context.Background()
	NoError(t, c.Create(ctx, u.Own(runtime), client.DryRunAll))
	Contains(t, fmt.Sprint(c.Create(ctx, u.Own(runtime))), "may only dry-run")

	event := Object(t, "{apiVersion: v1, kind: Event, metadata: {name: e}, source: {component: kubelet}, involvedObject: {namespace: "+u.Namespace+"}}")
	Contains(t, fmt.Sprint(c.Create(ctx, u.Own(event))), "may only dry-run")

	home := operator(t, env)
	Contains(t, fmt.Sprint(c.Create(ctx, home.Own(Object(t, servingSecret, "metadata.name: other")))), "may only dry-run")
	Equal(t, "it may not read other Secrets", true, apierrors.IsForbidden(c.Get(ctx, client.ObjectKey{Namespace: u.Namespace, Name: "a"}, u.Own(Object(t, servingSecret)))))
}

func TestObserveDeniesNothingAndChangesNoSpec(t *testing.T) {
	env.Launch(t, service(env), "--cert-source=self-signed", "--observe").Ready(t)
	u := env.User(t)
	w := Workflow(t, harness.On("aws"), "metadata.annotations[gantry.admission/resolve]: inline", "$trainer.numNodes: ~",
		"spec.overrides: [{when: {}, orchestration: {iterations: 2}}]")
	harness.Eventually(t, "it is called", func() bool { return u.Tries(w).Err == nil })
	u.Tries(w).Has("workflow.resolved $trainer.numNodes (advisory)").Is("spec.orchestration.iterations", "1")
}

func TestGantrysPriorityLevelLendsMostOfItsSeats(t *testing.T) {
	metrics := operator(t, env).MustKubectl(nil, "get", "--raw", "/metrics")
	seats := func(limit string) (count float64) {
		_, rest, _ := strings.Cut(metrics, "apiserver_flowcontrol_"+limit+`_limit_seats{priority_level="gantry"} `)
		_, err := fmt.Sscan(rest, &count)
		NoError(t, err)
		return count
	}
	Equal(t, "it keeps under a third", true, 3*seats("lower") < seats("nominal"))
}
