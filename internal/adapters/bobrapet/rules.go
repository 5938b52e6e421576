package bobrapet

import (
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those about templates and instances.
var Rules = rule.Set{
	{
		ID: finding.CatalogVersion, Default: finding.Deny,
		Finds: "A template's version is not SemVer",
	},
	{
		ID: finding.CatalogModes, Default: finding.Deny,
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
		ID: finding.CatalogExecution, Default: finding.Deny,
		Finds: "A quantity, duration, port, probe or delivery policy of a template is invalid",
	},
	{
		ID: finding.CatalogSecrets, Default: finding.Deny,
		Finds: "A secret entry of a template could not be mounted",
	},
	{
		ID: finding.CatalogRBAC, Default: finding.Deny, Guard: true,
		Finds: "A template asks for wildcards, escalate, bind or impersonate",
	},
	{
		ID: finding.CatalogVersionReuse, Default: finding.Warn,
		Finds: "An update lowers the version, or changes content under the same one",
	},
	{
		ID: finding.CatalogBreaksInstances, Default: finding.DenyOrdered, NamesOtherNamespaces: true,
		Finds: "Live instances would fail against the updated template",
	},
	{
		ID: finding.CatalogInUse, Default: finding.Deny, NamesOtherNamespaces: true,
		Finds: "A template is deleted while instances use it",
	},
	{
		ID: finding.InstanceRBAC, Default: finding.Deny, Guard: true,
		Finds: "An Engram or an Impulse asks for wildcards, escalate, bind or impersonate",
	},
	{
		ID: finding.InstanceTemplate, Default: finding.DenyOrdered,
		Finds: "The template does not exist, is being deleted, or has another version than the pin",
	},
	{
		ID: finding.InstanceMode, Default: finding.Deny,
		Finds: "The template does not support the instance's mode",
	},
	{
		ID: finding.InstanceConfig, Default: finding.Deny,
		Finds: "The instance's with breaks the template's configSchema",
	},
	{
		ID: finding.InstanceSecrets, Default: finding.Deny,
		Finds: "A required secret is missing, or a secret is not declared",
	},
}

// TemplateSchemaRules has the rules for what a template's CRD refuses.
var TemplateSchemaRules = crd.Rules{
	"image": finding.ImageReference, "version": finding.CatalogVersion, "supportedModes": finding.CatalogModes,
	"secretSchema": finding.CatalogSecrets, crd.OtherFields: finding.CatalogExecution,
}

// InstanceSchemaRules has the same for an instance.
var InstanceSchemaRules = crd.Rules{
	"templateRef": finding.InstanceTemplate, "mode": finding.InstanceMode, "workload": finding.InstanceMode,
	"secrets": finding.InstanceSecrets, crd.OtherFields: finding.InstanceConfig,
}
