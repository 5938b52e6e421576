package engine

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The Workflow controller is no more exempt from a rule than anyone else, and retries a refused child for ever.

// judgesChild reports a rule that also judges what the controller makes of the object.
func (r *review) judgesChild(id finding.Rule) bool {
	if r.kind.Child.Empty() {
		return false
	}
	if own := r.policy.CustomRule(id); own != nil {
		return slices.Contains(own.Kinds, r.kind.Child.Kind)
	}
	return r.kind.OwnRules.Find(id).ID == ""
}

// checkChild warns where a rule that is not for the request's own kind would refuse its child.
// Who will ask for the child, and with which metadata, is not known.
func (r *review) checkChild(ctx context.Context) (found []finding.Finding) {
	maker, makesChild := r.adapter.(ChildMaker)
	rules := slices.DeleteFunc(r.policy.Custom(r.kind.Child.Kind), func(rule *custom.Rule) bool {
		return slices.Contains(rule.Kinds, r.Kind()) || rule.Reads(custom.VarObject, "metadata")
	})
	if !makesChild || len(rules) == 0 || r.isOldObject {
		return nil
	}
	child := maker.MakeChild(ctx, r.cluster, r.Request)
	if child == nil {
		return nil
	}
	ofChild := r.of(workload.Request{Object: child, Namespace: r.Namespace, Settings: r.Settings})
	ofChild.customRules = rules
	for _, f := range ofChild.checkRules(ctx, ofChild.denyingRules()) {
		if ofChild.denies(f) && !ofChild.deniesInPlace(f.Gap) {
			found = append(found, finding.New(f.Rule, specPath, "its %s would be refused: %s", r.kind.Child.Kind, f.Message()).AsUnknown())
		}
	}
	return found
}
