package admission

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

// A crowd of reviews could take all of the server's memory, and with it every
// deploy. So a review takes room for its body before that is read, and again for
// its objects before they are decoded. Large ones have rooms of their own, and
// never keep a usual one waiting.

var errNoRoom = errors.New("was not read, since other requests of its size take all the memory for them; try again")

// room is a number of bytes that reviews share.
type room struct {
	free *semaphore.Weighted
	size int64
}

func newRoom(size int64) room { return room{free: semaphore.NewWeighted(size), size: size} }

// rooms has one for usual reviews and one for large ones.
type rooms struct {
	usual, large room
	// mostFree needs no room, since it is about what a connection takes anyway.
	mostFree int64
	// mostUsual is several times what a published Workflow or template takes.
	mostUsual int64
}

func newBodyRooms() rooms {
	return rooms{usual: newRoom(16 << 20), large: newRoom(16 << 20), mostFree: 32 << 10, mostUsual: 256 << 10}
}

// newObjectRooms is for decoded reviews. Judging one takes a few times as much.
func newObjectRooms() rooms {
	return rooms{usual: newRoom(32 << 20), large: newRoom(32 << 20), mostUsual: 512 << 10}
}

// enter waits for up to half of the time left, so that a crowd cannot leave pre-flight none.
// What is larger than its room has that to itself.
func (all rooms) enter(ctx context.Context, bytes int64) (leave func(), _ error) {
	if bytes <= all.mostFree {
		return func() {}, nil
	}
	r := all.usual
	if bytes > all.mostUsual {
		r = all.large
	}
	bytes = min(bytes, r.size)
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	if r.free.Acquire(ctx, bytes) != nil {
		return nil, errNoRoom
	}
	return func() { r.free.Release(bytes) }, nil
}
