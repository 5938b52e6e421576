package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// selected is a target's nodes, and where they come from.
type selected struct {
	*hardware.Fleet
	from inventory
	// reread is nil unless they are from the cache, and few enough to be read again.
	reread labels.Selector
	// labelled are the cached nodes that reread matches, in the order of their names.
	labelled []*corev1.Node
}

// selectNodes shares its result among all Workflows with that target, until a ResourceSlice changes, or a node with the target's labels.
func (l *Live) selectNodes(ctx context.Context, target fleet.Target, topologyKey string) (selected, error) {
	watched := l.cache != nil && l.version(ctx, nodeFact) != ""
	inv, err := l.inventory(ctx)
	if err != nil {
		return selected{}, err
	}
	key := untyped.Digest([]any{target, topologyKey})
	return derive(inv.targets, key, unchanging, func() (selected, error) {
		if !watched {
			return selected{Fleet: inv.fleet(target, topologyKey), from: inv}, nil
		}
		last, _ := l.selections.Get(key)
		found, isKnown := last.(selected)
		if isKnown && found.holdsFor(inv, target) {
			current := *found.Fleet
			current.Cluster = inv.Nodes
			found.Fleet, found.from = &current, inv
		} else {
			found = selected{Fleet: inv.fleet(target, topologyKey), from: inv}
			found.planReread(target)
		}
		kept := found
		kept.from.targets = nil // or it would keep every selection of its time alive
		l.selections.Add(key, kept)
		return found, nil
	})
}

// holdsFor is false for an empty selection, whose finding counts all nodes.
func (s selected) holdsFor(now inventory, target fleet.Target) bool {
	if len(s.Nodes) == 0 || now.slicesVersion == "" || now.slicesVersion != s.from.slicesVersion {
		return false
	}
	selector := labels.SelectorFromValidatedSet(target.NodeSelector)
	return !slices.ContainsFunc(differing(s.from.Nodes, now.Nodes), func(node *corev1.Node) bool { return selector.Matches(labels.Set(node.Labels)) })
}
