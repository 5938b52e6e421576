package catalog

// A template lists the kinds of workload that can run it. An impulse listens
// for events, so it cannot be a job, which ends.

import (
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	modeJob        = "job"
	modeDeployment = "deployment"

	jobCannotListen = `"job" cannot listen for events; use "deployment" or "statefulset"`
)

var modes = []string{modeJob, modeDeployment, "statefulset"}

func (t *Template) checkModes() []finding.Finding {
	p := problems{rule: finding.CatalogModes}
	path := specPath.Child("supportedModes")
	possible := modes
	if t.kind == KindImpulseTemplate {
		possible = modes[1:]
	}
	if len(t.modes) == 0 {
		p.add(path, "is empty; list one or more of %s", finding.List(possible))
	}
	for i, mode := range t.modes[:min(len(t.modes), maxReported)] {
		switch {
		case !slices.Contains(modes, mode):
			p.add(path.Index(i), "%s is not a mode; %s", finding.Quote(mode), finding.Hint(mode, possible, "use one of "+finding.List(possible)))
		case !slices.Contains(possible, mode):
			p.add(path.Index(i), jobCannotListen)
		case slices.Index(t.modes, mode) < i:
			p.add(path.Index(i), "%s is listed twice; remove one", finding.Quote(mode))
		}
	}
	return p.found
}

func (i *Instance) checkMode(t *Template) []finding.Finding {
	p := problems{rule: finding.InstanceMode}
	path, mode := specPath.Child("mode"), modeJob
	if i.kind == KindImpulse {
		path = specPath.Child("workload", "mode")
		if i.spec["workload"] == nil {
			mode = modeDeployment
		}
	}
	said := "is not set, which means " + finding.Quote(mode) + ","
	if i.mode != "" {
		mode, said = i.mode, "is "+finding.Quote(i.mode)+","
	}
	switch {
	case i.kind == KindImpulse && mode == modeJob:
		p.add(path, "%s (the CRD fills in \"job\" where a workload has no mode)", jobCannotListen)
	case !slices.Contains(t.modes, mode):
		p.add(path, "%s which template %s does not support; use %s", said, finding.Quote(t.name), strings.ReplaceAll(finding.List(t.modes), ", ", " or "))
	}
	return p.found
}
