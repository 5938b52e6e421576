package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Result is the verdict on one object. That on a file that cannot be read has no kind.
type Result struct {
	File      string `json:"file"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Cluster is its name in .gantry.yaml, or the destination of an app where there are several.
	Cluster    string   `json:"cluster,omitempty"`
	Findings   []Found  `json:"findings"`
	NotChecked []string `json:"notChecked,omitempty"`
	// Plan is set where one was asked for.
	Plan *engine.Plan `json:"-"`
}

// Found is a finding at its place in a file.
type Found struct {
	engine.Ruling
	// On names the clusters that have it, where not all do.
	On []string `json:"on,omitempty"`
	// Kustomizations are the folders of those that build an object with it.
	Kustomizations []string `json:"kustomizations,omitempty"`
	// Apps are the objects of Flux and Argo CD that apply one with it, and Clusters those to which one with it goes.
	Apps     []string `json:"apps,omitempty"`
	Clusters []string `json:"clusters,omitempty"`
	// File is that of a patch where the patch is at fault.
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	excerpt string
}

func foundAt(at manifest.Position, ruling engine.Ruling) Found {
	// Nothing is known of what an unknown field holds.
	mayBeSecret := ruling.Rule == finding.PreflightUnknownField || ruling.Rule == finding.WorkflowNoEffect || strings.Contains(ruling.Text, "password")
	return Found{Ruling: ruling, File: at.File, Line: at.Line, Column: at.Column, excerpt: at.Excerpt(!mayBeSecret)}
}

func compareFound(a, b Found) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
		cmp.Compare(a.Path, b.Path), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Action, b.Action))
}

// unreadableRule is not one of the policy's, since no policy makes such a file apply.
var unreadableRule = rule.Rule{
	ID: "file.unreadable", Default: finding.Deny,
	Finds: "A file or a kustomization with one of Gantry's kinds cannot be read or built",
}

// applierRule is not one of the policy's either. No webhook sees a manifest before its applier has changed it.
var applierRule = rule.Rule{ID: repo.ApplierRule, Default: finding.Warn, Finds: "Flux would not apply a manifest as it seems to be meant"}

func unreadable(fault *manifest.Error) Result {
	problem := finding.Printable(fault.Message)
	ruling := engine.Ruling{Finding: finding.Finding{Rule: unreadableRule.ID, Problem: problem}, Text: problem, Action: finding.Deny}
	return Result{File: fault.File, Findings: []Found{{Ruling: ruling, File: fault.File, Line: fault.Line}}}
}

// withoutRepeats reports a fault of a base once, with all the kustomizations, apps and clusters that have it.
func withoutRepeats(results []Result) []Result {
	type key struct {
		ruling       engine.Ruling
		file, on     string
		line, column int
	}
	first := map[key]*Found{}
	for i, result := range results {
		kept := make([]Found, 0, len(result.Findings)) // never grown, so that pointers into it hold
		for _, f := range result.Findings {
			id := key{ruling: f.Ruling, file: f.File, on: strings.Join(f.On, " "), line: f.Line, column: f.Column}
			if earlier := first[id]; earlier == nil || !earlier.addRoute(f) {
				kept = append(kept, f)
				first[id] = &kept[len(kept)-1]
			}
		}
		results[i].Findings = kept
	}
	return results
}

// addRoute is false for a finding that has come the same way, and so is of another object.
func (f *Found) addRoute(of Found) (isNew bool) {
	add := func(known *[]string, more []string) {
		if len(more) > 0 && !slices.Contains(*known, more[0]) {
			*known, isNew = append(*known, more[0]), true
		}
	}
	add(&f.Kustomizations, of.Kustomizations)
	add(&f.Apps, of.Apps)
	add(&f.Clusters, of.Clusters)
	return isNew
}

func (f Found) isOfStdin() bool { return f.File == repo.StdinName }
