package start

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestGantrysAccountCreatesNoWorkloadForReal(t *testing.T) {
	st := scene{}.build(t)
	gantry, err := client.New(cluster.Gantry.Config, client.Options{})
	NoError(t, err)
	var tried []string
	for _, object := range st.predicted() {
		if kind := object["kind"]; kind == "JobSet" || kind == "Pod" || object["apiVersion"] == "batch/v1" {
			Edit(t, object, "metadata.ownerReferences: ~")
			if kind == "Job" {
				Edit(t, object, "spec.manualSelector: true") // it has the one that its dry-run was given
			}
			Contains(t, fmt.Sprint(gantry.Create(t.Context(), st.Own(object))), "may only dry-run")
			tried = append(tried, kind.(string))
		}
	}
	Equal(t, "kinds", []string{"JobSet", "Job", "Pod"}, tried)
}

// replace puts an edited copy of a part of Gantry's install in its place, until the test ends.
func (st *stage) replace(reference string, edit func(installed map[string]any)) (restore func()) {
	installed := st.Reads(st.object(reference)).OK().Object
	Edit(st.t, installed, "metadata.resourceVersion: ~")
	edited := st.Own(installed).Object
	edit(edited)
	swap := func(object map[string]any) {
		st.Deletes(installed).OK()
		st.Creates(object).OK()
	}
	swap(edited)
	restore = sync.OnceFunc(func() { swap(installed) })
	st.t.Cleanup(restore)
	return restore
}

const gantrysAccount = "system:serviceaccount:gantry-system:gantry"

func TestNoPodIsSentUnlessTheGuardBindsGantrysAccount(t *testing.T) {
	// Only a Pod's dry-run could show this refusal.
	st := scene{given: podPolicy("false")}.build(t)
	st.expect("preflight.admission $pod")

	restore := st.replace("{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: gantry-dry-run-only}}",
		func(guard map[string]any) {
			Edit(t, guard, `spec.matchConditions[0].expression: "request.userInfo.username == 'system:serviceaccount:elsewhere:gantry'"`)
		})
	st.awaitPolicies()
	time.Sleep(guardMemory)
	st.expect("preflight.unverified $pod (advisory)").Says("gantry-dry-run-only does not bind")
	restore()
	st.awaitPolicies()
}

func TestWithoutThePermissionWhatIsInUseIsNotChecked(t *testing.T) {
	st := scene{given: []string{occupant(0, holdsGPUs(8), "")}}.build(t)
	st.expect("fit.busy " + gpuLimit + " (advisory)")

	restart := func() { NoError(t, errors.Join(cluster.StopGantry(), cluster.StartGantry())) }
	withhold := func(name string) (restore func()) {
		return st.replace("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "+name+"}}", func(role map[string]any) {
			role["rules"] = slices.DeleteFunc(role["rules"].([]any), func(rule any) bool { return fmt.Sprint(Get(rule, "resources")) == "[pods]" })
		})
	}
	restore, restoreForAudit := withhold("gantry"), withhold("gantry-workloads")
	st.awaitLostRight(gantrysAccount, "list", "pods", "--all-namespaces")
	restart()
	harness.Eventually(t, "the log says so", func() bool { return strings.Contains(cluster.Log.String(), "no permission to list and watch pods") })
	st.expect()

	_, stderr, _ := st.Gantry(st.manifest, "render", "--dry-run", "--as", gantrysAccount, "-")
	Contains(t, stderr, "Not checked: what is in use on the nodes now (no permission to list and watch pods)")

	restore()
	restoreForAudit()
	st.awaitRight(gantrysAccount, "list", "pods", "--all-namespaces")
	restart()
}

func TestSecretsAreLookedUpOnlyWhereThatIsGranted(t *testing.T) {
	const missing = "preflight.reference $trainer.env[0].valueFrom.secretKeyRef (advisory)"
	s := scene{
		given: []string{"{apiVersion: v1, kind: Secret, metadata: {name: hub}, stringData: {password: hunter2}}"},
		edits: []string{"$trainer.env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token}}}]"},
	}
	st := s.build(t)
	st.expect()
	found, _ := st.Checks(st.manifest, "--dry-run")
	Equal(t, "what a caller who may read it finds", []string{missing}, Places(found))

	st.MustKubectl(nil, "apply", "-k", Root("config", "secrets"))
	t.Cleanup(func() { st.MustKubectl(nil, "delete", "-k", Root("config", "secrets")) })
	st = s.build(t)
	st.awaitRight(gantrysAccount, "get", "secrets")
	answer := st.expect(missing).Says(`no key "token"`)
	Equal(t, "the Secret's keys or values show", false, strings.Contains(answer.String(), "password") || strings.Contains(answer.String(), "hunter2"))
	Contains(t, cluster.Play(t, st.manifest).Obstacle, "couldn't find key")
}
