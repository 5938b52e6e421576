package possible_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// specWith returns that of the test Workflow with one override, which no cluster matches.
func specWith(t *testing.T, override string) map[string]any {
	return Workflow(t, "spec.overrides: [{when: {expression: 'false'}, "+override+"}]")["spec"].(map[string]any)
}

// patch takes one operation, in which ~ stands for the pointer to the TrainJob.
func patch(operation string) string {
	return "jobTemplatePatch: [{" + strings.ReplaceAll(operation, "~", "/spec/workload/trainJob") + "}]"
}

func TestTheImagesThatAnOverrideCouldBring(t *testing.T) {
	for override, bringsIt := range map[string]bool{
		Trainer("{image: other}"):                                     true,
		Trainer("{args: [other]}"):                                    false,
		"dependencies: [{spec: {containers: [{image: other}]}}]":      true,
		patch("op: replace, path: ~/trainer/image, value: other"):     true,
		patch("op: add, path: ~/trainer, value: {image: other}"):      true,
		patch("op: add, path: ignored~//trainer/IMAGE, value: other"): true,
		patch("op: test, path: ~/trainer/image, value: other"):        false,
	} {
		isFound := slices.ContainsFunc(possible.Images(specWith(t, override)), func(use image.Use) bool { return use.Image == "other" })
		Equal(t, override, bringsIt, isFound)
	}
}

func TestAnOperationIsBlindIfItCouldMoveAnyTextToAnImage(t *testing.T) {
	for operation, want := range map[string]int{
		"op: copy, from: ~/trainer/args/0, path: ~/trainer/image": 1,
		"op: move, from: /metadata, path: ~/trainer":              1,
		"op: copy, from: ~/trainer/image, path: ~/trainer/args/-": 0,
		"op: remove, path: ~/trainer/image":                       0,
	} {
		Equal(t, operation, want, len(possible.BlindOperations(specWith(t, patch(operation)))))
	}
}

func TestTheRuntimesThatAWorkflowCouldTakeFromTheCluster(t *testing.T) {
	for override, want := range map[string][]string{
		Trainer("{numNodes: 2}"): nil,
		"jobTemplate: {spec: {workload: {trainJob: {runtimeRef: {name: other}}}}}": {"TrainingRuntime/other"},
		patch("op: remove, path: ~/runtimeRef/kind"):                               {"ClusterTrainingRuntime/rt"},
		patch("op: replace, path: ~/runtimeRef, value: {name: other}"):             {"ClusterTrainingRuntime/rt", "TrainingRuntime/other", "ClusterTrainingRuntime/other"},
	} {
		var got []string
		for _, runtime := range possible.Runtimes(specWith(t, override)) {
			got = append(got, runtime.Kind.Kind+"/"+runtime.Name)
		}
		Equal(t, override, want, got)
	}
}

func TestWhetherTheTrainersImageAlwaysReplacesTheRuntimes(t *testing.T) {
	for override, want := range map[string]bool{
		Trainer("{image: other}"):                 true,
		Trainer("{image: null}"):                  false,
		Trainer("{$patch: replace}"):              false,
		patch("op: remove, path: ~/trainer"):      false,
		patch("op: remove, path: ~/trainer/args"): true,
	} {
		Equal(t, override, want, possible.AlwaysSetsTrainerImage(specWith(t, override)))
	}
}

func TestClustersOnWhichTheSameOverridesMatchAreOneClass(t *testing.T) {
	manifest := Workflow(t, `spec.overrides: [
  {when: {platform: {equals: gcp}}}, {when: {platform: {equals: gcp}, gpuArchitecture: {equals: h100}}}, {when: {expression: "false"}}]`)
	parsed, _ := resolve.Parse(manifest, crd.Workflow().Props)
	clusters, err := possible.ClustersOf(t.Context(), parsed, Get(manifest, "spec.overrides").([]any), "")
	NoError(t, err)
	Equal(t, "the overrides that never match", []int{2}, clusters.Unmatched)
	Equal(t, "the number of classes", 3, len(clusters.Classes))
	onGCP := slices.DeleteFunc(slices.Clone(clusters.Classes), func(class *possible.Class) bool { return class.Members[0].Platform != "gcp" })
	Equal(t, "the classes of one platform", []string{"gcp/*"}, clusters.Describe(onGCP...))
}
