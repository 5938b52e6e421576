// Package start holds Gantry's word on a run against what the real stack makes of it.
package start

import (
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

var cluster *stack.Stack

func TestMain(m *testing.M) {
	var err error
	cluster, err = stack.Start()
	os.Exit(cluster.Run(m, err))
}

// together runs subtests side by side. They mostly wait, so there are more of them than t.Parallel allows.
type together struct {
	t     *testing.T
	group errgroup.Group
}

func newTogether(t *testing.T) *together {
	all := &together{t: t}
	all.group.SetLimit(20)
	return all
}

func (all *together) run(name string, test func(*testing.T)) {
	all.group.Go(func() error {
		all.t.Run(name, test)
		return nil
	})
}

func (all *together) wait() { _ = all.group.Wait() } // the subtests report their own failures
