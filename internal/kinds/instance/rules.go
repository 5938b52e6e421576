package instance

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var fieldRules = rule.Set{
	{
		ID: finding.InstanceRBAC, Default: finding.Deny, Guard: true,
		Finds: "An Engram or an Impulse asks for wildcards, escalate, bind or impersonate",
	},
}

var templateRules = rule.Set{
	{
		ID: finding.InstanceTemplate, Default: finding.DenyOrdered, SpeaksFor: []string{"instance.templateRef"},
		Finds: "The template does not exist, is being deleted, or has another version than the pin",
	},
	{
		ID: finding.InstanceMode, Default: finding.Deny, SpeaksFor: []string{"instance.mode", "instance.workload"},
		Finds: "The template does not support the instance's mode",
	},
	{
		ID: finding.InstanceConfig, Default: finding.Deny, SpeaksFor: []string{"instance.*"},
		Finds: "The instance's with breaks the template's configSchema",
	},
	{
		ID: finding.InstanceSecrets, Default: finding.Deny, SpeaksFor: []string{"instance.secrets"},
		Finds: "A required secret is missing, or a secret is not declared",
	},
}
