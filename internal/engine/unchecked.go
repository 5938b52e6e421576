package engine

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// sayingUnchecked keeps silence from standing for a check that was not made.
func (e *Engine) sayingUnchecked(validate Stage) Stage {
	return func(ctx context.Context, review *Review) error {
		err := validate(ctx, review)
		if e.WarnsOfUnchecked && len(review.NotChecked) > 0 && !review.Verdict().Denied() {
			left := slices.Compact(slices.Sorted(slices.Values(review.NotChecked)))
			unchecked := finding.New(finding.PreflightUnverified, field.NewPath("spec"), "could not check %s; `gantry status` says what Gantry lacks", strings.Join(left, "; "))
			review.Written = append(review.Written, unchecked.AsAdvisory())
		}
		return err
	}
}
