package adapters_test

import (
	"context"
	"errors"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// silent is a cluster whose calls end only with their context.
type silent struct{ *cluster.Offline }

func (silent) IsRemote() bool { return true }

func unanswered(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func (silent) DryRun(ctx context.Context, _ *unstructured.Unstructured) ([]string, error) {
	return nil, unanswered(ctx)
}

func (silent) InstanceNames(ctx context.Context, _, _ string) ([]types.NamespacedName, error) {
	return nil, unanswered(ctx)
}

func (silent) Instances(ctx context.Context, _, _ string, _ func(*catalog.Instance)) error {
	return unanswered(ctx)
}

func TestRunningOutOfTimeTurnsNoDenialIntoAPass(t *testing.T) {
	const (
		dependency = "preflight.unverified spec.dependencies[0]"
		instances  = "preflight.unverified spec"
		advisory   = " (advisory)"
	)
	flux := authenticationv1.UserInfo{Username: "system:serviceaccount:flux-system:kustomize-controller"}
	edited := Workflow(t, "spec.orchestration.iterations: 2")
	for name, c := range map[string]struct {
		req    workload.Request
		policy string
		want   string
	}{
		"a slow API server only warns": {req: workload.Request{Object: Workflow(t)}, want: dependency + advisory},
		"a short timeout denies":       {req: workload.Request{Object: Workflow(t), Hurried: true}, want: dependency},
		"also in an update":            {req: workload.Request{Object: edited, Old: Workflow(t), Hurried: true}, want: dependency},
		"also where the policy hides doubts": {
			req: workload.Request{Object: Workflow(t), Hurried: true}, policy: "rules: {preflight.unverified: off}", want: dependency,
		},
		"but not where no answer could deny": {
			req:  workload.Request{Object: Workflow(t), Hurried: true, User: authenticationv1.UserInfo{Username: nvcre.ControllerUser}},
			want: dependency + advisory,
		},
		"a doubt that denies is no old fault": {
			req: workload.Request{Object: edited, Old: Workflow(t)}, policy: "rules: {preflight.unverified: deny}", want: dependency,
		},
		"a delete":                          {req: workload.Request{Old: Template(t)}, want: instances},
		"a delete by a GitOps account":      {req: workload.Request{Old: Template(t), User: flux}, want: instances},
		"an upgrade":                        {req: workload.Request{Old: Template(t), Object: Template(t, "spec.version: 1.3.0")}, want: instances},
		"an upgrade that announces a break": {req: workload.Request{Old: Template(t), Object: Template(t, "spec.version: 2.0.0")}, want: instances + advisory},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
			defer cancel()
			c.req.Namespace = "team"
			verdict, err := offline.Engine(t, silent{offline.OnAWS(t)}, c.policy).Validate(ctx, c.req)
			NoError(t, err)
			Equal(t, "rulings", []string{c.want}, offline.Rulings(verdict))
		})
	}
}

// untouchable fails the test on any dry-run.
type untouchable struct {
	*cluster.Offline
	t *testing.T
}

func (c untouchable) DryRun(context.Context, *unstructured.Unstructured) ([]string, error) {
	c.t.Error("a dry-run was made")
	return nil, nil
}

func TestWorkStopsWhenTheCallerHasGone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := offline.Engine(t, untouchable{Offline: offline.OnAWS(t), t: t}, "").Validate(ctx, workload.Request{Object: Workflow(t), Namespace: "team"})
	Equal(t, "it gave up", true, errors.Is(err, context.Canceled))
}
