package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"

	"k8s.io/client-go/rest"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// A small request can name a large runtime, of which judging makes several copies.
// So a review's memory is reserved for what it reads too, before that is decoded.

const (
	// maxReads bounds the answers that are being read, over all requests. Their size is not known before.
	maxReads = 32
	// maxUsualBytes is the size up to which an answer needs no reservation before it is decoded.
	maxUsualBytes = 64 << 10
	// maxUndecodedBytes bounds the larger answers together, while they are read and until they are decoded.
	maxUndecodedBytes = 32 << 20
	// maxAnswerBytes is above the largest object that etcd stores, and bounds a list.
	maxAnswerBytes = 4 << 20
)

var errAnswerTooLarge = fmt.Errorf("the API server's answer is larger than the limit of %d MiB", maxAnswerBytes>>20)

// Budget is the memory of one review. Sizes are those of decoded objects.
type Budget interface {
	// Cover waits until the review may hold an object of a size.
	Cover(ctx context.Context, bytes int64) error
	// CoverDryRun is Cover for an object that is held until the API server answers. It gives up where others would wait for that.
	CoverDryRun(ctx context.Context, bytes int64) error
}

type budgetKey struct{}

// WithBudget returns a context whose calls are charged to a budget.
func WithBudget(ctx context.Context, budget Budget) context.Context {
	return context.WithValue(ctx, budgetKey{}, budget)
}

func budgetOf(ctx context.Context) Budget {
	if budget, ok := ctx.Value(budgetKey{}).(Budget); ok {
		return budget
	}
	return unlimited{}
}

// unlimited is the budget of a command, and of the audit's one worker.
type unlimited struct{}

func (unlimited) Cover(context.Context, int64) error       { return nil }
func (unlimited) CoverDryRun(context.Context, int64) error { return nil }

// sizer returns the memory that a review keeps of an answer.
type sizer func(body []byte) int64

// keysSize is for a ConfigMap or a Secret, whose values a review drops at once.
func keysSize(body []byte) int64 { return untyped.DecodedSize(body) - int64(len(body)) }

// read decodes the answer to a request.
func (l *Live) read(ctx context.Context, request *rest.Request, sizeOf sizer) (map[string]any, error) {
	buffer := &answerBuffer{pool: l.undecoded}
	defer buffer.free()
	err := l.fetch(ctx, request, buffer)
	if errors.Is(err, errNoRoom) {
		// The answer is dropped and asked for again, since one that waited would fill the connection's buffers instead.
		err = buffer.awaitRoom(ctx)
		if err == nil {
			err = l.fetch(ctx, request, buffer)
		}
	}
	if err != nil {
		return nil, err
	}
	body := buffer.finish()
	if err := budgetOf(ctx).Cover(ctx, sizeOf(body)); err != nil {
		return nil, err
	}
	return untyped.Decode(body)
}

func (l *Live) fetch(ctx context.Context, request *rest.Request, into io.Writer) error {
	if err := l.reads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.reads.Release(1)
	stream, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	_, err = io.CopyBuffer(into, stream, make([]byte, 4<<10))
	return err
}
