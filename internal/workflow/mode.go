package workflow

// The mode is chosen at create and holds for the life of the Workflow.

import (
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// storedMode is annotate for an object from before Gantry.
func (m *mutation) storedMode() policy.Mode {
	switch {
	case m.record != nil:
		return m.record.Mode
	case m.recordErr != nil && !HasOverrides(m.Old):
		return policy.Inline
	}
	return policy.Annotate
}

// chooseMode is false where the update cannot be resolved at all.
func (m *mutation) chooseMode(manifest *reapply.Manifest) (_ policy.Mode, ok bool) {
	if m.Old == nil && m.IsObserved {
		return policy.Annotate, true
	}
	if m.Old == nil {
		return m.modeOfCreate(), true
	}
	mode := m.storedMode()
	if key := m.modeChange(); key != "" {
		m.frozen(annotationsPath.Key(key), "needs the mode %s, and this Workflow was created in mode %s", m.settings.asks(), mode)
	}
	if m.recordErr != nil && mode == policy.Inline && !manifest.Whole {
		m.add(finding.New(finding.WorkflowFrozen, annotationsPath.Key(reapply.AnnotationRecord),
			"%v, so the last resolution cannot be undone; use kubectl replace, or delete the Workflow and create it anew", m.recordErr))
		return mode, false
	}
	return mode, true
}

func (m *mutation) modeOfCreate() policy.Mode {
	isRestored := m.incomingRecord != nil && m.incomingRecord.Mode == policy.Annotate
	switch asked := m.settings.asks(); {
	case m.isByArgoCD() && m.settings.forced == "":
		if asked == policy.Inline && HasOverrides(m.Object) {
			m.leftUnresolved(annotationsPath.Key(AnnotationResolve), "is ignored, since Argo CD never finds a rewritten Workflow in sync; remove it")
		}
		return policy.Annotate
	case asked != "":
		return asked
	case isRestored, m.applier.NeedsSpecAsWritten():
		return policy.Annotate
	}
	return m.Policy.Mode(m.User)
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
