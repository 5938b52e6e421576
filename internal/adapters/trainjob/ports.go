package trainjob

import (
	"fmt"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// Trainer takes two ports of a container for the same if their numbers or their
// names are equal, and so also if neither has a name.

func isUnnamed(port map[string]any) bool { return untyped.NameOf(port) == "" }

// addTorchPort warns where torchrun's port takes the place of another.
func (p *Pod) addTorchPort(container map[string]any) {
	ports := fieldpath.At[[]any](container, "ports")
	added := map[string]any{"containerPort": torchPort}
	for i, port := range untyped.ObjectsAt(container, "ports") {
		if port["containerPort"] != torchPort && !isUnnamed(port) {
			continue
		}
		if port["containerPort"] != torchPort {
			p.warn(p.locateIn(container, fmt.Sprintf("ports[%d]", i)), "has no name, so Trainer replaces it with torchrun's port %d; give it a name", torchPort)
		}
		ports[i] = added
		p.addedPort = p.fieldOf(container, fmt.Sprintf("ports[%d]", i))
		return
	}
	p.addedPort = p.fieldOf(container, fmt.Sprintf("ports[%d]", len(ports)))
	container["ports"] = append(ports, added)
}

// warnOfUnnamedPorts reports a container of whose ports Trainer would make duplicates.
func (p *Pod) warnOfUnnamedPorts() {
	for _, container := range untyped.ContainersOf(fieldpath.At[map[string]any](p.Template, "spec")) {
		named := slices.DeleteFunc(untyped.ObjectsAt(container, "ports"), isUnnamed)
		unnamed := len(untyped.ObjectsAt(container, "ports")) - len(named)
		if unnamed > 1 && len(p.warnings) < maxWarnings {
			p.warn(p.locateIn(container, "ports"),
				"has %d ports without a name, which Trainer 2.3 turns into duplicates, so that it cannot create the JobSet; give each a name", unnamed)
		}
	}
}
