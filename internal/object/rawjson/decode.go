package rawjson

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/json"
)

// Decode returns an object as Kubernetes decodes it, with integers as int64. Its error quotes nothing of the text.
func Decode(raw []byte) (map[string]any, error) {
	var object map[string]any
	err := json.Unmarshal(raw, &object)
	if err != nil || object == nil {
		return nil, errors.New("is not a JSON object")
	}
	return object, nil
}
