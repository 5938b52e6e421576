package preflight

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// reading turns a plan's answers into a report. One fault often fails several
// dry-runs, and is reported once.
type reading struct {
	*plan
	Report
	ctx context.Context
	api API
	// derived has for each pod the refusals that Gantry has worked out by itself.
	derived [][]finding.Finding
}

func interpret(ctx context.Context, api API, p *plan) Report {
	r := &reading{plan: p, ctx: ctx, api: api}
	for _, d := range p.dependencies {
		r.addRow(d, append(r.read(d), r.collision(d)...))
	}
	var parentFindings []finding.Finding
	if p.parent != nil {
		parentFindings = r.read(p.parent)
		r.addRow(p.parent, parentFindings)
	}
	if p.trainJob != nil {
		r.readTrainJob(parentFindings)
	}
	r.readReferences()
	return r.Report
}

// read returns the findings of one dry-run.
func (r *reading) read(d *dryRun) []finding.Finding {
	if d.withheld != nil {
		return d.withheld
	}
	var found []finding.Finding
	switch answer.Classify(d.err) {
	case answer.Refused:
		for _, cause := range answer.Causes(d.err) {
			if d.object.GetKind() == "Secret" {
				cause.Message = strings.TrimSpace(string(cause.Type) + " (the details are not shown for a Secret)")
			}
			found = append(found, finding.New(finding.PreflightDryRun, d.locate(cause.Field), "the API server refuses %s: %s", d.resource, cause.Message))
		}
	case answer.NoKind:
		found = append(found, finding.New(finding.PreflightKindMissing, d.locate(""),
			"the cluster does not serve %s in %s; install its CRD first, or fix the apiVersion",
			d.object.GetKind(), finding.Quote(d.object.GetAPIVersion())))
	case answer.NotChecked:
		r.NotChecked = append(r.NotChecked, "dry-runs on an API server")
	default:
		r.NoteUnanswered(d.resource, d.locate(""), d.err)
	}
	for _, warning := range d.warnings {
		name, isUnknown := unknownField(warning)
		if isUnknown && r.isSuperseded(d, name) {
			continue
		}
		if isUnknown {
			fix := cmp.Or(crd.Meant(d.object, name), "remove it, or check its spelling")
			found = append(found, finding.New(finding.PreflightUnknownField, d.locate(name), "is not a field of a %s in this cluster and would be dropped; %s",
				d.object.GetKind(), fix))
		} else {
			found = append(found, finding.New(finding.PreflightDryRun, d.locate(""), "the API server warns of %s: %s", d.resource, warning).AsAdvisory())
		}
	}
	return found
}

// isSuperseded knows the one field that Trainer 2.2 dropped in favour of the TrainJob's, and that many runtimes still have.
func (r *reading) isSuperseded(d *dryRun, unknownField string) bool {
	return d == r.ownRuntime && unknownField == "spec.mlPolicy.torch.numProcPerNode" && fieldpath.At[any](r.run.Spec, "trainer", "numProcPerNode") != nil
}

func (r *reading) collision(d *dryRun) []finding.Finding {
	if !r.in.Creating || answer.Classify(d.err) != answer.NameTaken {
		return nil
	}
	return []finding.Finding{finding.New(finding.PreflightCollision, d.locate("metadata.name"),
		"a %s %s exists already, and the controller fails on one that is not its own; rename the dependency, or delete that one",
		d.object.GetKind(), finding.Quote(d.object.GetName()))}
}

// addRow reports the findings, except those that an earlier row has for the same field.
func (r *reading) addRow(d *dryRun, found []finding.Finding) {
	var errs, warnings []string
	r.Add(found...)
	for _, f := range found {
		text := strings.TrimPrefix(f.Message, "the API server refuses "+d.resource+": ")
		if f.Path != d.locate("").String() {
			text = strings.TrimPrefix(f.Path, d.locate("").String()+".") + ": " + text
		}
		if invalidates(f) {
			errs = append(errs, text)
		} else {
			warnings = append(warnings, text)
		}
	}
	if answer.Classify(d.err) == answer.Unverified && len(found) == 0 {
		warnings = append(warnings, finding.Printable("not checked: "+answer.Trouble(d.err)))
	}
	r.Rows = append(r.Rows, Row{
		Resource: finding.Printable(d.resource), Valid: errs == nil, Error: strings.Join(errs, "; "), Warning: strings.Join(warnings, "; "),
	})
}

func invalidates(f finding.Finding) bool {
	return !f.Advisory && !slices.Contains([]finding.Rule{finding.PreflightUnknownField, finding.PreflightCollision, finding.PreflightRuntimePending}, f.Rule)
}

// hasFault reports whether something that denies was found at or below a path.
func hasFault(found []finding.Finding, path *field.Path) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return invalidates(f) && fieldpath.Within(f.Path, path.String()) })
}

func unknownField(warning string) (string, bool) {
	quoted, ok := strings.CutPrefix(warning, "unknown field ")
	name, err := strconv.Unquote(quoted)
	return name, ok && err == nil
}
