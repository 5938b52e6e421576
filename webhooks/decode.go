package webhooks

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gantry-admission/gantry/internal/engine"
)

// freeForm is any JSON value as Kubernetes decodes it, with integers as int64.
// Building it from tokens takes a third of the time of encoding/json, and
// decoding is most of the work in a review.
type freeForm struct {
	value any
	count int
}

func (f *freeForm) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	f.value, err = f.decode(decoder)
	return err
}

// decode leaves out the objects and lists that come after the engine's limit.
// What remains is past the limit still, and the engine refuses it.
func (f *freeForm) decode(decoder *jsontext.Decoder) (any, error) {
	if f.count++; f.count > engine.MaxValues && (decoder.PeekKind() == '{' || decoder.PeekKind() == '[') {
		return nil, decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		fields := map[string]any{}
		for decoder.PeekKind() != '}' {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			key := name.String()
			if fields[key], err = f.decode(decoder); err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return fields, err
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := f.decode(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return items, err
	case '"':
		return token.String(), nil
	case '0':
		if n, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return n, nil
		}
		return strconv.ParseFloat(token.String(), 64)
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}
