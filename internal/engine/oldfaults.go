package engine

import (
	"regexp"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// On an update a fault that the stored object has only warns, so that it cannot
// block the edit that mends another. It is the same fault while the thing that
// has it is unchanged, wherever in its list that has moved. The thing is the
// innermost list item around the field (an RBAC rule, a container, a dependency),
// or the field's own value where there is none.

type fault struct {
	rule finding.Rule
	// path has no list indexes.
	path  string
	thing string
}

var listIndex = regexp.MustCompile(`\[[0-9]+\]`)

// faults finds the things of one object, each once.
type faults struct {
	subject object
	digests map[string]string
}

func (s faults) of(f finding.Finding) fault {
	place, thing := fieldpath.Item(s.subject, f.Path)
	if s.digests[place] == "" {
		s.digests[place] = reapply.Digest(thing)
	}
	return fault{rule: f.Rule, path: listIndex.ReplaceAllLiteralString(f.Path, "[]"), thing: s.digests[place]}
}

// forgive makes advisory each finding that the old object had too. One old fault excuses one finding.
func forgive(found []finding.Finding, subject object, before []finding.Finding, oldSubject object) {
	counts := map[finding.Rule]int{}
	for _, f := range found {
		counts[f.Rule]++
	}
	forgivable := func(f finding.Finding) bool {
		// Past a limit nothing else was checked, and past its cap a rule may be hiding a new fault.
		return !f.Advisory && f.Rule != finding.RequestLimit && counts[f.Rule] > 0 && counts[f.Rule] < finding.MaxPerRule
	}

	had := map[fault]int{}
	old := faults{subject: oldSubject, digests: map[string]string{}}
	for _, f := range before {
		if forgivable(f) {
			had[old.of(f)]++
		}
	}
	current := faults{subject: subject, digests: map[string]string{}}
	for i, f := range found {
		if !forgivable(f) {
			continue
		}
		if same := current.of(f); had[same] > 0 {
			had[same]--
			found[i].Advisory = true
		}
	}
}
