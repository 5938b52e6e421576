package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func TestASelectionOutlivesOnlyChangesOutsideItsTarget(t *testing.T) {
	node := func(name, pool string) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": pool, fleet.LabelGPUPresent: "true"}}}
	}
	target := fleet.Target{NodeSelector: map[string]string{"pool": "ours"}}
	for name, c := range map[string]struct {
		change func(*nodeList)
		holds  bool
	}{
		"another pool's node changes": {change: func(l *nodeList) { l.put(node("a", "third")) }, holds: true},
		"another pool grows":          {change: func(l *nodeList) { l.put(node("z", "other")) }, holds: true},
		"another pool shrinks":        {change: func(l *nodeList) { l.remove(node("c", "other")) }, holds: true},
		"a node joins the target":     {change: func(l *nodeList) { l.put(node("c", "ours")) }},
		"a node leaves it":            {change: func(l *nodeList) { l.put(node("b", "other")) }},
		"one is deleted unseen":       {change: func(l *nodeList) { l.remove(toolscache.DeletedFinalStateUnknown{Key: "b"}) }},
	} {
		t.Run(name, func(t *testing.T) {
			var list nodeList
			list.put(node("c", "other"))
			list.put(node("a", "other"))
			list.put(node("b", "ours"))
			now := func() inventory {
				return inventory{Inventory: fleet.Inventory{Nodes: list.snapshot()}, slicesVersion: "1"}
			}
			before := selected{Fleet: now().fleet(target, ""), from: now()}
			c.change(&list)
			testkit.Equal(t, "the selection holds", c.holds, before.holdsFor(now(), target))
		})
	}
}
