package untyped

import (
	"bytes"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient reads what encoding/json would, and spares the search for repeated keys.
var Lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// DecodedSize estimates the bytes that JSON takes once it is decoded.
func DecodedSize(raw []byte) int64 {
	const bytesPerMap, bytesPerValue = 350, 50
	count := func(text string) int { return bytes.Count(raw, []byte(text)) }
	return int64(len(raw) + bytesPerMap*(count("{")-count("{}")) + bytesPerValue*(count(",")+count("[")))
}

// HasMoreValues reports whether valid JSON has more values than a limit. An object or a list counts as one, with all in it.
func HasMoreValues(raw []byte, limit int) bool {
	if len(raw) <= limit {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), Lenient)
	for values := 0; values <= limit; {
		holder, length := decoder.StackIndex(decoder.StackDepth())
		isKey := holder == '{' && length%2 == 0
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if !isKey && token.Kind() != ']' {
			values++
		}
	}
	return true
}
