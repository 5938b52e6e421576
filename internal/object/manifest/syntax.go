package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

const unrendered = "has a {{ }} template that was not rendered; run helm template first, or quote the value if it is meant as text"

// strayAlias does not quote the alias, which may be a password that starts with a star.
const strayAlias = "has an alias with no anchor before it in the same document; repeat the value here, or put it in quotes if it is text"

// syntaxError is an Error for text that is not YAML.
type syntaxError struct{ error }

func (e syntaxError) Unwrap() error { return e.error }

// IsSyntax reports whether an error is for text that is not YAML at all.
func IsSyntax(err error) bool { return errors.As(err, new(syntaxError)) }

var (
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	errorLine     = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent     = regexp.MustCompile(`^ *\t`)
	bareAction    = regexp.MustCompile(`^[^"'#]*\{\{`)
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
func (s Section) explainSyntax(err error) error {
	if match := unknownAnchor.FindStringSubmatch(err.Error()); match != nil {
		before, _, _ := bytes.Cut(s.Text, []byte("*"+match[1]))
		return syntaxError{s.errorAt(1+bytes.Count(before, []byte("\n")), strayAlias)}
	}
	reported := 0
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		reported, _ = strconv.Atoi(match[1])
	}
	aboutTabs := strings.Contains(err.Error(), "tab") || strings.Contains(err.Error(), "cannot start any token")
	line := 0
	for content := range bytes.Lines(s.Text) {
		line++
		switch {
		case line < reported-1:
		case aboutTabs && tabIndent.Match(content):
			return syntaxError{s.errorAt(line, "is indented with a tab, which YAML forbids; use spaces")}
		case line <= reported+2 && bareAction.Match(content):
			return syntaxError{s.errorAt(line, unrendered)}
		}
		for _, cause := range pasted {
			if line >= reported-1 && line <= reported+2 && cause.sign.Match(content) {
				return syntaxError{s.errorAt(line, cause.message)}
			}
		}
	}
	return syntaxError{s.errorAt(reported, "is not valid YAML: "+errorLine.ReplaceAllString(err.Error(), ""))}
}
