package cluster

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// occupancy is the store of the pod watch. It keeps each node's pods added up,
// since a review may go through thousands of nodes, and a pod seldom changes.
type occupancy struct {
	mutex sync.RWMutex
	// byNode is nil until the pods have been listed.
	byNode map[string]nodeLoad
	// withAvoidances are the few nodes whose pods may keep others off further nodes.
	withAvoidances sets.Set[string]
	progress       progress
}

// nodeLoad is the pods of one node. Its total is replaced and never changed, so that readers may keep it.
type nodeLoad struct {
	uids  []types.UID
	pods  []hardware.Occupant
	total []hardware.Occupant
}

func (l *nodeLoad) add(pod *heldPod) {
	l.uids, l.pods = append(l.uids, pod.UID), append(l.pods, pod.occupant)
}

func (l *nodeLoad) remove(pod *heldPod) {
	if i := slices.Index(l.uids, pod.UID); i >= 0 {
		l.uids = slices.Delete(l.uids, i, i+1)
		l.pods = slices.Delete(l.pods, i, i+1)
	}
}

func (l *nodeLoad) hasAvoidances() bool {
	return slices.ContainsFunc(l.total, func(total hardware.Occupant) bool { return len(total.Avoidances()) > 0 })
}

func (o *occupancy) isListed() bool {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	return o.byNode != nil
}

func (o *occupancy) On(node string) []hardware.Occupant {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	return o.byNode[node].total
}

func (o *occupancy) NodesWithAvoidances() []string {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	return o.withAvoidances.UnsortedList()
}

func (o *occupancy) Replace(pods []any, _ string) error {
	byNode := map[string]nodeLoad{}
	for _, item := range pods {
		pod := item.(*heldPod)
		load := byNode[pod.node]
		load.add(pod)
		byNode[pod.node] = load
	}
	withAvoidances := sets.New[string]()
	for node, load := range byNode {
		load.total = hardware.AddUp(load.pods)
		byNode[node] = load
		if load.hasAvoidances() {
			withAvoidances.Insert(node)
		}
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.byNode, o.withAvoidances = byNode, withAvoidances
	for _, pod := range pods {
		o.progress.note(pod)
	}
	return nil
}

func (o *occupancy) Add(pod any) error { return o.Update(pod) }

func (o *occupancy) Update(item any) error {
	pod := item.(*heldPod)
	o.change(pod.node, func(load *nodeLoad) {
		load.remove(pod)
		load.add(pod)
	})
	o.progress.note(pod)
	return nil
}

func (o *occupancy) Delete(item any) error {
	pod := item.(*heldPod)
	o.change(pod.node, func(load *nodeLoad) { load.remove(pod) })
	o.progress.note(pod)
	return nil
}

func (*occupancy) Resync() error { return nil }

func (o *occupancy) change(node string, change func(*nodeLoad)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	load := o.byNode[node]
	change(&load)
	load.total = hardware.AddUp(load.pods)
	o.byNode[node] = load
	if len(load.pods) == 0 {
		delete(o.byNode, node)
	}
	if load.hasAvoidances() {
		o.withAvoidances.Insert(node)
	} else {
		o.withAvoidances.Delete(node)
	}
}
