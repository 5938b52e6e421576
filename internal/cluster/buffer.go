package cluster

import (
	"context"
	"errors"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

var errNoRoom = errors.New("other answers take all the memory for them")

// answerBuffer holds an answer, and reserves memory for a large one as that arrives.
type answerBuffer struct {
	pool     *semaphore.Weighted
	body     []byte
	reserved int64
}

func (b *answerBuffer) Write(part []byte) (int, error) {
	size := int64(len(b.body) + len(part))
	switch {
	case size > maxAnswerBytes:
		return 0, errAnswerTooLarge
	case size <= max(maxUsualBytes, b.reserved):
	case b.pool.TryAcquire(size - b.reserved):
		b.reserved = size
	default:
		return 0, errNoRoom
	}
	b.body = append(b.body, part...)
	return len(part), nil
}

// awaitRoom empties the buffer, and waits until it can hold any answer.
func (b *answerBuffer) awaitRoom(ctx context.Context) error {
	b.free()
	err := b.pool.Acquire(ctx, maxAnswerBytes)
	if err == nil {
		b.reserved = maxAnswerBytes
	}
	return err
}

// finish returns the answer, and gives back the memory that it does not need.
func (b *answerBuffer) finish() []byte {
	if len(b.body) > maxUsualBytes {
		b.body = withoutManagedFields(b.body)
	}
	needed := min(b.reserved, int64(len(b.body)))
	b.pool.Release(b.reserved - needed)
	b.reserved = needed
	return b.body
}

func (b *answerBuffer) free() {
	b.pool.Release(b.reserved)
	b.body, b.reserved = nil, 0
}

// withoutManagedFields drops what no check reads, and what is often the larger part of an object.
func withoutManagedFields(body []byte) []byte {
	var object, metadata map[string]jsontext.Value
	if jsonv2.Unmarshal(body, &object, untyped.Lenient) != nil || jsonv2.Unmarshal(object["metadata"], &metadata, untyped.Lenient) != nil {
		return body // decoding reports it
	}
	delete(metadata, "managedFields")
	// Both were decoded from JSON, and so can be encoded.
	object["metadata"], _ = jsonv2.Marshal(metadata, untyped.Lenient)
	shorter, _ := jsonv2.Marshal(object, untyped.Lenient)
	return shorter
}
