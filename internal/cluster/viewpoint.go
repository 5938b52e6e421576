package cluster

import (
	"path"
	"reflect"
)

// Nearness says how closely two places of a repository belong together. It is negative for those of different clusters.
type Nearness func(from, to string) int

// viewpoint is where an object stands that looks for others. From the zero value all are equally near.
type viewpoint struct {
	place    string
	nearness Nearness
}

func (v viewpoint) nearnessOf(h *held) int {
	if v.nearness == nil {
		return 0
	}
	return v.nearness(v.place, h.Place)
}

func (v viewpoint) sees(h *held) bool { return v.nearnessOf(h) >= 0 }

func (v viewpoint) isForeign(h *held) bool {
	return h.IsLocal && path.Dir(h.Place) != path.Dir(v.place)
}

// nearest returns nil where different ones are equally near, or the nearest is local to another folder.
// Within one place the last counts, as it does when applied.
func (v viewpoint) nearest(candidates []*held) *held {
	var best *held
	most, inDoubt := 0, false
	for _, h := range candidates {
		switch nearness := v.nearnessOf(h); {
		case nearness < most:
		case best == nil || nearness > most:
			best, most, inDoubt = h, nearness, false
		case h.Place == best.Place:
			best = h
		default:
			inDoubt = inDoubt || !reflect.DeepEqual(h.object.Object, best.object.Object)
		}
	}
	if inDoubt || best != nil && v.isForeign(best) {
		return nil
	}
	return best
}
