package cluster

import (
	"slices"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/gantry-admission/gantry/internal/run/fit"
)

// occupancy has the pods of each node, ready for a review that goes through thousands of nodes.
// A node's list is replaced and never changed, so that readers may keep it.
type occupancy struct {
	mutex  sync.RWMutex
	byNode map[string][]*fit.Occupant
}

func newOccupancy() *occupancy { return &occupancy{byNode: map[string][]*fit.Occupant{}} }

func (o *occupancy) on(node string) []*fit.Occupant {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	return o.byNode[node]
}

func (o *occupancy) OnAdd(added any, _ bool) { o.OnUpdate(nil, added) }

func (o *occupancy) OnDelete(deleted any) {
	if unseen, isUnseen := deleted.(toolscache.DeletedFinalStateUnknown); isUnseen {
		deleted = unseen.Obj
	}
	o.OnUpdate(deleted, nil)
}

// OnUpdate takes nil for a pod that was not there, or no longer is.
func (o *occupancy) OnUpdate(old, updated any) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if pod, isPod := old.(*heldPod); isPod {
		o.remove(pod)
	}
	if pod, isPod := updated.(*heldPod); isPod {
		o.byNode[pod.node] = append(slices.Clip(o.byNode[pod.node]), &pod.Occupant)
	}
}

func (o *occupancy) remove(pod *heldPod) {
	o.byNode[pod.node] = slices.DeleteFunc(slices.Clone(o.byNode[pod.node]), func(occupant *fit.Occupant) bool { return occupant.UID == pod.Occupant.UID })
	if len(o.byNode[pod.node]) == 0 {
		delete(o.byNode, pod.node)
	}
}
