package check

// The formats that machines read.

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func (r Report) json(w io.Writer) error {
	levels, _ := r.counts()
	objects := []Result{}
	for _, result := range r.Results {
		objects = append(objects, result.byFile()...)
	}
	return writeJSON(w, struct {
		Objects    []Result       `json:"objects"`
		NotChecked []repo.Skipped `json:"notChecked,omitempty"`
		NotJudged  map[string]int `json:"notJudged,omitempty"`
		Errors     int            `json:"errors"`
		Warnings   int            `json:"warnings"`
		Failed     bool           `json:"failed"`
	}{Objects: objects, NotChecked: r.Skipped, NotJudged: r.Unjudged, Errors: levels["error"], Warnings: levels["warning"], Failed: r.Failed()})
}

// byFile has an entry for each file with findings, so that a finding's line is always one of its entry's file.
func (result Result) byFile() (entries []Result) {
	for _, f := range result.Findings {
		if len(entries) == 0 || entries[len(entries)-1].File != f.File {
			entry := result
			entry.File, entry.Findings = f.File, nil
			entries = append(entries, entry)
		}
		last := &entries[len(entries)-1]
		last.Findings = append(last.Findings, f)
	}
	if entries == nil {
		return []Result{result}
	}
	return entries
}

// repositoryPaths returns how GitHub names a file: from the top of its repository, or else from the working folder.
func repositoryPaths() func(file string) string {
	known := map[string]string{}
	return func(file string) string {
		if known[file] == "" {
			full, _ := filepath.Abs(file)
			here, _ := filepath.Abs(".")
			below, err := filepath.Rel(cmp.Or(repo.GitRoot(full), here), full)
			if err != nil || !filepath.IsLocal(below) {
				below = file
			}
			known[file] = filepath.ToSlash(below)
		}
		return known[file]
	}
}

func (r Report) junit(w io.Writer) error {
	type outcome struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	type testCase struct {
		Class   string   `xml:"classname,attr"`
		Name    string   `xml:"name,attr"`
		Failure *outcome `xml:"failure"`
		Skipped *outcome `xml:"skipped"`
		Output  string   `xml:"system-out,omitempty"`
	}
	suite := struct {
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Cases    []testCase `xml:"testcase"`
	}{Name: "gantry", Tests: len(r.Results) + len(r.Skipped)}
	for _, result := range r.Results {
		c := testCase{Class: finding.Printable(result.File), Name: result.object()}
		if !result.isObject() {
			c.Name = c.Class
		}
		var failing, others strings.Builder
		for _, f := range result.Findings {
			line := f.place() + ": " + f.describe() + "\n"
			if !r.fails(f) {
				others.WriteString(line)
				continue
			}
			failing.WriteString(line)
			if c.Failure == nil {
				c.Failure = &outcome{Message: f.describe()}
				suite.Failures++
			}
		}
		c.Output = others.String()
		if c.Failure != nil {
			c.Failure.Text = failing.String()
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, s := range r.Skipped {
		path := finding.Printable(s.Path)
		c := testCase{Class: path, Name: path, Skipped: &outcome{Message: finding.Printable(s.Reason)}}
		if r.failsSkipped(s) {
			c.Failure, c.Skipped = c.Skipped, nil
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	var b strings.Builder
	encoder := xml.NewEncoder(&b)
	encoder.Indent("  ", "  ")
	if err := encoder.EncodeElement(suite, xml.StartElement{Name: xml.Name{Local: "testsuite"}}); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, &b)
	return err
}
