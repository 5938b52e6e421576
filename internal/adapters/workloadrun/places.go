package workloadrun

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// places say for the fields of a Workflow which field of the run each comes from. The deepest one that holds a path decides.
type places map[string]place

type place struct {
	path *field.Path
	// isCopy says that paths below the two correspond.
	isCopy bool
	// fix replaces that of a finding, where the run has no such field to edit.
	fix string
}

// A map key is written as .key in some paths, and as [key] in others.
var dotted = strings.NewReplacer("[", ".", "]", "")

func (p places) set(inWorkflow *field.Path, from place) {
	p[dotted.Replace(inWorkflow.String())] = from
}

func (p places) copied(inWorkflow, from *field.Path) {
	p.set(inWorkflow, place{path: from, isCopy: true})
}

func (p places) made(inWorkflow, from *field.Path) { p.set(inWorkflow, place{path: from}) }

// move turns a finding about the Workflow into one about the run.
func (p places) move(f finding.Finding) finding.Finding {
	f.ResolvedPath = ""
	holders := fieldpath.Ancestry(f.Path)
	slices.SortFunc(holders, func(a, b string) int { return len(b) - len(a) })
	for _, holder := range holders {
		from, isKnown := p[dotted.Replace(holder)]
		if !isKnown {
			continue
		}
		below := strings.TrimPrefix(f.Path, holder)
		f.Path = from.path.String()
		if from.isCopy {
			f.Path += below
		}
		if from.fix != "" && f.Fix != "" && f.Rule != finding.FitBusy && f.Gap.Cause == finding.NoGap {
			f.Fix = from.fix
		}
		return f
	}
	f.Path = specPath.String()
	return f
}
