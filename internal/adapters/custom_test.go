package adapters_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestCostlyRulesThatOnlyAuditChangeNoVerdict(t *testing.T) {
	const (
		data    = "object.spec.dependencies[1].data"
		costly  = "- {id: custom.costly-%d, action: audit, expression: '" + data + ".all(a, " + data + ".all(b, a.size() + b.size() > 0))'}\n"
		denying = "- {id: custom.short, expression: '" + data + `.all(a, a != "long")'}`
	)
	policy := "custom:\n" + fmt.Sprintf(costly, 1) + fmt.Sprintf(costly, 2) + fmt.Sprintf(costly, 3) + denying
	var keys strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&keys, "k%d: a, ", i)
	}
	for last, want := range map[string][]string{"a": nil, "long": {"custom.short spec"}} {
		workflow := Workflow(t, "spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {"+keys.String()+last+": a}}")
		verdict, err := offline.Engine(t, offline.OnAWS(t), policy).Validate(t.Context(), workload.Request{Object: workflow, Namespace: "team"})
		NoError(t, err)
		denials := verdict.With(finding.Deny)
		Equal(t, "the denials", want, Places(denials))
		Equal(t, "a denial is for want of time", false, strings.Contains(fmt.Sprint(denials), "limit of time"))
	}
}

// withoutNamespaces is a cluster whose Namespaces cannot be read.
type withoutNamespaces struct{ *cluster.Offline }

func (withoutNamespaces) Namespace(context.Context, string) (*corev1.Namespace, error) {
	return nil, errors.New("no route")
}

func TestARuleThatCannotBeJudgedDecidesOnlyIfItDenies(t *testing.T) {
	const rule = "rules: {preflight.unverified: deny}\ncustom: [{id: custom.team, action: %s, expression: has(namespaceObject.metadata.labels)}]"
	for action, want := range map[string]string{"deny": "preflight.unverified spec", "audit": "preflight.unverified spec (advisory)"} {
		e := offline.Engine(t, withoutNamespaces{offline.OnAWS(t)}, fmt.Sprintf(rule, action))
		Equal(t, action, []string{want}, offline.Validate(t, e, workload.Request{Object: Workflow(t)}))
	}
}

func TestARuleOnTheNamespaceLeavesClusterScopedKindsAlone(t *testing.T) {
	namespace := Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {other: a}}}")
	e := offline.Engine(t, offline.OnAWS(t, namespace), `custom: [{id: custom.team, expression: "'team' in namespaceObject.metadata.labels"}]`)
	for _, object := range []map[string]any{Template(t), Runtime(t, "kind: ClusterTrainingRuntime")} {
		verdict, err := e.Validate(t.Context(), workload.Request{Object: object})
		NoError(t, err)
		Equal(t, fmt.Sprint(object["kind"]), []string{}, offline.Rulings(verdict))
	}
	Equal(t, "a namespaced runtime", []string{"custom.team spec"}, offline.Validate(t, e, workload.Request{Object: Runtime(t)}))
}

func TestNoRuleKeepsAFinalizerOnWhatIsBeingDeleted(t *testing.T) {
	const (
		deleted    = "metadata.deletionTimestamp: '2026-01-01T00:00:00Z'"
		held       = "metadata.finalizers: [example.com/hold]"
		relabelled = "metadata.labels: {phase: done}"
	)
	e := offline.Engine(t, offline.OnAWS(t), `custom: [{id: custom.labels, expression: "!has(object.metadata.labels) || object.metadata.labels.exists(key, key == 'owner')"}]`)
	for name, c := range map[string]struct {
		old, updated, want []string
	}{
		"the finalizer goes":              {old: []string{deleted, held}, updated: []string{deleted, relabelled}},
		"the finalizer stays":             {old: []string{deleted, held}, updated: []string{deleted, held, relabelled}, want: []string{"custom.labels spec"}},
		"the object is not being deleted": {old: []string{held}, updated: []string{relabelled}, want: []string{"custom.labels spec"}},
	} {
		Equal(t, name, c.want, offline.Validate(t, e, workload.Request{Old: Workflow(t, c.old...), Object: Workflow(t, c.updated...)}))
	}
}

func TestAnExemptUserHearsThatTheWorkflowWillBeRefused(t *testing.T) {
	const exempt = "exempt: {users: [admin]}\n"
	for name, c := range map[string]struct {
		policy    string
		object    map[string]any
		isRefused bool
	}{
		"a foreign image":                 {policy: offline.OnlyNVIDIA, object: WorkloadRun(t, "spec.image: busybox:1"), isRefused: true},
		"also in a Certification":         {policy: offline.OnlyNVIDIA, object: Certification(t, "spec.image: busybox:1"), isRefused: true},
		"a rule for both kinds":           {policy: "custom: [{id: custom.small, expression: run.nodes < 2}]", object: WorkloadRun(t), isRefused: true},
		"a rule for the run alone":        {policy: "custom: [{id: custom.small, kinds: [WorkloadRun], expression: run.nodes < 2}]", object: WorkloadRun(t)},
		"a Workflow of one's own":         {policy: offline.OnlyNVIDIA, object: Workflow(t, "$trainer.image: busybox:1")},
		"a controller that is exempt too": {policy: offline.OnlyNVIDIA + "controller: {users: [admin]}", object: WorkloadRun(t, "spec.image: busybox:1")},
	} {
		t.Run(name, func(t *testing.T) {
			request := workload.Request{Object: c.object, Namespace: "team", User: authenticationv1.UserInfo{Username: "admin"}}
			verdict, err := offline.Engine(t, offline.OnAWS(t), exempt+c.policy).Validate(t.Context(), request)
			NoError(t, err)
			warnings := verdict.With(finding.Warn)
			Equal(t, "admitted with a warning", true, !verdict.Denied() && len(warnings) > 0)
			saysSo := func(f finding.Finding) bool { return strings.Contains(f.Message(), "its Workflow will be refused") }
			Equal(t, "it says so", c.isRefused, slices.ContainsFunc(warnings, saysSo))
		})
	}
}
