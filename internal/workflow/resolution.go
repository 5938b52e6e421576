package workflow

import (
	"context"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// resolution is a manifest taken as far as it goes. The mutator and Render both start with it.
type resolution struct {
	// parsed and result are nil from where it has failed.
	parsed *resolve.Workflow
	detection
	result *resolve.Result
	// Each step's findings say why it has failed, or are warnings.
	parseFindings, resolveFindings []finding.Finding
}

// resolveManifest takes "" for no forced platform, and nil for no record.
func resolveManifest(ctx context.Context, cluster Resolver, manifest map[string]any, schema *crd.Schema, forced string, record *reapply.Record) (r resolution, err error) {
	r.parsed, r.parseFindings = resolve.Parse(manifest, schema.Props)
	if r.parsed == nil {
		return r, nil
	}
	r.detection, err = detect(ctx, cluster, r.parsed, forced, record)
	if err != nil {
		return r, err
	}
	r.result, r.resolveFindings = r.parsed.Resolve(r.facts)
	return r, nil
}
