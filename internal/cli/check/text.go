package check

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Report is all results, and whether warnings fail too.
type Report struct {
	// Rules are those of the policy.
	Rules   rule.Set
	Results []Result
	Skipped []repo.Skipped
	// Unjudged counts the objects of other kinds that ask for an accelerator.
	Unjudged map[string]int
	Strict   bool
	Colour   bool
	// JobSummary, if set, gets GitHub's.
	JobSummary io.Writer
}

// Formats are the names that Write takes. The first is the default.
var Formats = []string{"text", "json", "sarif", "junit", "github"}

// Write prints the report in one of the Formats.
func (r Report) Write(w io.Writer, format string) error {
	write := map[string]func(io.Writer) error{"text": r.text, "json": r.json, "sarif": r.sarif, "junit": r.junit, "github": r.github}
	return write[format](w)
}

// Failed reports whether the check must fail.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Skipped, r.failsSkipped) ||
		slices.ContainsFunc(r.Results, func(result Result) bool { return slices.ContainsFunc(result.Findings, r.fails) })
}

func (r Report) failsSkipped(s repo.Skipped) bool { return r.Strict && s.Unbuilt }

func (r Report) fails(f Found) bool {
	return f.Action == finding.Deny || r.Strict && f.Action == finding.Warn
}

// level is in the words that SARIF uses.
func (f Found) level() string {
	return map[finding.Action]string{finding.Deny: "error", finding.Warn: "warning", finding.Audit: "note"}[f.Action]
}

const (
	maxNamesShown = 12
	// maxListed bounds each list of the summary, and maxPartsShown what one of its lines names.
	maxListed     = 10
	maxPartsShown = 2
)

// describe is the finding, with the clusters and the kustomizations that have it.
func (f Found) describe() string {
	text := f.String()
	if f.Path == "" {
		text = fmt.Sprintf("%s [%s]", f.Text, f.Rule)
	}
	route := aside("built by", f.Kustomizations)
	if f.Apps != nil {
		route = aside("applied by", f.Apps)
	}
	return text + aside("on", f.On) + route + aside("in", f.Clusters)
}

func aside(lead string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	text := strings.Join(names[:min(len(names), maxNamesShown)], ", ")
	if more := len(names) - maxNamesShown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return " (" + lead + " " + finding.Printable(text) + ")"
}

func (result Result) isObject() bool { return result.Kind != "" }

func (result Result) object() string { return finding.Printable(result.Kind + "/" + result.Name) }

// describe is a finding with its object.
func (result Result) describe(f Found) string {
	if !result.isObject() {
		return f.describe()
	}
	return result.object() + ": " + f.describe()
}

func (f Found) place() string {
	switch {
	case f.Line == 0:
		return finding.Printable(f.File)
	case f.Column == 0:
		return fmt.Sprintf("%s:%d", finding.Printable(f.File), f.Line)
	}
	return fmt.Sprintf("%s:%d:%d", finding.Printable(f.File), f.Line, f.Column)
}

func (r Report) paint(code, text string) string {
	if !r.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (r Report) text(w io.Writer) error {
	colours := map[finding.Action]string{finding.Deny: "1;31", finding.Warn: "1;33", finding.Audit: "1;36"}
	b := bufio.NewWriter(w)
	for _, result := range r.Results {
		for _, f := range result.Findings {
			_, _ = fmt.Fprintf(b, "%s: %s: %s\n", r.paint("1", f.place()), r.paint(colours[f.Action], f.level()), result.describe(f))
			if f.excerpt != "" {
				_, _ = fmt.Fprintf(b, "%6d | %s\n", f.Line, finding.Printable(f.excerpt))
			}
		}
	}
	_, _ = b.WriteString(r.summary())
	return b.Flush() // which has the first error of any write
}

// Objects counts those that were judged.
func (r Report) Objects() (count int) {
	for _, result := range r.Results {
		if result.isObject() {
			count++
		}
	}
	return count
}

func (r Report) counts() (levels, notChecked map[string]int) {
	levels, notChecked = map[string]int{}, map[string]int{}
	for _, result := range r.Results {
		for _, f := range result.Findings {
			levels[f.level()]++
		}
		for _, what := range result.NotChecked {
			notChecked[what]++
		}
	}
	return levels, notChecked
}

func (r Report) summary() string {
	levels, notChecked := r.counts()
	text := fmt.Sprintf("Checked %s: %s, %s.\n", finding.Plural(r.Objects(), "object"), finding.Plural(levels["error"], "error"), finding.Plural(levels["warning"], "warning"))
	var lines []string
	mostFirst := func(a, b string) int { return cmp.Or(notChecked[b]-notChecked[a], cmp.Compare(a, b)) }
	for _, what := range slices.SortedFunc(maps.Keys(notChecked), mostFirst) {
		lines = append(lines, fmt.Sprintf("%s (%s)", finding.Printable(what), finding.Plural(notChecked[what], "object")))
	}
	return text + shortList("Not checked without a cluster", lines) + DescribeUnjudged(r.Unjudged) + r.skippedSummary()
}

func shortList(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if more := len(lines) - maxListed; more > 1 {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more, which --output json lists", more))
	}
	return heading + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}

// skippedSummary lists first what has one of Gantry's kinds.
func (r Report) skippedSummary() string {
	var judged, others []string
	for _, s := range r.Skipped {
		if parts := strings.Split(s.Reason, "; "); len(parts) > maxPartsShown+1 {
			s.Reason = fmt.Sprintf("%s; and %d more", strings.Join(parts[:maxPartsShown], "; "), len(parts)-maxPartsShown)
		}
		if s.Judged {
			judged = append(judged, describeSkipped(s))
		} else {
			others = append(others, describeSkipped(s))
		}
	}
	text := shortList("Not checked in the input", append(judged, others...))
	if slices.ContainsFunc(r.Skipped, r.failsSkipped) {
		text += "--strict fails on what cannot be built or rendered offline; pipe its manifests in, or leave it out with --exclude.\n"
	}
	return text
}

func describeSkipped(s repo.Skipped) string {
	return finding.Printable(s.Path) + ": " + finding.Printable(s.Reason)
}
