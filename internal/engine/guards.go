package engine

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// guardImages applies the image rules that hold wherever an image runs.
func (r *review) guardImages(ctx context.Context, uses []image.Use) []finding.Finding {
	if len(uses) == 0 {
		return nil
	}
	ctx, end := telemetry.StartSpan(ctx, "images")
	defer end()
	found := slices.DeleteFunc(r.images.Check(uses), func(f finding.Finding) bool { return !r.isOn(f.Rule) })
	if r.isOn(finding.ImageSignature) {
		found = append(found, r.images.CheckSignatures(ctx, uses, !r.isOn(finding.ImageDigest))...)
	}
	return found
}

// checkPulls asks the registries whether some images exist for their nodes.
func (r *review) checkPulls(ctx context.Context, pulls []image.Pull) []finding.Finding {
	if len(pulls) == 0 || !r.isOn(finding.ImagePull) {
		return nil
	}
	ctx, end := telemetry.StartSpan(ctx, "pulls")
	defer end()
	return r.images.CheckPulls(ctx, pulls)
}
