// Package plan shows whether workloads will start, and what is in their way.
package plan

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/cli/check"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Report is the output of the command.
type Report struct {
	Workloads []Workload `json:"workloads"`
}

// Workload is the plan of one.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	*engine.Plan
	Findings   []check.Found `json:"findings"`
	NotChecked []string      `json:"notChecked,omitempty"`
}

// NewReport takes the results of a checker that plans.
func NewReport(results []check.Result) (r Report) {
	for _, result := range results {
		w := Workload{Kind: result.Kind, Namespace: result.Namespace, Name: result.Name, Plan: result.Plan, Findings: result.Findings, NotChecked: result.NotChecked}
		w.Findings = slices.DeleteFunc(w.Findings, func(f check.Found) bool { return f.Action == finding.Audit && f.Exception == "" })
		isDenial := func(f check.Found) bool { return f.Action == finding.Deny }
		if i := slices.IndexFunc(w.Findings, isDenial); i >= 0 && w.Plan == nil {
			w.Plan = engine.Refused(w.Findings[i].Ruling)
		}
		if w.Plan == nil {
			w.Plan = &engine.Plan{Outlook: engine.Unknown, Reason: "it is not judged, since a controller makes it or it has ended"}
		}
		r.Workloads = append(r.Workloads, w)
	}
	return r
}

// Has reports whether any workload has an outlook.
func (r Report) Has(outlook engine.Outlook) bool {
	return slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.Outlook == outlook })
}
