package untyped

// Kubernetes' own decoder scans the text twice, and takes a third of a catalog review.

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

var errNoObject = errors.New("is not a JSON object")

// Decode returns an object as Kubernetes decodes it, with integers as int64. Its error quotes nothing of the text.
func Decode(raw []byte) (map[string]any, error) { return new(Versions).Decode(raw) }

// Versions decodes those of one object. Where a spec is written as the one before, they share it.
type Versions struct {
	specText []byte
	spec     map[string]any
}

// Decode is as the function.
func (v *Versions) Decode(raw []byte) (map[string]any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), Lenient)
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil, errNoObject
	}
	object, err := readFields(decoder, func(key string) (any, error) {
		if key == "spec" {
			return v.readSpec(decoder, raw)
		}
		return readValue(decoder)
	})
	if _, end := decoder.ReadToken(); err != nil || !errors.Is(end, io.EOF) {
		return nil, errNoObject
	}
	return object, nil
}

func (v *Versions) readSpec(decoder *jsontext.Decoder, raw []byte) (any, error) {
	start := decoder.InputOffset()
	if v.spec != nil && bytes.HasPrefix(raw[start:], v.specText) {
		_, err := decoder.ReadValue()
		return v.spec, err
	}
	value, err := readValue(decoder)
	v.specText = raw[start:decoder.InputOffset()]
	v.spec, _ = value.(map[string]any)
	return value, err
}

func readValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readFields(decoder, func(string) (any, error) { return readValue(decoder) })
	case '[':
		return readItems(decoder)
	case '"':
		return token.String(), nil
	case '0':
		if integer, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return integer, nil
		}
		return strconv.ParseFloat(token.String(), 64)
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func readFields(decoder *jsontext.Decoder, readField func(key string) (any, error)) (map[string]any, error) {
	fields := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return fields, err
		}
		key := token.String() // before the next read ends the token
		fields[key], err = readField(key)
		if err != nil {
			return nil, err
		}
	}
}

func readItems(decoder *jsontext.Decoder) ([]any, error) {
	items := []any{}
	for decoder.PeekKind() != ']' {
		item, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.ReadToken()
	return items, err
}
