package check

import (
	"context"
	"sync"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/policy"
)

// Overlays and clusters often give the same run. It is judged once, if it meets the same objects in each.

// sharing is all else that a verdict depends on.
type sharing struct {
	objects, namespace, user string
	applier                  repo.Applier
	isRecreated              bool
	policy                   *policy.Policy
	nodes                    *cluster.Nodes
	crds                     *crd.Set
}

type sharedVerdicts struct {
	once     sync.Once
	verdicts verdicts
	err      error
	files    *cluster.Files
	reads    cluster.Reads
}

// markRepeats notes the runs that are in the input more than once by name. No other is worth a digest.
func markRepeats(subjects []*subject) {
	counts := map[identity]int{}
	for _, s := range subjects {
		counts[s.identity]++
	}
	for _, s := range subjects {
		s.isRepeated = counts[s.identity] > 1 && s.endsInPods()
	}
}

func (c *Checker) sharedVerdictsOn(ctx context.Context, s *subject) (verdicts, error) {
	if !s.isRepeated || s.old != nil || s.hasOpenValues() {
		return c.verdictsOn(ctx, s)
	}
	key := sharing{
		objects: untyped.Digest(s.object), namespace: s.namespace, user: c.userOf(s).Username, applier: s.applier(), isRecreated: s.isRecreated(),
		policy: s.part.Policy, nodes: s.part.Nodes, crds: s.part.CRDs,
	}
	entry, _ := c.shared.LoadOrStore(key, &sharedVerdicts{})
	first := entry.(*sharedVerdicts)
	first.once.Do(func() {
		first.files = s.files
		first.verdicts, first.err = c.verdictsOn(ctx, s.asNew(s.files.Noting(&first.reads)))
	})
	if first.files == s.files || !s.files.HasDeletes() && len(s.files.ChangesSince(first.files, &first.reads)) == 0 {
		return first.verdicts, first.err
	}
	return c.verdictsOn(ctx, s)
}
