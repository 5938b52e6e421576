package cluster

// A watch trails the API server, by a millisecond as a rule and by seconds when
// it reconnects. A script that changes a node or a template and then applies is
// faster than that, and a Workflow keeps the facts that it was created with.

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

const (
	// smallTarget is the most nodes that are read again for a request. Among
	// more, one node seldom changes the facts, and reading all would be slow.
	smallTarget = 32
	// smallCluster is the most nodes that etcd may have to go through for that. In
	// a larger one the API server answers from its own cache, which trails less than Gantry's.
	smallCluster = 100
	// maxRereadTime and a quarter of the time left bound the read, so that a slow one costs pre-flight little.
	maxRereadTime = time.Second

	// trailingFor covers a write's way from admission to storage, and from there to the cache.
	trailingFor = 10 * time.Second
)

// Fleet returns the nodes of a target. A small one is read again if fresh asks for
// that, if the cache has no node for it, or if the cache was just seen to trail.
func (l *Live) Fleet(ctx context.Context, target fleet.Target, topologyKey string, fresh bool) (*hardware.Fleet, error) {
	cached, err := l.selectNodes(ctx, target, topologyKey)
	if err != nil || cached.reread == nil || !fresh && len(cached.Nodes) > 0 && !l.trails(nodeFact.kind.Kind, "") {
		return cached.Fleet, err
	}
	if current, changed := l.reread(ctx, cached); changed {
		return current.fleet(target, topologyKey), nil
	}
	return cached.Fleet, nil
}

// AllNodes returns the whole cluster. A small one is read again.
func (l *Live) AllNodes(ctx context.Context) (*hardware.Fleet, error) {
	watched := l.cache != nil && l.version(ctx, nodeFact) != ""
	inv, err := l.inventory(ctx)
	if err != nil {
		return nil, err
	}
	whole := inv.wholeCluster()
	if !watched || len(whole.Nodes) > smallTarget {
		return whole, nil
	}
	if current, changed := l.reread(ctx, selected{from: inv, reread: labels.Everything(), labelled: whole.Nodes}); changed {
		return hardware.WholeCluster(current.Inventory), nil
	}
	return whole, nil
}

// reread returns the inventory as it is now, if the cache trails it in some nodes.
func (l *Live) reread(ctx context.Context, cached selected) (_ inventory, changed bool) {
	options := &client.ListOptions{LabelSelector: cached.reread}
	if len(cached.from.Nodes) > smallCluster {
		options.Raw = &metav1.ListOptions{ResourceVersion: "0"}
	}
	nodes, answered := l.rereadNodes(ctx, options)
	if !answered || slices.EqualFunc(nodes, cached.labelled, sameNode) {
		return inventory{}, false
	}
	l.ExpectChange(nodeFact.kind.Kind, "")
	return cached.from.withNodes(cached.labelled, nodes), true
}

// rereadNodes returns nodes as the cache would keep them, in the order of their names.
func (l *Live) rereadNodes(ctx context.Context, options *client.ListOptions) (nodes []*corev1.Node, answered bool) {
	wait := maxRereadTime
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/4)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var list corev1.NodeList
	err := l.client.List(ctx, &list, options)
	for i := range list.Items {
		nodes = append(nodes, stripNode(&list.Items[i]))
	}
	return slices.SortedFunc(slices.Values(nodes), byName), err == nil
}

// planReread leaves alone a target that is large, or whose labels no node can have.
func (s *selected) planReread(target fleet.Target) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Merge(target.NodeSelector, labels.Set{fleet.LabelGPUPresent: "true"}))
	if err != nil {
		return
	}
	most := smallTarget
	if len(s.Nodes) == 0 {
		most = smallCluster // finding no node fixes the resolve mode for good, which is worth a longer read
	}
	labelled := slices.DeleteFunc(slices.Clone(s.from.Nodes), func(node *corev1.Node) bool { return !selector.Matches(labels.Set(node.Labels)) })
	if len(labelled) <= most {
		s.reread = selector
		s.labelled = slices.SortedFunc(slices.Values(labelled), byName)
	}
}

func byName(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) }

// withNodes returns the inventory with current nodes in place of stale ones.
func (inv inventory) withNodes(stale, current []*corev1.Node) inventory {
	replaced := sets.New[string]()
	for _, node := range slices.Concat(stale, current) {
		replaced.Insert(node.Name)
	}
	others := slices.DeleteFunc(slices.Clone(inv.Nodes), func(node *corev1.Node) bool { return replaced.Has(node.Name) })
	inv.Nodes = append(others, current...)
	return inv
}

// ExpectChange says that an object is about to be written, so that for a while it is read past the cache.
func (l *Live) ExpectChange(kind, name string) {
	l.trailing.Add(nameKey(kind, name), true, trailingFor)
}

func (l *Live) trails(kind, name string) bool {
	_, found := l.trailing.Get(nameKey(kind, name))
	return found
}
