package trainjob

import (
	"maps"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Gantry's stand-in CRDs follow Trainer 2.2 and later. A manifest for an earlier release is sound too.

// The fields that Trainer 2.0 and 2.1 have, or have in another shape.
var (
	OlderFields        = []string{"spec.podSpecOverrides", "spec.podTemplateOverrides", "spec.labels", "spec.annotations", "spec.trainer.numProcPerNode"}
	OlderRuntimeFields = []string{"spec.mlPolicy.torch.numProcPerNode", "spec.mlPolicy.torch.elasticPolicy"}
)

// inCurrentTerms drops a process count such as "auto", which decides nothing about whether pods start.
func inCurrentTerms(spec map[string]any) map[string]any {
	settings := fieldpath.At[map[string]any](spec, "trainer")
	if _, isWord := settings["numProcPerNode"].(string); isWord {
		spec, settings = maps.Clone(spec), maps.Clone(settings)
		delete(settings, "numProcPerNode")
		spec["trainer"] = settings
	}
	return spec
}
