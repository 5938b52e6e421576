package preflight

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// maxConcurrent bounds the calls of one Workflow.
const maxConcurrent = 8

// calls runs a few functions at a time. A panic in a goroutine of its own would
// end the server, so it is passed to the one that waits, whose caller can recover.
type calls struct {
	group errgroup.Group
	// inTurn is for calls that wait for nothing.
	inTurn bool
}

func newCalls(api API) *calls {
	c := &calls{inTurn: !api.IsRemote()}
	c.group.SetLimit(maxConcurrent)
	return c
}

func (c *calls) start(call func()) {
	if c.inTurn {
		call()
		return
	}
	c.group.Go(func() (err error) {
		defer func() {
			if value := recover(); value != nil {
				err = &Panic{Type: fmt.Sprintf("%T", value), Stack: string(debug.Stack())}
			}
		}()
		call()
		return nil
	})
}

func (c *calls) wait() {
	if err := c.group.Wait(); err != nil {
		panic(err)
	}
}

// Panic is what [Check] panics with after one of its calls has. It leaves out
// the value, which may hold a part of the object.
type Panic struct{ Type, Stack string }

func (p *Panic) Error() string { return "a pre-flight call panicked with a " + p.Type + "\n" + p.Stack }
