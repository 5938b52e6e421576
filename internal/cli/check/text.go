package check

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Report is all results, and whether warnings fail too.
type Report struct {
	// Rules are those of the policy.
	Rules   rule.Set
	Results []Result
	Strict  bool
	Colour  bool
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
	return slices.ContainsFunc(r.Results, func(result Result) bool { return slices.ContainsFunc(result.Findings, r.fails) })
}

func (r Report) fails(f Found) bool {
	return f.Action == finding.Deny || r.Strict && f.Action == finding.Warn
}

// level is in the words that SARIF uses.
func (f Found) level() string {
	return map[finding.Action]string{finding.Deny: "error", finding.Warn: "warning", finding.Audit: "note"}[f.Action]
}

const maxClustersShown = 12

// describe is the finding, and the clusters that have it.
func (f Found) describe() string {
	switch more := len(f.On) - maxClustersShown; {
	case f.On == nil:
		return f.String()
	case more > 0:
		return fmt.Sprintf("%s (on %s and %d more)", f, strings.Join(f.On[:maxClustersShown], ", "), more)
	}
	return fmt.Sprintf("%s (on %s)", f, strings.Join(f.On, ", "))
}

func (result Result) object() string { return finding.Printable(result.Kind + "/" + result.Name) }

func (result Result) place(f Found) string {
	if f.Line == 0 {
		return finding.Printable(result.File)
	}
	return fmt.Sprintf("%s:%d:%d", finding.Printable(result.File), f.Line, f.Column)
}

func (r Report) paint(code, text string) string {
	if !r.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (r Report) text(w io.Writer) error {
	colours := map[finding.Action]string{finding.Deny: "1;31", finding.Warn: "1;33", finding.Audit: "1;36"}
	var b strings.Builder
	for _, result := range r.Results {
		for _, f := range result.Findings {
			fmt.Fprintf(&b, "%s: %s: %s: %s\n", r.paint("1", result.place(f)), r.paint(colours[f.Action], f.level()), result.object(), f.describe())
			if f.source != "" {
				fmt.Fprintf(&b, "%6d | %s\n", f.Line, finding.Printable(f.shownSource()))
			}
		}
	}
	b.WriteString(r.summary())
	_, err := io.WriteString(w, b.String())
	return err
}

// credentials matches a line with a Certification's sourceRepo, or with any URL that names a user.
var credentials = regexp.MustCompile(`(?i)sourceRepo|://[^/\s]*@`)

// shownSource cuts the line before values that may be credentials.
func (f Found) shownSource() string {
	line := strings.ReplaceAll(f.source, "\t", " ")
	isOfInstance := strings.HasPrefix(f.Path, "spec.with") || strings.HasPrefix(f.Path, "spec.secrets")
	if !isOfInstance && !strings.Contains(f.Path, ".env[") && !strings.Contains(f.Message, "password") && !credentials.MatchString(f.Path+" "+line) {
		return line
	}
	indent := len(line) - len(strings.TrimLeft(line, " -"))
	if key, _, found := strings.Cut(line, ":"); found && !strings.ContainsAny(key[indent:], `[{ `) {
		return key + ": ..."
	}
	return line[:indent] + "..."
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
	text := fmt.Sprintf("Checked %s: %s, %s.\n", plural(len(r.Results), "object"), plural(levels["error"], "error"), plural(levels["warning"], "warning"))
	if len(notChecked) > 0 {
		text += "Not checked, for want of a cluster:\n"
	}
	for _, what := range slices.Sorted(maps.Keys(notChecked)) {
		text += fmt.Sprintf("  %s (%s)\n", finding.Printable(what), plural(notChecked[what], "object"))
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
