// Package parallel runs the calls of one request together. A panic in a goroutine of its
// own would end the server, so it is passed to the one that waits, whose caller can recover.
package parallel

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Group is some calls. The zero value runs all of them at once.
type Group struct {
	group errgroup.Group
	// inTurn is for calls that wait for nothing.
	inTurn bool
}

// AtMost returns a group that runs a number of calls at a time. With one, it starts no goroutine.
func AtMost(calls int) *Group {
	g := &Group{inTurn: calls == 1}
	g.group.SetLimit(calls)
	return g
}

// Go starts a call.
func (g *Group) Go(call func()) {
	if g.inTurn {
		call()
		return
	}
	g.group.Go(func() error {
		if cause := Catch(call); cause != nil {
			return cause
		}
		return nil
	})
}

// Wait returns when all calls have. It panics with a [Panic] if one of them did.
func (g *Group) Wait() {
	if err := g.group.Wait(); err != nil {
		panic(err)
	}
}

// Panic describes one. It leaves out the value, which may hold a part of an object.
type Panic struct{ Type, Stack string }

func (p *Panic) Error() string { return "a call panicked with a " + p.Type + "\n" + p.Stack }

// Catch makes a call, and returns nil unless that panics.
func Catch(call func()) (cause *Panic) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Panic:
			cause = value
		default:
			cause = &Panic{Type: fmt.Sprintf("%T", value), Stack: string(debug.Stack())}
		}
	}()
	call()
	return nil
}
