package workflow_test

import (
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/policy"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/internal/workload"
)

const (
	asksFor  = "metadata.annotations[gantry.admission/resolve]: "
	forces   = "metadata.annotations[gantry.admission/platform]: "
	platform = "metadata.annotations[nvcrectl.nvidia.com/detected-platform]"
)

// threeOnAWS returns a Workflow whose override sets three iterations on aws.
func threeOnAWS(t T, edits ...string) map[string]any {
	w := Workflow(t, "spec.overrides: [{when: {platform: {equals: aws}}, orchestration: {iterations: 3}}]")
	crd.Workflow().Default(Edit(t, w, edits...))
	return w
}

func withoutNodes() *cluster.Offline { return cluster.NewOffline(cluster.Nodes{}, &cluster.Files{}) }

func TestWhatACreateStores(t *testing.T) {
	type stored struct {
		Mode                 policy.Mode
		Platform, Iterations any
		Rulings              []string
	}
	inline := stored{Mode: policy.Inline, Platform: "aws", Iterations: int64(3)}
	annotated := stored{Mode: policy.Annotate, Platform: "aws", Iterations: int64(1)}
	for name, c := range map[string]struct {
		edits         []string
		user, manager string
		noNodes       bool
		want          stored
	}{
		"a person gets inline":    {want: inline},
		"Flux gets annotate":      {user: "system:serviceaccount:flux-system:kustomize-controller", want: annotated},
		"Terraform gets annotate": {manager: "Terraform", want: annotated},
		"a Workflow can ask":      {edits: []string{asksFor + "annotate"}, want: annotated},
		"a forced platform is resolved in place": {
			edits: []string{forces + "gcp"}, manager: "kustomize-controller",
			want: stored{Mode: policy.Inline, Platform: "gcp", Iterations: int64(1)},
		},
		"with no nodes nothing is stamped": {
			noNodes: true,
			want:    stored{Iterations: int64(1), Rulings: []string{"workflow.left-unresolved spec.overrides (advisory)"}},
		},
		"a patch that fails is denied": {
			edits: []string{"spec.overrides[0].jobTemplatePatch: [{op: remove, path: /gone}]"},
			want:  stored{Iterations: int64(1), Rulings: []string{"workflow.override spec.overrides[0].jobTemplatePatch[0]"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			on := offline.OnAWS(t)
			if c.noNodes {
				on = withoutNodes()
			}
			req := workload.Request{Object: threeOnAWS(t, c.edits...), User: authenticationv1.UserInfo{Username: c.user}, FieldManager: c.manager}
			out, verdict, err := offline.Engine(t, on, "").Mutate(t.Context(), req)
			NoError(t, err)

			got := stored{Platform: Get(out, platform), Iterations: Get(out, "spec.orchestration.iterations"), Rulings: offline.Rulings(verdict)}
			if record, _ := reapply.Read(out); record != nil {
				got.Mode = record.Mode
			}
			Equal(t, "what is stored", c.want, got)
		})
	}
}

func TestAReplaceThatOnlyANewWorkflowCouldMakeIsFrozen(t *testing.T) {
	e := offline.Engine(t, offline.OnAWS(t), "")
	old, _, err := e.Mutate(t.Context(), workload.Request{Object: threeOnAWS(t)})
	NoError(t, err)
	for name, c := range map[string]struct {
		edit string
		want []string
	}{
		"the orchestration may change": {edit: "spec.overrides[0].orchestration.iterations: 4"},
		"the workload may not":         {edit: "$trainer.numNodes: 2", want: []string{"workflow.frozen $trainer.numNodes"}},
		"nor may the mode":             {edit: asksFor + "annotate", want: []string{"workflow.frozen metadata.annotations[gantry.admission/resolve]"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, verdict, err := e.Mutate(t.Context(), workload.Request{Object: threeOnAWS(t, c.edit), Old: old})
			NoError(t, err)
			Equal(t, "rulings", c.want, offline.Rulings(verdict))
		})
	}
}

func TestWithoutNodesOnlyWhatNoOverrideCouldMendIsDenied(t *testing.T) {
	const badName = "{apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}}"
	const noNodes = "workflow.no-nodes spec.orchestration.target (advisory)"
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"a missing size":      {edits: []string{"$trainer.numNodes: ~"}, want: "workflow.resolved $trainer.numNodes (advisory)"},
		"with no overrides":   {edits: []string{"$trainer.numNodes: ~", "spec.overrides: ~"}, want: "workflow.resolved $trainer.numNodes"},
		"a faulty dependency": {edits: []string{"spec.dependencies[1]: " + badName}, want: "preflight.dry-run spec.dependencies[1].metadata.name"},
		"one that an override names": {
			edits: []string{"spec.dependencies[1]: " + badName, "spec.overrides[0].dependencies: [" + badName + "]"},
			want:  "preflight.dry-run spec.dependencies[1].metadata.name (advisory)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := offline.Validate(t, offline.Engine(t, withoutNodes(), ""), workload.Request{Object: threeOnAWS(t, c.edits...)})
			Equal(t, "rulings", []string{c.want, noNodes}, got)
		})
	}
}

func TestRenderFindsWhatTheWebhooksDo(t *testing.T) {
	on := offline.OnAWS(t)
	e := offline.Engine(t, on, offline.OnlyNVIDIA)
	for _, override := range []string{Trainer("{image: busybox:1}"), Trainer("{numNodes: -1}"), Trainer("{env: [{name: PET_NNODES}]}")} {
		req := workload.Request{Object: Workflow(t, "spec.overrides: [{when: {}, "+override+"}]"), Namespace: "team"}
		_, admitted, err := e.Admit(t.Context(), req, engine.NewManifest(req.Object, crd.Workflow()))
		NoError(t, err)
		rendered, err := workflow.Render(t.Context(), e, req, workflow.RenderOptions{DryRun: true})
		NoError(t, err)
		Equal(t, override+" is denied", true, admitted.Denied())
		Equal(t, override, offline.Rulings(admitted), offline.Rulings(rendered.Verdict))
	}
}
