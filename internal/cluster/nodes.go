package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/object/digest"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// selected is a target's nodes, and where they come from.
type selected struct {
	*fit.Fleet
	from inventory
	// reread is nil unless they are from the cache, and few enough to be read again.
	reread labels.Selector
	// labelled are the cached nodes that reread matches, in the order of their names.
	labelled []*corev1.Node
}

// selectNodes shares its result among all Workflows with that target, until a node or a ResourceSlice changes.
func (l *Live) selectNodes(ctx context.Context, target fleet.Target, topologyKey string) (selected, error) {
	watched := l.cache != nil && l.version(ctx, nodeFact) != ""
	inv, err := l.inventory(ctx)
	if err != nil {
		return selected{}, err
	}
	return derive(inv.targets, digest.Of([]any{target, topologyKey}), unchanging, func() (selected, error) {
		found := selected{Fleet: inv.fleet(target, topologyKey), from: inv}
		if watched {
			found.planReread(target)
		}
		return found, nil
	})
}
