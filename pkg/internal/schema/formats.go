package schema

import (
	"encoding/json"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/xeipuuv/gojsonschema"
)

// A format means what bobrapet's library takes it to mean. Ours disagrees in
// both directions: on "09:00:00" as a time, for one, and on an upper-case UUID.
// Only that library's format checkers are used, since the rest of it loads URLs.

// formats replaces every format that our library knows. One that bobrapet does
// not know, such as "duration", passes.
var formats = func() map[string]func(any) bool {
	byName := map[string]func(any) bool{"idn-email": asBobrapet("idn-email"), formatDeferred: isDeferred}
	for name := range jsonschema.Formats {
		byName[name] = asBobrapet(name)
	}
	return byName
}()

// asBobrapet checks numbers as well as strings, so no number has a known format.
func asBobrapet(format string) func(any) bool {
	return func(value any) bool {
		switch value.(type) {
		case string, int64, float64, json.Number:
			return gojsonschema.FormatCheckers.IsFormat(format, value)
		}
		return true
	}
}
