package check

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// GitHub's limits on one step.
const (
	maxAnnotations  = 10 // of each level
	maxSummaryBytes = 1 << 20
)

// The escapes of workflow commands keep a file's text from starting another.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	// The runner takes a line that starts with :: for a command, and in the older syntax one that has ##[ anywhere.
	plainText = strings.NewReplacer("::", "%3A%3A", "##[", "##%5B")
)

// github annotates as many findings as GitHub shows. The others go to the log, and all to the job's summary.
func (r Report) github(w io.Writer) error {
	inRepository := repositoryPaths()
	var annotations strings.Builder
	var all, rest []string
	counts := map[string]int{}
	for _, result := range r.Results {
		for _, f := range result.Findings {
			f.File = inRepository(f.File)
			line := f.place() + ": " + f.level() + ": " + result.describe(f) + "\n"
			all = append(all, line)
			counts[f.level()]++
			if counts[f.level()] > maxAnnotations {
				rest = append(rest, line)
			} else {
				annotations.WriteString(annotation(result, f))
			}
		}
	}
	if rest != nil {
		rest = append(rest, fmt.Sprintf("GitHub shows %d annotations of each level, so %s only here and in the job's summary.\n", maxAnnotations, isOrAre(len(rest))))
	}
	if _, err := io.WriteString(w, annotations.String()+plainText.Replace(strings.Join(rest, "")+r.summary())); err != nil || r.JobSummary == nil {
		return err
	}
	_, err := io.WriteString(r.JobSummary, r.jobSummary(all))
	return err
}

func isOrAre(findings int) string {
	if findings == 1 {
		return "1 finding is"
	}
	return finding.Plural(findings, "finding") + " are"
}

// annotation has the place in its message too, since the log shows only that.
func annotation(result Result, f Found) string {
	place := ""
	if !f.isOfStdin() {
		place = fmt.Sprintf("file=%s,line=%d,col=%d,", commandProperty.Replace(f.File), max(1, f.Line), max(1, f.Column))
	}
	return fmt.Sprintf("::%s %stitle=%s::%s\n", strings.Replace(f.level(), "note", "notice", 1), place, f.Rule, commandData.Replace(f.place()+": "+result.describe(f)))
}

// jobSummary is Markdown in which no text of a file can be more than text.
func (r Report) jobSummary(findings []string) string {
	var b strings.Builder
	b.WriteString("### gantry check\n\n<pre>" + html.EscapeString(r.summary()))
	for i, line := range findings {
		escaped := html.EscapeString(line)
		if b.Len()+len(escaped) > maxSummaryBytes-1<<10 {
			fmt.Fprintf(&b, "and %d more, which the log has\n", len(findings)-i)
			break
		}
		b.WriteString(escaped)
	}
	return b.String() + "</pre>\n"
}
