package manifest

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

const unrendered = "has a {{ }} template that was not rendered; run helm template first, or quote the value if it is meant as text"

// syntaxError is an Error for text that is not YAML.
type syntaxError struct{ error }

func (e syntaxError) Unwrap() error { return e.error }

var (
	errorLine  = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent  = regexp.MustCompile(`^ *\t`)
	bareAction = regexp.MustCompile(`^[^"'#]*\{\{`)
)

// pasted is what text picks up on its way through web pages, chats and editors.
var pasted = []struct {
	sign    *regexp.Regexp
	message string
}{
	{sign: regexp.MustCompile("^```"), message: "is a Markdown fence; remove it and the closing one"},
	{sign: regexp.MustCompile(`^(?:[ -]*|[^"'#]*:)\x{a0}`), message: "has a non-breaking space where a plain space belongs; type it again"},
	{sign: regexp.MustCompile(`^\s*//`), message: "is a // comment, which neither JSON nor YAML has; remove it"},
}

// explainSyntax names the usual causes. The parser's own line is often that of
// the enclosing block, so the search starts there and goes on.
func explainSyntax(name string, text []byte, err error) error {
	fault := &Error{File: name, Message: "is not valid YAML: " + errorLine.ReplaceAllString(err.Error(), "")}
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		fault.Line, _ = strconv.Atoi(match[1])
	}
	aboutTabs := strings.Contains(err.Error(), "tab") || strings.Contains(err.Error(), "cannot start any token")
	line := 0
	for content := range bytes.Lines(text) {
		line++
		switch {
		case line < fault.Line-1:
		case aboutTabs && tabIndent.Match(content):
			return syntaxError{&Error{File: name, Line: line, Message: "is indented with a tab, which YAML forbids; use spaces"}}
		case line <= fault.Line+2 && bareAction.Match(content):
			return syntaxError{&Error{File: name, Line: line, Message: unrendered}}
		}
		for _, cause := range pasted {
			if line >= fault.Line-1 && line <= fault.Line+2 && cause.sign.Match(content) {
				return syntaxError{&Error{File: name, Line: line, Message: cause.message}}
			}
		}
	}
	return syntaxError{fault}
}
