package image

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestCheck(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0", 64)
	for image, want := range map[string]string{
		"ghcr.io/acme/a:1" + digest:      "",
		"ghcr.io/acme/a:latest" + digest: "",
		"ghcr.io/acme/a:1":               "digest",
		"ghcr.io/acme/a":                 "digest mutable-tag",
		"busybox:latest":                 "digest mutable-tag",
		"ghcr.io/acme-labs/a" + digest:   "registry",
		"ghcr.io.example/acme" + digest:  "registry",
		"someone/busybox" + digest:       "registry",
		"not an image":                   "reference",
	} {
		var rules []string
		for _, f := range finding.Sorted(Check([]Use{{image, field.NewPath("image")}}, []string{"ghcr.io/acme", "docker.io/library"})) {
			rules = append(rules, strings.TrimPrefix(string(f.Rule), "image."))
		}
		Equal(t, image, want, strings.Join(rules, " "))
	}
}

func TestEveryImageThatCouldRunIsFound(t *testing.T) {
	const trainer = "/spec/workload/trainJob/trainer"
	spec := Workflow(t, "$trainer.image: a:1", "$pod.initContainers: [{image: a:1}]", "$pod.volumes: [{image: {reference: a:1}}]",
		"spec.dependencies[1]: {kind: ConfigMap, data: {image: a:1}}", `spec.overrides: [{`+Trainer("{Image: a:1}")+`, jobTemplatePatch: [
  {op: replace, path: `+trainer+`/image, value: a:1}, {op: add, path: `+trainer+`, value: {image: a:1}}, {op: add, path: `+trainer+`/args/0, value: a:1},
  {op: copy, from: `+trainer+`/args/0, path: `+trainer+`/image}, {op: move, from: `+trainer+`/args/0, path: `+trainer+`/command/0}]}]`)["spec"].(map[string]any)
	registries := []string{"nvcr.io"}
	found := slices.DeleteFunc(append(Check(InWorkflow(spec), registries), CheckOverrides(spec, registries)...), func(f finding.Finding) bool { return f.Rule != finding.ImageRegistry })
	Equal(t, "places", []string{
		"image.registry $pod.initContainers[0].image", "image.registry $pod.volumes[0].image.reference", "image.registry $trainer.image",
		"image.registry spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.Image",
		"image.registry spec.overrides[0].jobTemplatePatch[0].value", "image.registry spec.overrides[0].jobTemplatePatch[1].value", "image.registry spec.overrides[0].jobTemplatePatch[3]",
	}, Places(found))
}
