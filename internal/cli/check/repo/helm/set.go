package helm

import (
	"errors"
	"regexp"
	"strconv"

	"helm.sh/helm/v4/pkg/strvals"
)

// Typing says how the text of one value is read.
type Typing int

// These are --set, --set-string and --set-literal.
const (
	Typed Typing = iota
	AsText
	Literal
)

var parsers = map[Typing]func(string, map[string]any) error{Typed: strvals.ParseInto, AsText: strvals.ParseIntoString, Literal: strvals.ParseLiteralInto}

// Set writes one value at a path such as a.b[0].
func (v Values) Set(path, text string, typing Typing) error {
	if parsers[typing](path+"="+text, v) != nil {
		return errors.New("helm --set refuses its " + strconv.Quote(path)) // the library's error may quote the value
	}
	return nil
}

var templateLine = regexp.MustCompile(`[^\s/(]+/((?:charts/[^\s:]+/)?templates/[^\s:]+):(\d+)`)

// Blame returns the template and the line at which rendering has failed, or "". The rest of Helm's error may quote a value.
func Blame(err error) (template string, line int) {
	match := templateLine.FindStringSubmatch(err.Error())
	if match == nil {
		return "", 0
	}
	line, _ = strconv.Atoi(match[2])
	return match[1], line
}
