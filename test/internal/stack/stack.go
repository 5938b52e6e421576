// Package stack is the judge of whether a run starts. It runs the real Trainer, JobSet, Kueue, the other
// operators, kube-controller-manager and kube-scheduler, and stands in for the Workflow controller and for what
// runs on a node. It imports nothing of Gantry's prediction, so that the two cannot share a mistake.
package stack

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// Stack is a cluster that has no nodes yet.
type Stack struct {
	*harness.Env
	// seen is what the judge and the nodes watch.
	seen client.Reader
	// controller has the Workflow controller's account, whose TrainJobs Gantry does not judge.
	controller client.Client
}

// featureGates are on in every part of Kubernetes.
const featureGates = "DRAExtendedResource=true"

// Start returns a Stack to close, also with an error.
func Start() (*Stack, error) {
	err := harness.Make("bin/kube-scheduler")
	if err != nil {
		return &Stack{Env: &harness.Env{}}, err
	}
	s := &Stack{}
	s.Env, err = harness.StartEmpty(crdsOf(append([]project{trainer, jobSet, kueue}, operators...)...), "workloads", sandbox.Flags{
		"disable-admission-plugins": "TaintNodesByCondition",
		"enable-admission-plugins":  "ExtendedResourceToleration,PodNodeSelector",
		"feature-gates":             featureGates + ",MutatingAdmissionPolicy=true",
		"runtime-config":            "admissionregistration.k8s.io/v1beta1=true",
	})
	if err != nil {
		return s, err
	}
	config := rest.CopyConfig(s.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: harness.Controller, Groups: []string{"system:masters"}}
	s.controller, err = client.New(config, client.Options{})
	return s, errors.Join(
		err, s.install(), s.allowTime(),
		launchControllers(s.Env), launchScheduler(s.Env),
		serve(s.Env, "trainer", []project{trainer, jobSet}), serve(s.Env, "kueue", []project{kueue}), serve(s.Env, "operators", operators),
		s.watch(),
	)
}

// allowTime gives the workloads' webhooks as long as the others have, since twenty scenes share two cores with a dozen controllers.
func (s *Stack) allowTime() error {
	var configuration admissionv1.ValidatingWebhookConfiguration
	if err := s.Client.Get(context.Background(), client.ObjectKey{Name: "gantry"}, &configuration); err != nil {
		return err
	}
	for i := range configuration.Webhooks {
		configuration.Webhooks[i].TimeoutSeconds = new(int32(10))
	}
	return s.Client.Update(context.Background(), &configuration)
}

// StartTrainerWebhooks starts a cluster with the sandbox's nodes, in which Trainer judges TrainJobs and nothing runs them.
func StartTrainerWebhooks() (*harness.Env, error) {
	e, err := harness.Start(crdsOf(trainer), "default")
	if err != nil {
		return e, err
	}
	return e, serve(e, "trainer", []project{trainer}, "--webhooks-only")
}

func (s *Stack) watch() error {
	watched, err := cache.New(s.Config, cache.Options{Scheme: s.Client.Scheme(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}
	s.seen = watched
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- watched.Start(ctx) }()
	s.OnClose(func() error {
		stop()
		return <-ended
	})
	_, err = watched.GetInformer(ctx, &corev1.Pod{})
	if watched.WaitForCacheSync(ctx) {
		go s.runNodes(ctx)
	}
	return err
}
