package resolve

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// The limits bound the time and memory that one Workflow can take. They are
// listed in docs/workflows.md.
const (
	maxOverrides       = 512
	maxDependencies    = 128
	maxPatchOperations = 2048
	maxDepth           = 64
	maxSpecBytes       = 1 << 20
	maxCopyBytes       = 256 << 10
	maxWorkBytes       = 16 << 20
	maxWorkValues      = 600_000
	maxTargetTerms     = 1000
	maxTargetValues    = 20_000
	maxSteps           = 4_000_000
	maxReplicatedJobs  = 100
	maxExpressionBytes = 4 << 10
	maxCELBytes        = 64 << 10
	maxCELCost         = 100_000
	maxCELFanOut       = 256
)

// limitError is an error whose finding belongs to request.limit.
type limitError string

func (e limitError) Error() string { return string(e) }

// failed reports an error under the rule, unless it is a limit that was passed.
func failed(rule finding.Rule, path *field.Path, err error) []finding.Finding {
	if errors.As(err, new(limitError)) {
		rule = finding.RequestLimit
	}
	return []finding.Finding{finding.New(rule, path, "%v", err)}
}

func pastLimit(path *field.Path, what string, count, limit int, fix string) []finding.Finding {
	if count <= limit {
		return nil
	}
	return []finding.Finding{finding.New(finding.RequestLimit, path, "has %d %s, and the limit is %d; %s", count, what, limit, fix)}
}

// checkLimits judges a spec as it was written, before its types are known.
func checkLimits(spec map[string]any) []finding.Finding {
	overrides := at[[]any](spec, "overrides")
	var operations, celBytes int
	for _, item := range overrides {
		o, _ := item.(map[string]any)
		operations += len(at[[]any](o, "jobTemplatePatch"))
		celBytes += len(at[string](o, "when", "expression"))
	}
	return slices.Concat(
		pastLimit(overridesPath, "overrides", len(overrides), maxOverrides, "combine them, or split the Workflow"),
		pastLimit(overridesPath, "patch operations", operations, maxPatchOperations, "use jobTemplate for large changes"),
		pastLimit(overridesPath, "bytes of CEL", celBytes, maxCELBytes, "use the plain matchers where they do"),
		pastLimit(specPath, "levels of nesting", untyped.ExtentOf(spec).Depth, maxDepth, "flatten it"),
		checkDependencyCount(at[[]any](spec, "dependencies"), dependenciesPath),
	)
}

func checkDependencyCount(dependencies []any, path *field.Path) []finding.Finding {
	return pastLimit(path, "dependencies", len(dependencies), maxDependencies, "create the shared ones outside the Workflow")
}

func checkResolvedLimits(spec map[string]any) []finding.Finding {
	if found := pastLimit(specPath, "bytes when resolved", untyped.ExtentOf(spec).Bytes, maxSpecBytes, "move large data into an image or a volume"); found != nil {
		return found
	}
	var celBytes int
	for _, expression := range expressions(spec) {
		celBytes += len(expression)
	}
	if found := pastLimit(specPath, "bytes of threshold CEL", celBytes, maxCELBytes, "use fewer thresholds"); found != nil {
		return found
	}
	return checkQuantities(spec["dependencies"])
}

// charge counts the size of what an override is about to go through, so that
// many small overrides cannot multiply the work of one large object.
func (r *resolution) charge(target map[string]any, override *field.Path) []finding.Finding {
	size := untyped.ExtentOf(target)
	r.workBytes += size.Bytes
	r.workValues += size.Values
	const fix = "combine overrides, or make what they change smaller"
	if found := pastLimit(override, "bytes merged and patched so far", r.workBytes, maxWorkBytes, fix); found != nil {
		return found
	}
	return pastLimit(override, "values merged and patched so far", r.workValues, maxWorkValues, fix)
}

// checkTargetLimits bounds what is tried on each node of the cluster.
func checkTargetLimits(target fleet.Target) []finding.Finding {
	path := orchestrationPath.Child("target")
	terms := len(target.NodeSelector) + len(target.MatchExpressions) + len(target.TaintSelectors)
	values := 0
	for _, expression := range target.MatchExpressions {
		values += len(expression.Values)
	}
	return slices.Concat(
		pastLimit(path, "selectors and expressions", terms, maxTargetTerms, "give the nodes one label, and select that"),
		pastLimit(path, "values in its expressions", values, maxTargetValues, "use nodeNames, or give the nodes one label"),
	)
}

var holdsQuantities = sets.New("limits", "requests", "overhead", "sizeLimit", "divisor")

// checkQuantities keeps a number that would stall a parser away from every
// reader of a dependency, the API server included.
func checkQuantities(dependencies any) []finding.Finding {
	isHuge := func(f fieldpath.Field) bool {
		text, _ := f.Value.(string)
		isQuantity := holdsQuantities.Has(f.Key) || holdsQuantities.Has(f.Parent) && !f.IsOfItem
		return isQuantity && untyped.IsHugeQuantity(text)
	}
	huge := fieldpath.Search(dependencies, dependenciesPath, "", isHuge)
	if len(huge) == 0 {
		return nil
	}
	return failed(finding.RequestLimit, huge[0].Path, errors.New(`has too many digits or too large an exponent; write a quantity such as "16Gi"`))
}
