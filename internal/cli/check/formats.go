package check

// The formats that machines read.

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/gantry-admission/gantry/internal/version"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func (r Report) json(w io.Writer) error {
	levels, _ := r.counts()
	return writeJSON(w, struct {
		Objects  []Result `json:"objects"`
		Errors   int      `json:"errors"`
		Warnings int      `json:"warnings"`
		Failed   bool     `json:"failed"`
	}{Objects: r.Results, Errors: levels["error"], Warnings: levels["warning"], Failed: r.Failed()})
}

func (r Report) sarif(w io.Writer) error {
	type object = map[string]any // SARIF nests one field in each of a dozen levels
	var rules []object
	for _, info := range r.Rules {
		rules = append(rules, object{"id": info.ID, "shortDescription": object{"text": info.Finds}})
	}
	results := []object{}
	for _, result := range r.Results {
		for _, f := range result.Findings {
			results = append(results, object{
				"ruleId": f.Rule, "level": f.level(), "message": object{"text": result.object() + ": " + f.describe()},
				"locations": []object{{"physicalLocation": object{
					"artifactLocation": object{"uri": (&url.URL{Path: filepath.ToSlash(result.File)}).String()},
					"region":           object{"startLine": max(1, f.Line), "startColumn": max(1, f.Column)},
				}}},
			})
		}
	}
	return writeJSON(w, object{"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": []object{{
		"tool": object{"driver": object{"name": "gantry", "version": version.String(), "rules": rules}}, "results": results,
	}}})
}

func (r Report) junit(w io.Writer) error {
	type failure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	type testCase struct {
		Class   string   `xml:"classname,attr"`
		Name    string   `xml:"name,attr"`
		Failure *failure `xml:"failure"`
		Output  string   `xml:"system-out,omitempty"`
	}
	suite := struct {
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Cases    []testCase `xml:"testcase"`
	}{Name: "gantry", Tests: len(r.Results)}
	for _, result := range r.Results {
		c := testCase{Class: finding.Printable(result.File), Name: result.object()}
		for _, f := range result.Findings {
			line := result.place(f) + ": " + f.describe() + "\n"
			switch {
			case !r.fails(f):
				c.Output += line
			case c.Failure == nil:
				c.Failure, suite.Failures = &failure{Message: f.describe(), Text: line}, suite.Failures+1
			default:
				c.Failure.Text += line
			}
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

// github writes workflow commands, whose escapes keep a file's text from starting another.
func (r Report) github(w io.Writer) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, result := range r.Results {
		for _, f := range result.Findings {
			fmt.Fprintf(&b, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", strings.Replace(f.level(), "note", "notice", 1),
				property.Replace(result.File), max(1, f.Line), max(1, f.Column), f.Rule, data.Replace(result.object()+": "+f.describe()))
		}
	}
	_, err := io.WriteString(w, b.String()+r.summary())
	return err
}
