package engine

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// CheckImages applies the image rules that hold wherever an image runs. It returns their findings, and adds only what it could not tell.
func (r *Review) CheckImages(ctx context.Context, uses []image.Use) []finding.Finding {
	ctx, end := telemetry.StartSpan(ctx, "images")
	defer end()
	found := r.images.Check(uses)
	if !r.IsOn(finding.ImageSignature) {
		return found
	}
	report := r.images.CheckSignatures(ctx, uses, !r.IsOn(finding.ImageDigest))
	r.noteSkipped(report, finding.ImageSignature)
	unverified := slices.Concat(report.Unanswered, report.Unasked)
	if r.WouldDeny(finding.ImageSignature) {
		r.Unfinished = append(r.Unfinished, unverified...)
		unverified = nil
	}
	return slices.Concat(found, report.Findings, unverified)
}

// CheckPulls adds the findings of image.pull. A registry that is down only warns, unless the requester has left it no time.
func (r *Review) CheckPulls(ctx context.Context, pulls []image.Pull) {
	if !r.IsOn(finding.ImagePull) {
		return
	}
	ctx, end := telemetry.StartSpan(ctx, "pulls")
	defer end()
	report := r.images.CheckPulls(ctx, pulls)
	r.noteSkipped(report, finding.ImagePull)
	r.Add(report.Findings...)
	switch {
	case !r.WouldDeny(finding.ImagePull):
		r.Add(slices.Concat(report.Unanswered, report.Unasked)...)
	case r.isCutShort(ctx):
		r.Unfinished = slices.Concat(r.Unfinished, report.Unanswered, report.Unasked)
	default:
		r.Add(report.Unanswered...)
		r.Unfinished = append(r.Unfinished, report.Unasked...)
	}
}

// CheckImagesOn adds the findings of every image rule, for images that all run on the same nodes.
func (r *Review) CheckImagesOn(ctx context.Context, uses []image.Use, nodes image.Nodes) {
	r.Add(r.CheckImages(ctx, uses)...)
	pulls := make([]image.Pull, len(uses))
	for i, use := range uses {
		pulls[i] = image.Pull{Use: use, Nodes: nodes}
	}
	r.CheckPulls(ctx, pulls)
}

func (r *Review) noteSkipped(report image.Report, id finding.Rule) {
	if report.Skipped {
		r.NotChecked = append(r.NotChecked, string(id)+", without gantry check --ask-registries")
	}
}

// ImageRestrictions returns the rules that an image which Gantry cannot see could break.
func (r *Review) ImageRestrictions() []finding.Rule { return r.images.Restrictions() }
