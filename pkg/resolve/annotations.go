package resolve

import (
	"encoding/json"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

// The render annotations, as nvcrectl writes them.
const (
	AnnotationPlatform     = "nvcrectl.nvidia.com/detected-platform"
	AnnotationArchitecture = "nvcrectl.nvidia.com/detected-gpu-architecture"
	AnnotationApplied      = "nvcrectl.nvidia.com/applied-overrides"
	AnnotationFabric       = "nvcrectl.nvidia.com/detected-fabric"
)

func annotations(facts fleet.Facts, applied []Applied, usesFabric bool) map[string]string {
	stamps := map[string]string{AnnotationPlatform: facts.Platform, AnnotationArchitecture: facts.Architecture}
	if len(applied) > 0 {
		encoded, _ := json.Marshal(applied) // strings, numbers and booleans always encode
		stamps[AnnotationApplied] = string(encoded)
	}
	if usesFabric && facts.FabricVaries() {
		stamps[AnnotationFabric] = facts.Fabric
	}
	return stamps
}
