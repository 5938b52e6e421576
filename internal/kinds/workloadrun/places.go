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

// reword turns a finding about the Workflow into one about the run.
func (p places) reword(f finding.Finding) finding.Finding {
	f.Message = strings.ReplaceAll(f.Message, "add spec.jobTemplate.spec.", "add spec.")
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
		if problem, _, hasFix := cutLast(f.Message, "; "); hasFix && from.fix != "" && f.Rule != finding.FitBusy {
			f.Message = problem + "; " + from.fix
		}
		return f
	}
	f.Path = specPath.String()
	return f
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}
