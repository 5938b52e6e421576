// Package offline gives unit tests the engine on a cluster of files.
package offline

import (
	"context"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// OnlyNVIDIA is a policy under which busybox is a banned image.
const OnlyNVIDIA = "images: {registries: [nvcr.io/nvidia]}\n"

// OnAWS returns a cluster of one H100 node that holds the given objects.
func OnAWS(t testkit.T, objects ...map[string]any) *cluster.Offline {
	nodes, err := cluster.Profile("aws", "h100")
	testkit.NoError(t, err)
	files := &cluster.Files{}
	for _, object := range objects {
		files.Hold(&unstructured.Unstructured{Object: object})
	}
	return cluster.NewOffline(nodes, files)
}

// Engine takes the text of a policy, after its apiVersion and kind.
func Engine(t testkit.T, on cluster.View, policyText string) *engine.Engine {
	document := manifest.Document{Value: testkit.Value(t, "apiVersion: "+policy.APIVersion+"\nkind: Policy\n"+policyText)}
	p, err := policy.Parse(document, adapters.Terms(), os.ReadFile)
	testkit.NoError(t, err)
	return adapters.NewEngine(on, nil, func() *policy.Policy { return p })
}

// Rulings returns "rule path" for each, with " (advisory)" where it does not deny.
func Rulings(verdict engine.Verdict) []string {
	var found []finding.Finding
	for _, ruling := range verdict.Rulings {
		found = append(found, testkit.Heard(ruling.Rule, ruling.Path, ruling.Text, ruling.Action == finding.Deny))
	}
	return testkit.Places(found)
}

// Validate returns the [Rulings] on a request in the namespace "team".
func Validate(t testkit.T, e *engine.Engine, req workload.Request) []string {
	t.Helper()
	req.Namespace = "team"
	verdict, err := e.Validate(context.Background(), req)
	testkit.NoError(t, err)
	return Rulings(verdict)
}
