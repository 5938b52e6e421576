package e2e

import (
	"fmt"
	"reflect"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// Argo CD syncs with kubectl's own code, so these tests give kubectl its account and its field manager.

const (
	argoAccount = "system:serviceaccount:argocd:argocd-application-controller"
	argoManager = "argocd-controller"
)

func argoRuns(u *harness.User, manifest map[string]any, args ...string) (string, error) {
	return u.Kubectl(manifest, append(args, "--as", argoAccount, "--as-group", "system:masters", "--field-manager", argoManager, "-f", "-")...)
}

func mustArgoRun(t *testing.T, u *harness.User, manifest map[string]any, args ...string) string {
	t.Helper()
	output, err := argoRuns(u, manifest, args...)
	NoError(t, err)
	return output
}

// serverSideDiff returns the answer to the dry-run of that diff.
func serverSideDiff(u *harness.User, manifest map[string]any) *harness.Answer {
	return u.As(argoAccount).Applies(manifest, client.FieldOwner(argoManager), client.DryRunAll)
}

func TestArgoCDSeesEveryFieldAsItIsInGit(t *testing.T) {
	u := env.User(t)
	tracked := adaptive(t, "metadata.annotations[argocd.argoproj.io/tracking-id]: app:nvcre.nvidia.com/Workflow:a/demo")
	u.MustKubectl(tracked, "apply", "-f", "-")
	subset(t, "", tracked, u.Reads(tracked).Is(platform, "aws").Object)

	for _, account := range []string{"argocd:argocd-application-controller", "kube-system:argocd-manager"} {
		subset(t, account, adaptive(t), env.User(t).As("system:serviceaccount:"+account).Applies(adaptive(t)).Has().Object)
	}
}

func TestArgoCDGetsAnnotateEvenIfAWorkflowAsksForInline(t *testing.T) {
	u, w := env.User(t), adaptive(t, mode+": inline")
	Contains(t, mustArgoRun(t, u, w, "apply"), "Argo CD never finds a rewritten Workflow in sync")
	mustArgoRun(t, u, Edit(t, w, "spec.overrides[0].orchestration.iterations: 2"), "apply")
	subset(t, "", w, u.Reads(w).Object)
}

func TestArgoCDsServerSideDiffSeesAChangedOverrideOfAnInlineWorkflow(t *testing.T) {
	const timeout = "spec.overrides[0].orchestration.execution.timeoutPerJob: "
	for _, sync := range [][]string{{"apply"}, {"apply", "--server-side", "--force-conflicts"}} {
		u, w := env.User(t), adaptive(t, forced+": aws", timeout+"90s")
		// That diff compares only the fields which the manifest sets.
		isInSync := func() bool {
			predicted, stored := serverSideDiff(u, w).OK().Object, u.Reads(w).Object
			return reflect.DeepEqual(Get(predicted, "spec.overrides"), Get(stored, "spec.overrides"))
		}
		mustArgoRun(t, u, w, sync...)
		Equal(t, "in sync at first", true, isInSync())
		Edit(t, w, timeout+"10m")
		Equal(t, "in sync after a change", false, isInSync())
		mustArgoRun(t, u, w, sync...)
		Equal(t, "in sync again", true, isInSync())
		u.Reads(w).Is("spec.orchestration.execution.timeoutPerJob", "10m0s")
	}
}

func TestAClientSideSyncThatWouldLoseANullIsRefused(t *testing.T) {
	deleting := func(edits ...string) map[string]any {
		return Edit(t, adaptive(t, "$trainer.command: [train]", "spec.overrides[2]: {when: {platform: {equals: aws}}, "+Trainer("{command: null}")+"}"), edits...)
	}
	for name, w := range map[string]map[string]any{"with nodes": deleting(), "with none yet": deleting(harness.On("none"))} {
		_, err := argoRuns(env.User(t), w, "apply")
		if harness.IsKubernetes130() {
			NoError(t, err) // nothing is lost
		} else {
			Contains(t, name+fmt.Sprint(err), "spec.overrides: have nulls", "ServerSideApply=true", "[workflow.override]")
		}
	}

	u := env.User(t)
	mustArgoRun(t, u, deleting(), "apply", "--server-side")
	u.Reads(deleting()).Is("spec.overrides[2].jobTemplate.spec.workload.trainJob.trainer", "{command: null}")

	u = env.User(t)
	mustArgoRun(t, u, deleting("spec.overrides[2]: {when: {}, orchestration: {iterations: 2}}"), "apply")
	_, err := argoRuns(u, deleting(), "apply")
	Contains(t, fmt.Sprint(err), "have nulls")
	u.MustKubectl(deleting(mode+": annotate"), "apply", "-f", "-")
	Contains(t, mustArgoRun(t, u, deleting("spec.orchestration.iterations: 3"), "apply"), "have nulls")
}

func TestAnOutageStopsNoSyncOfAnUnchangedWorkflow(t *testing.T) {
	u, w := env.User(t), adaptive(t)
	mustArgoRun(t, u, w, "apply")
	mustArgoRun(t, u, w, "replace")
	u.Reads(w).Is(platform, "aws")

	env.Outage(t)
	serverSideDiff(u, w).OK()
	mustArgoRun(t, u, w, "replace")
	Contains(t, fmt.Sprint(serverSideDiff(u, adaptive(t, "spec.orchestration.iterations: 2")).Err), "failed calling webhook")
}
