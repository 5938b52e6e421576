package engine

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// fault is a finding, and what the engine has learned of it that its action depends on.
type fault struct {
	finding.Finding
	// grounds has the values that a rule of the policy's own has read.
	grounds string
	// isOld says that the stored object has the same fault.
	isOld bool
	// isUnmendable says that no other object of a sync could mend it.
	isUnmendable bool
	// isRefusedByAPIServer says that no policy can let it pass.
	isRefusedByAPIServer bool
}

func asFaults(found []finding.Finding) []fault {
	faults := make([]fault, len(found))
	for i, f := range found {
		faults[i].Finding = f
	}
	return faults
}

func isPastLimit(faults []fault) bool {
	return slices.ContainsFunc(faults, func(f fault) bool { return f.Rule == finding.RequestLimit })
}

// resolvedPath is the field in the object as it will run.
func resolvedPath(f finding.Finding) string { return cmp.Or(f.ResolvedPath, f.Path) }

// worthReporting leaves out what is latent and would not deny, and what a prediction says of a field that a rule has refused before.
func (r *review) worthReporting(found []finding.Finding) []fault {
	refused := sets.New[string]()
	for _, f := range found {
		if r.policy.Rule(f.Rule).FailsDryRun && !f.Latent && r.denies(fault{Finding: f}) {
			refused.Insert(resolvedPath(f))
		}
	}
	return slices.DeleteFunc(asFaults(found), func(f fault) bool {
		if f.Latent {
			return !r.mattersIfLatent(f)
		}
		isPredicted := PredictionRules.Find(f.Rule).ID != "" && !r.policy.Rule(f.Rule).Guard && f.Gap.Cause == finding.NoGap
		return isPredicted && refused.Has(resolvedPath(f.Finding))
	})
}

// mattersIfLatent is also true where an exception lifts the denial, so that the audit shows it.
func (r *review) mattersIfLatent(f fault) bool {
	if f.Gap.Cause != finding.NoGap {
		return r.wouldDeny(f.Gap.StandsFor.Rules()...)
	}
	return r.policyAction(f) == finding.Deny
}
