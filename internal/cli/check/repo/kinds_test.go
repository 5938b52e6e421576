package repo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestASlipInTheKindIsNotTakenForAnotherProjects(t *testing.T) {
	for header, want := range map[[2]string]string{
		{"nvcre.nvidia.com/v1alpha1", "Workflwo"}:            ":2: no cluster serves this; write apiVersion: nvcre.nvidia.com/v1alpha1 and kind: Workflow",
		{"nvcre.nvidia.com/v1alpha1", "WORKFLOW"}:            "kind: Workflow",
		{"nvcre.nvidia.com/v1alpha1", "Ｗｏｒｋｆｌｏｗ"}:            "kind: Workflow",
		{"nvcre.nvida.com/v1alpha1", "Workflow"}:             ":1: no cluster serves this",
		{"nvcre.nvidia.com/v1", "Workflow"}:                  ":1: no cluster serves this",
		{"cre.nvidia.com/v1alpha1", "Workflow"}:              ":1: the group cre.nvidia.com was renamed",
		{"bubustack.io/v1alpha1", "EngramTemplate"}:          "write apiVersion: catalog.bubustack.io/v1alpha1",
		{"catalog.bubustack.io/v1alpha1", "EngramTemplates"}: "kind: EngramTemplate",
		{"catalog.bubustack.io/v1alpha1", "EngramTemplate"}:  "<nil>",
		{"nvcre.nvidia.com/v1alpha1", "WorkloadRun"}:         "<nil>",
		{"bubustack.io/v1alpha1", "Story"}:                   "<nil>",
		{"argoproj.io/v1alpha1", "Workflow"}:                 "<nil>",
	} {
		documents, err := manifest.Read("f", strings.NewReader("apiVersion: "+header[0]+"\nkind: "+header[1]+"\n"))
		NoError(t, err)
		Contains(t, fmt.Sprint(repo.Misnamed(documents[0])), want)
	}
}

func TestWithNoGroupTheSpecTellsWhoseWorkflowItIs(t *testing.T) {
	for text, isOurs := range map[string]bool{
		"{apiVersion: v1, kind: Workflow, spec: {steps: []}}":       false,
		"{kind: Workflow, spec: {steps: []}}":                       false,
		"{apiVersion: v1, kind: Workflow, spec: {jobTemplate: {}}}": true,
		"{kind: Workflow, spec: {jobTemplate: {}}}":                 true,
	} {
		Equal(t, text, isOurs, repo.Misnamed(manifest.Document{Value: Object(t, text)}) != nil)
	}
}
