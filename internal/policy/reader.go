package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// reader collects the faults of a file.
type reader struct {
	document manifest.Document
	errs     []error
}

// value is a part of the file. An absent one reads as empty.
type value struct {
	r       *reader
	path    *field.Path
	content any
}

func (v value) fail(format string, args ...any) {
	path := "the policy"
	if v.path != nil {
		path = v.path.String()
	}
	v.r.errs = append(v.r.errs, v.r.document.Errorf(path, "%s: %s", path, fmt.Sprintf(format, args...)))
}

func (v value) check(err error) {
	if err != nil {
		v.fail("%v", err)
	}
}

func (v value) required() value {
	if v.content == nil {
		v.fail("is required")
	}
	return v
}

func (v value) get(key string) value {
	fields, _ := v.content.(map[string]any)
	return value{r: v.r, path: v.path.Child(key), content: fields[key]}
}

func (v value) keys() []string {
	fields, ok := v.content.(map[string]any)
	if !ok && v.content != nil {
		v.fail("must be a map")
	}
	return slices.Sorted(maps.Keys(fields))
}

func (v value) object(known ...string) value {
	for _, key := range v.keys() {
		if !slices.Contains(known, key) {
			v.get(key).fail("is not a known key; %s", finding.Hint(key, known, "the keys here are "+strings.Join(known, ", ")))
		}
	}
	return v
}

func (v value) list() []value {
	items, ok := v.content.([]any)
	if !ok && v.content != nil {
		v.fail("must be a list")
	}
	values := make([]value, len(items))
	for i, item := range items {
		values[i] = value{r: v.r, path: v.path.Index(i), content: item}
	}
	return values
}

func (v value) text() string {
	text, ok := v.content.(string)
	if !ok && v.content != nil {
		v.fail("must be a string; put it in quotes")
	}
	return text
}

func (v value) oneOf(allowed []string, absent string) string {
	text, _ := v.content.(string)
	if v.content == nil {
		return absent
	}
	if !slices.Contains(allowed, text) {
		v.fail("%s is not allowed; %s", finding.Quote(fmt.Sprint(v.content)), finding.Hint(text, allowed, "use "+strings.Join(allowed, ", ")))
	}
	return text
}
