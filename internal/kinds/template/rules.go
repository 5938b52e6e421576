package template

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var fieldRules = rule.Set{
	{
		ID: finding.CatalogVersion, Default: finding.Deny, SpeaksFor: []string{"template.version"},
		Finds: "A template's version is not SemVer",
	},
	{
		ID: finding.CatalogModes, Default: finding.Deny, SpeaksFor: []string{"template.supportedModes"},
		Finds: "A template's modes are missing, unknown, repeated or impossible",
	},
	{
		ID: finding.CatalogSchema, Default: finding.Deny,
		Finds: "A schema does not compile, leaves its document, loops or is past a limit",
	},
	{
		ID: finding.CatalogSchemaDefault, Default: finding.Deny,
		Finds: "A default breaks its own schema",
	},
	{
		ID: finding.CatalogSchemaLint, Default: finding.Warn,
		Finds: "A schema does not mean what it seems to, or bobrapet cannot compile it",
	},
	{
		ID: finding.CatalogExecution, Default: finding.Deny, SpeaksFor: []string{"template.*"},
		Finds: "A quantity, duration, port, probe or delivery policy of a template is invalid",
	},
	{
		ID: finding.CatalogSecrets, Default: finding.Deny, SpeaksFor: []string{"template.secretSchema"},
		Finds: "A secret entry of a template could not be mounted",
	},
	{
		ID: finding.CatalogRBAC, Default: finding.Deny, Guard: true,
		Finds: "A template asks for wildcards, escalate, bind or impersonate",
	},
}

var versionChangeRules = rule.Set{
	{
		ID: finding.CatalogVersionReuse, Default: finding.Warn,
		Finds: "An update lowers the version, or changes content under the same one",
	},
}
