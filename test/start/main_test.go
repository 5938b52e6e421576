// Package start holds Gantry's word on a run against what the real stack makes of it.
//
// Tests whose scenes keep to their own namespaces and nodes are parallel. The others take turns before them.
package start

import (
	"flag"
	"os"
	"testing"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

var cluster *stack.Stack

func TestMain(m *testing.M) {
	// Scenes mostly wait, so more of them run at once than there are CPUs.
	err := flag.Set("test.parallel", "20")
	if err != nil {
		panic(err)
	}
	cluster, err = stack.Start()
	os.Exit(cluster.Run(m, err))
}

// runParallel returns at once. The subtest runs when the test's function has returned, and before its cleanups.
func runParallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}
