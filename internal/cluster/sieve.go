package cluster

import (
	"sync"

	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// A cluster has tens of thousands of pods and Jobs, and few of them are runs of their own.

// sieve leaves the others out of a watch.
type sieve struct {
	isRun func(object map[string]any) bool
	// kept has the UIDs of the objects that the store has been given.
	kept sync.Map
}

// KeepOnlyRuns leaves out the objects that a controller owns, and those that a test refuses. Call it before [Live.Start].
func (s *Store) KeepOnlyRuns(isRun func(object map[string]any) bool) { s.sieve = &sieve{isRun: isRun} }

func (s *sieve) keeps(stored *Stored) bool {
	if stored.isOwned {
		return false
	}
	object, err := untyped.Decode(stored.text)
	if err != nil || !s.isRun(object) {
		return false
	}
	s.kept.Store(stored.UID, true)
	return true
}

// filter has an object that is no longer kept deleted.
func (s *sieve) filter(event apiwatch.Event) (apiwatch.Event, bool) {
	stored, isObject := event.Object.(*Stored)
	if !isObject || event.Type == apiwatch.Bookmark || event.Type != apiwatch.Deleted && s.keeps(stored) {
		return event, true
	}
	_, wasKept := s.kept.LoadAndDelete(stored.UID)
	event.Type = apiwatch.Deleted
	return event, wasKept
}
