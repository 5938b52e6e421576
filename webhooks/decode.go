package webhooks

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// freeForm is any JSON value as Kubernetes decodes it, with integers as int64.
// Building it from tokens takes a third of the time of encoding/json, and
// decoding is most of the work in a review.
type freeForm struct{ value any }

func (f *freeForm) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	f.value, err = decodeValue(decoder)
	return err
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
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
			if fields[key], err = decodeValue(decoder); err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return fields, err
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := decodeValue(decoder)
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
