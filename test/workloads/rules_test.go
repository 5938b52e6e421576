package workloads

import (
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/rule"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestTheRulesExamplesOfTheseKinds(t *testing.T) {
	tried := 0
	for id, sample := range rule.Examples() {
		if !slices.ContainsFunc(Shapes, func(shape Shape) bool { return shape.Kind == sample.Kind }) {
			continue
		}
		tried++
		u := user(t)
		args := []string{"--nodes-file", Write(t, u.NodesFile())}
		if sample.Stored != nil {
			u.Applies(sample.Object(sample.Stored)).Has()
			args = append(args, "--base", Write(t, sample.Object(sample.Stored)))
		}
		fails, fixed := sample.Object(sample.Fails), sample.Object(sample.Fixed)
		u.CheckAgrees(string(id), fails, u.Applies(fails, client.DryRunAll).Says("["+string(id)+"]"), args...)
		u.CheckAgrees(string(id), fixed, u.Applies(fixed, client.DryRunAll).Has(), args...)
	}
	Equal(t, "examples", 3, tried)
}
