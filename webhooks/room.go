package webhooks

// A few large reviews at once could take all of the server's memory, and with
// it every deploy. So large ones take turns, and small ones never wait.

import (
	"bytes"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// roomBytes is for the decoded reviews in flight. Judging one takes a few times as much.
	roomBytes = 32 << 20
	// smallReviewBytes is several times what a published Workflow or template takes.
	smallReviewBytes = 512 << 10
)

var errNoRoom = errors.New("it is large, and so are others that came before it; try again")

type room struct{ free *semaphore.Weighted }

func newRoom() room { return room{semaphore.NewWeighted(roomBytes)} }

// enter waits for room, for up to half of the time left. A body that is larger than the room has it to itself.
func (r room) enter(ctx context.Context, body []byte) (leave func(), _ error) {
	size := min(decodedSize(body), roomBytes)
	if size <= smallReviewBytes {
		return func() {}, nil
	}
	if deadline, ok := ctx.Deadline(); ok { // or a crowd would be a way to leave pre-flight no time
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	if r.free.Acquire(ctx, size) != nil {
		return nil, errNoRoom
	}
	return func() { r.free.Release(size) }, nil
}

// decodedSize estimates the memory that JSON takes as Go maps and lists.
func decodedSize(body []byte) int64 {
	const bytesPerMap, bytesPerValue = 350, 50
	count := func(text string) int { return bytes.Count(body, []byte(text)) }
	return int64(len(body) + bytesPerMap*(count("{")-count("{}")) + bytesPerValue*(count(",")+count("[")))
}
