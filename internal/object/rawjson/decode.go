package rawjson

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Decode returns an object as Kubernetes decodes it, with integers as int64.
// Building it from tokens takes a third of the time of encoding/json, and
// decoding is most of the work in a review.
func Decode(raw []byte) (map[string]any, error) {
	value, err := decode(jsontext.NewDecoder(bytes.NewBuffer(raw), Lenient))
	object, isObject := value.(map[string]any)
	if err != nil || !isObject {
		return nil, errors.New("is not a JSON object")
	}
	return object, nil
}

func decode(decoder *jsontext.Decoder) (any, error) {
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
			if fields[key], err = decode(decoder); err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return fields, err
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := decode(decoder)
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
