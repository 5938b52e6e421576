package workflow

// The mode is chosen at create and holds for the life of the Workflow.

import (
	"cmp"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// storedMode is annotate for an object from before Gantry.
func (m *mutation) storedMode() policy.Mode {
	switch {
	case m.record != nil:
		return m.record.Mode
	case m.recordErr != nil && !hasOverrides(m.Old):
		return policy.Inline
	}
	return policy.Annotate
}

// chooseMode is false where the update cannot be resolved at all.
func (m *mutation) chooseMode(manifest *reapply.Manifest) (_ policy.Mode, ok bool) {
	if m.Old == nil && m.Policy.Observe {
		return policy.Annotate, true
	}
	if m.Old == nil {
		var needed policy.Mode
		if m.incomingRecord != nil && m.incomingRecord.Mode == policy.Annotate && m.incomingRecord.Describes(m.Object) {
			needed = policy.Annotate
		}
		if m.applier.NeedsSpecAsWritten() {
			needed = policy.Annotate
		}
		return cmp.Or(m.settings.asks(), needed, m.Policy.Mode(m.User, m.settings.tracked)), true
	}
	mode := m.storedMode()
	if key := m.modeChange(); key != "" {
		m.frozen(annotationsPath.Key(key), "needs the mode %s, and this Workflow was created in mode %s", m.settings.asks(), mode)
	}
	if m.recordErr != nil && mode == policy.Inline && !manifest.Whole {
		m.Add(finding.New(finding.WorkflowFrozen, annotationsPath.Key(reapply.AnnotationRecord),
			"%v, so the last resolution cannot be undone; use kubectl replace, or delete the Workflow and create it anew", m.recordErr))
		return mode, false
	}
	return mode, true
}

// modeChange returns the annotation that newly asks for another mode than the stored one.
func (m *mutation) modeChange() string {
	switch asked := m.settings.asks(); {
	case asked == "" || asked == m.storedMode():
	case m.settings.forced != m.oldSettings.forced && m.settings.forced != "":
		return AnnotationPlatform
	case m.settings.mode != m.oldSettings.mode:
		return AnnotationResolve
	}
	return ""
}

// forced is "" where the controller resolves, since it detects the platform itself.
func (m *mutation) forced(mode policy.Mode) string {
	if mode == policy.Annotate {
		return ""
	}
	return m.settings.forced
}
