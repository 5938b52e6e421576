package engine_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type object = map[string]any

// onlyNVIDIA is a policy under which busybox is a banned image.
const onlyNVIDIA = "images: {registries: [nvcr.io/nvidia]}\n"

// onAWS returns a cluster of one H100 node that holds the given objects.
func onAWS(t T, objects ...object) *cluster.Offline {
	nodes, err := cluster.Profile("aws", "h100")
	NoError(t, err)
	files := &cluster.Files{}
	for _, o := range objects {
		files.Hold(&unstructured.Unstructured{Object: o})
	}
	return &cluster.Offline{Nodes: nodes, Files: files}
}

// newEngine takes the text of a policy, after its apiVersion and kind.
func newEngine(t *testing.T, on engine.Cluster, policyText string) *engine.Engine {
	p, err := policyfile.Load(Write(t, "apiVersion: gantry.admission/v1alpha1\nkind: Policy\n"+policyText))
	NoError(t, err)
	return &engine.Engine{Cluster: on, Policy: func() *policy.Policy { return p }}
}

// rulings returns "rule path" for each, with " (advisory)" where it does not deny.
func rulings(verdict engine.Verdict) []string {
	var found []finding.Finding
	for _, ruling := range verdict.Rulings {
		ruling.Advisory = ruling.Action != finding.Deny
		found = append(found, ruling.Finding)
	}
	return Places(found)
}

func validate(t *testing.T, e *engine.Engine, req engine.Request) []string {
	t.Helper()
	req.Namespace = "team"
	verdict, err := e.Validate(t.Context(), req)
	NoError(t, err)
	return rulings(verdict)
}
