package run

import (
	"fmt"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Trainer takes two ports of a container for the same if their numbers or their
// names are equal, and so also if neither has a name.

func isUnnamed(port map[string]any) bool { return nameOf(port) == "" }

// addTorchPort warns where torchrun's port takes the place of another.
func (p *Pod) addTorchPort(container map[string]any) {
	ports := fieldpath.At[[]any](container, "ports")
	added := map[string]any{"containerPort": TorchPort}
	for i, port := range objectsAt(container, "ports") {
		if port["containerPort"] != TorchPort && !isUnnamed(port) {
			continue
		}
		if port["containerPort"] != TorchPort {
			p.warn(p.locateIn(container, fmt.Sprintf("ports[%d]", i)), "has no name, so Trainer replaces it with torchrun's port %d; give it a name", TorchPort)
		}
		ports[i] = added
		return
	}
	container["ports"] = append(ports, added)
}

// warnOfUnnamedPorts reports a container of whose ports Trainer would make duplicates.
func (p *Pod) warnOfUnnamedPorts() {
	for _, container := range containersOf(fieldpath.At[map[string]any](p.Template, "spec")) {
		named := slices.DeleteFunc(objectsAt(container, "ports"), isUnnamed)
		unnamed := len(objectsAt(container, "ports")) - len(named)
		if unnamed > 1 && len(p.warnings) < maxWarnings {
			p.warn(p.locateIn(container, "ports"),
				"has %d ports without a name, which Trainer 2.3 turns into duplicates, so that it cannot create the JobSet; give each a name", unnamed)
		}
	}
}
