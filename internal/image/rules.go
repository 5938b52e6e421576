package image

import (
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rules are those about images.
var Rules = rule.Set{
	{
		ID: finding.ImageReference, Default: finding.Deny, Guard: true, FailsDryRun: true,
		Finds: "An image is missing or malformed",
	},
	{
		ID: finding.ImageMutableTag, Default: finding.Warn, Guard: true,
		Finds: "An image has the tag latest, or none",
	},
	{
		ID: finding.ImageRegistry, Default: finding.Off, Guard: true,
		Finds: "An image is outside the policy's registries",
	},
	{
		ID: finding.ImageDigest, Default: finding.Off, Guard: true,
		Finds: "An image is not pinned by digest",
	},
	{
		ID: finding.ImagePull, Default: finding.Off, Guard: true, WithoutNodes: rule.Warns,
		Finds: "An image does not exist, or has no build for the nodes' CPU",
	},
	{
		ID: finding.ImageSignature, Default: finding.Off, Guard: true,
		Finds: "An image lacks a signature that the policy asks for",
	},
}
