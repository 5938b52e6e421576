package manifest

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	jsonv2 "github.com/go-json-experiment/json"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxDecodeFaults bounds the passes over a document, of which each finds one fault.
const maxDecodeFaults = 20

// Fault is a field that does not fit a struct. Its path is "" for the whole document.
type Fault struct{ Path, Message string }

// DecodeStrictly fills a struct from the document. It leaves out each unknown
// key and each value of the wrong type, and returns them as faults.
func (d Document) DecodeStrictly(into any) ([]Fault, error) {
	encoded, err := json.Marshal(d.Value)
	var faults []Fault
	for err == nil && len(faults) < maxDecodeFaults {
		err = jsonv2.Unmarshal(encoded, into, jsonv2.RejectUnknownMembers(true))
		var misfit *jsonv2.SemanticError
		if !errors.As(err, &misfit) {
			break
		}
		faults = append(faults, Fault{Path: d.pathOf(misfit), Message: explainMisfit(misfit)})
		if misfit.JSONPointer == "" {
			return faults, nil
		}
		encoded, err = without(encoded, misfit)
	}
	return faults, err
}

// without leaves a null for a wrong value, so that later items of its list keep their index.
func without(encoded []byte, misfit *jsonv2.SemanticError) ([]byte, error) {
	operation := "replace"
	if errors.Is(misfit, jsonv2.ErrUnknownName) {
		operation = "remove"
	}
	text, _ := json.Marshal([]map[string]any{{"op": operation, "path": misfit.JSONPointer, "value": nil}}) // text always encodes
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return patch.Apply(encoded)
}

func (d Document) pathOf(misfit *jsonv2.SemanticError) string {
	path, value := "", d.Value
	for token := range misfit.JSONPointer.Tokens() {
		switch parent := value.(type) {
		case []any:
			index, _ := strconv.Atoi(token)
			path, value = path+"["+token+"]", parent[index]
		case map[string]any:
			path, value = path+"."+token, parent[token]
		}
	}
	return strings.TrimPrefix(path, ".")
}

func explainMisfit(misfit *jsonv2.SemanticError) string {
	switch {
	case errors.Is(misfit, jsonv2.ErrUnknownName):
		var known []string
		for field := range misfit.GoType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			known = append(known, name)
		}
		return "is not a known key; " + finding.Hint(misfit.JSONPointer.LastToken(), known, "the keys here are "+strings.Join(known, ", "))
	case misfit.GoType.Kind() == reflect.String:
		return "must be a string; put it in quotes"
	case misfit.GoType.Kind() == reflect.Slice:
		return "must be a list"
	case misfit.GoType.Kind() == reflect.Int32:
		return "must be a whole number, with no quotes"
	}
	return "must be a map"
}
