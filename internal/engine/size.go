package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = field.NewPath("spec")

// PredictionRules are those of the stages admit, queue and place.
var PredictionRules = slices.Concat(admit.Rules, queue.Rules, place.Rules)

// Rules are those that the engine itself reports, for every kind.
var Rules = rule.Set{
	{
		ID: finding.RequestLimit, Default: finding.Deny, Limit: true,
		Finds: "The object is past a limit of size, count, depth or CEL cost",
	},
}

const (
	// MaxValues is the most JSON values in an object. Decoded, a dense object
	// takes fifty times its bytes, so a caller should count before it decodes.
	MaxValues = 200_000
	// maxObjects is lower, since a Go map takes seven times what another value does,
	// and an update holds several copies of a Workflow.
	maxObjects = 50_000
	// maxPathBytes bounds the keys that lead to a field. Every finding, origin
	// and error of a library below a long key would repeat it.
	maxPathBytes = 4096
)

// CheckSize is all that is said of an object past a limit.
func CheckSize(req workload.Request) []finding.Finding {
	const fix = "move large data into an image or a volume"
	size := untyped.ExtentOf(req.Object)
	switch {
	case req.Oversized || size.Values > MaxValues:
		return overLimit("the %s has more than %d values; %s", req.Kind(), MaxValues, fix)
	case size.Objects > maxObjects:
		return overLimit("the %s has more than %d nested objects; %s", req.Kind(), maxObjects, fix)
	case size.PathBytes > maxPathBytes:
		return overLimit("the keys that lead to a field of the %s take %d bytes, and the limit is %d; shorten them", req.Kind(), size.PathBytes, maxPathBytes)
	}
	return nil
}

func overLimit(format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.RequestLimit, specPath, format, args...)}
}

// TurnAway is the verdict on a request that could not be read for want of memory.
func (e *Engine) TurnAway(namespace string, why error) Verdict {
	r := &review{Request: workload.Request{Namespace: namespace}, engine: e, policy: e.Policy(), images: &image.Inquiry{}}
	return r.asEnforced(r.verdict(asFaults(overLimit("%v", why))))
}
