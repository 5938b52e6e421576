package admit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/parallel"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Row is the outcome of one dry-run, as `gantry render --dry-run` prints it.
type Row struct {
	Resource string `json:"resource"`
	Valid    bool   `json:"valid"`
	Error    string `json:"error,omitempty"`
	Warning  string `json:"warning,omitempty"`
}

// dryRun is an object that is sent as it is given, and the answer.
type dryRun struct {
	workload.Object
	warnings []string
	err      error
}

func (c *checker) startDryRuns(calls *parallel.Group, objects []workload.Object) []*dryRun {
	dryRuns := make([]*dryRun, len(objects))
	// The parents come last, and take longest.
	for i, object := range slices.Backward(objects) {
		d := &dryRun{Object: object}
		dryRuns[i] = d
		switch {
		case object.Sent == nil:
			d.err = answer.ErrNotChecked
		case object.Faults == nil:
			calls.Go(func() { d.warnings, d.err = c.api.DryRun(c.ctx, object.Sent) })
		}
	}
	return dryRuns
}

// readDryRun reports the findings of one, and returns its row.
func (c *checker) readDryRun(d *dryRun) Row {
	found := d.Faults
	if d.Sent != nil && d.Faults == nil {
		found = slices.Concat(c.readAnswer(d), c.readWarnings(d))
	}
	if d.Interpret != nil {
		found = d.Interpret(c.ctx, workload.Answer{Err: d.err, Findings: found, Earlier: c.Findings})
	}
	c.Add(found...)
	return d.row(found)
}

func (c *checker) readAnswer(d *dryRun) (found []finding.Finding) {
	if exceedsQuota(d.err) {
		return nil // the stage queue tells whether that is only for now
	}
	kind := d.Sent.GetKind()
	switch answer.Classify(d.err) {
	case answer.Refused:
		for _, cause := range answer.Causes(d.err) {
			if kind == "Secret" {
				cause.Message = strings.TrimSpace(string(cause.Type) + " (the details are not shown for a Secret)")
			}
			found = append(found, finding.New(finding.PreflightDryRun, d.Locate.Path(cause.Field), "%s%s", d.refusalPrefix(), c.Cite(cause.Message)))
		}
	case answer.NoKind:
		found = append(found, finding.New(finding.PreflightKindMissing, d.Locate.Path(""),
			"the cluster does not serve %s in %s; install its CRD first, or fix the apiVersion", kind, finding.Quote(d.Sent.GetAPIVersion())))
	case answer.NameTaken:
		if d.MustBeNew {
			found = append(found, finding.New(finding.PreflightCollision, d.Locate.Path("metadata.name"),
				"a %s %s exists already, and the controller fails on one that is not its own; rename the dependency, or delete that one",
				kind, c.Quote(d.Sent.GetName())))
		}
	case answer.NotChecked:
		found = append(found, finding.NotChecked("dry-runs on an API server"))
	default:
		found = workload.Unanswered(d.Name, d.Locate.Path(""), d.err)
	}
	return found
}

func (c *checker) readWarnings(d *dryRun) (found []finding.Finding) {
	for _, warning := range d.warnings {
		name, isUnknownField := unknownField(warning)
		if !isUnknownField {
			found = append(found, finding.New(finding.PreflightDryRun, d.Locate.Path(""), "the API server warns of %s: %s", d.Name, c.Cite(warning)).AsUnknown())
			continue
		}
		fix := cmp.Or(crd.Meant(d.Sent, name), "remove it, or check its spelling")
		found = append(found, finding.New(finding.PreflightUnknownField, d.Locate.Path(name),
			"is not a field of a %s in this cluster and would be dropped; %s", d.Sent.GetKind(), fix))
	}
	return found
}

func unknownField(warning string) (name string, isUnknownField bool) {
	quoted, hasPrefix := strings.CutPrefix(warning, "unknown field ")
	name, err := strconv.Unquote(quoted)
	return name, hasPrefix && err == nil
}

func (d *dryRun) refusalPrefix() string { return "the API server refuses " + d.Name + ": " }

// row gives each finding with its path below the object.
func (d *dryRun) row(found []finding.Finding) Row {
	var errs, warnings []string
	for _, f := range found {
		if f.Gap.Cause != finding.NoGap {
			continue
		}
		text := strings.TrimPrefix(f.Message(), d.refusalPrefix())
		if root := d.Locate.Path("").String(); f.Path != root {
			text = strings.TrimPrefix(f.Path, root+".") + ": " + text
		}
		if workload.StopsObject(f) {
			errs = append(errs, text)
		} else {
			warnings = append(warnings, text)
		}
	}
	if exceedsQuota(d.err) {
		errs = append(errs, finding.Printable(d.err.Error()))
	}
	if why := answer.Unanswered(d.err); why != "" && errs == nil && warnings == nil {
		warnings = append(warnings, finding.Printable("not checked: "+why))
	}
	return Row{Resource: finding.Printable(d.Name), Valid: errs == nil, Error: strings.Join(errs, "; "), Warning: strings.Join(warnings, "; ")}
}
