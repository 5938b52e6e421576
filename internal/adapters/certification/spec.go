package certification

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// checkSpec reports the faults that need no category to inherit them.
func checkSpec(s *subject) []finding.Finding {
	found := s.CheckName()
	for path, options := range s.writtenOptions {
		if options.Resources != nil {
			found = append(found, checkResources(*options.Resources, path.Child("resources"))...)
		}
	}
	return found[:min(len(found), finding.MaxPerRule)]
}

// checkResources compares only what is written in one block, as the controller does.
func checkResources(resources nvcre.TrainingResources, path *field.Path) (found []finding.Finding) {
	limits := resources.Limits.ByName()
	requests := resources.Requests.ByName()
	for _, name := range trainingResources {
		request, hasRequest := requests[name]
		limit, hasLimit := limits[name]
		switch {
		case limit.Sign() < 0:
			found = append(found, parent.Refuse(path.Child("limits", string(name)), "is negative; set an amount, or remove it")...)
		case request.Sign() < 0:
			found = append(found, parent.Refuse(path.Child("requests", string(name)), "is negative; set an amount, or remove it")...)
		case hasRequest && hasLimit && request.Cmp(limit) > 0:
			found = append(found, parent.Refuse(path.Child("requests", string(name)), "is %s, which is above its limit of %s; lower it, or raise the limit",
				&request, &limit)...)
		}
	}
	return found
}

// checkMergedOptions reports the faults that show when a category's options meet the spec's.
func checkMergedOptions(s *subject, c *category) []finding.Finding {
	withImage, imagePath := c.from("image", c.Options.Image != "")
	return slices.Concat(parent.CheckImageLength(withImage.Image, imagePath), c.checkRDMAAccess(), c.checkLabels(s.spec.GangScheduler))
}

func (c *category) checkRDMAAccess() []finding.Finding {
	// A category's nicResourceName cancels the spec's attachments.
	options, attachmentsPath := c.from("networkAttachments", len(c.Options.NetworkAttachments) > 0 || c.Options.NICResourceName != "")
	usesHostPath, path := c.usesHostPath()
	if !usesHostPath || len(options.NetworkAttachments) == 0 {
		return nil
	}
	return parent.Refuse(path, "is hostPath, which cannot go with %s in the category %s; remove one of the two", attachmentsPath, finding.Quote(c.name))
}

func (c *category) checkLabels(gang *nvcre.GangScheduler) []finding.Finding {
	own := ptr.Deref(c.Options.WorkloadMetadata, nvcre.WorkloadMetadata{}).Labels
	merged := map[string]string{}
	maps.Copy(merged, ptr.Deref(c.inherited.WorkloadMetadata, nvcre.WorkloadMetadata{}).Labels)
	maps.Copy(merged, own)
	pathOf := func(key string) *field.Path {
		_, isOwn := own[key]
		_, path := c.from("workloadMetadata", isOwn)
		return path.Child("labels").Key(key)
	}
	_, path := c.from("workloadMetadata", len(own) > 0)
	return parent.CheckLabels(merged, gang, path.Child("labels"), pathOf)
}

// maxThresholds bounds those of one category that are compiled.
const maxThresholds = 16

// checkThresholds denies an expression only where a category is known to judge it.
func checkThresholds(s *subject, c *category) (found []finding.Finding) {
	isOwn := len(c.Options.Thresholds) > 0
	options, path := c.from("thresholds", isOwn)
	mayJudge := func(c *category) bool { return !c.isKnown || c.known.Measures != "" }
	if !mayJudge(c) {
		isUsed := !isOwn && slices.ContainsFunc(s.categories, func(other *category) bool { return mayJudge(other) && len(other.Options.Thresholds) == 0 })
		if len(options.Thresholds) == 0 || isUsed {
			return nil
		}
		return []finding.Finding{parent.Catalog(path, "are never judged, because only the NCCL categories use thresholds, and %s is none; remove them",
			finding.Quote(c.name))}
	}

	metrics := slices.Sorted(maps.Keys(options.Thresholds))
	for _, metric := range metrics[:min(len(metrics), maxThresholds)] {
		switch measurement := upstream.Measurement(metric); {
		case upstream.CompileThreshold(options.Thresholds[metric]) != upstream.NoFault:
			f := finding.New(finding.RunSpec, path.Key(metric), "%s", upstream.BadThreshold)
			found = append(found, f.UnknownIf(!c.isKnown))
		case measurement == "":
			found = append(found, parent.Catalog(path.Key(metric), "%s", upstream.UnknownMetric(metric)))
		case c.isKnown && measurement != c.known.Measures:
			found = append(found, parent.Catalog(path.Key(metric),
				"is not measured by %s, which then ends in MeasurementTimeout; remove it, or give that category thresholds of its own", finding.Quote(c.name)))
		}
	}
	return found
}
