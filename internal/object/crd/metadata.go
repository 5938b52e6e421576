package crd

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var metadataPath = field.NewPath("metadata")

// CheckMetadata returns the unknown fields of an object's own metadata, which no CRD
// describes, and what the API server would refuse in it. The namespace may be left out.
func CheckMetadata(object map[string]any) (unknown []string, errs field.ErrorList) {
	errs = checkTextFields(object["metadata"])
	if len(errs) > 0 {
		return nil, errs
	}
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	switch {
	case err != nil:
		return nil, field.ErrorList{wrongType(metadataPath, "has a field of the wrong type; compare it with `kubectl explain pod.metadata`")}
	case !found || meta.Name == "" && meta.GenerateName == "":
		return unknown, field.ErrorList{field.Required(metadataPath.Child("name"), "")}
	case meta.Name == "":
		meta.Name = "generated"
	}
	meta.ManagedFields = nil // the API server rewrites them
	return unknown, apivalidation.ValidateObjectMeta(meta, meta.Namespace != "", apivalidation.NameIsDNSSubdomain, metadataPath)
}

var plainHeads = untyped.NewPassed()

// hasPlainHead reports an embedded object whose apiVersion, kind and metadata the API server takes as they are.
func hasPlainHead(embedded map[string]any) bool {
	head := map[string]any{}
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		if value, isPresent := embedded[key]; isPresent {
			head[key] = value
		}
	}
	return plainHeads.Check(head, func() bool {
		coerced := runtime.DeepCopyJSON(head)
		err := objectmeta.Coerce(nil, coerced, nil, true, false)
		return err == nil && untyped.DeepEqual(coerced, head) && len(objectmeta.Validate(context.Background(), nil, head, nil, true)) == 0
	})
}

// checkTextFields names the values that YAML has taken for numbers or booleans, which the decoder does not.
func checkTextFields(metadata any) (errs field.ErrorList) {
	check := func(path *field.Path, value any) {
		if _, isText := value.(string); !isText && value != nil {
			errs = append(errs, wrongType(path, "must be a string; put it in quotes"))
		}
	}
	fields, _ := metadata.(map[string]any)
	for _, key := range []string{"name", "generateName", "namespace"} {
		check(metadataPath.Child(key), fields[key])
	}
	for _, key := range []string{"labels", "annotations"} {
		entries, _ := fields[key].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			check(metadataPath.Child(key).Key(name), entries[name])
		}
	}
	return errs
}

// ownWords is the origin of an error whose detail has the fix already.
const ownWords = "gantry"

func wrongType(path *field.Path, detail string) *field.Error {
	return field.TypeInvalid(path, field.OmitValueType{}, detail).WithOrigin(ownWords)
}

// explainMetadata leaves out the patterns that Kubernetes' messages end with. It names
// the label or the key that is meant, since the path does not, but no annotation's value.
func explainMetadata(err *field.Error) string {
	reason, _, _ := strings.Cut(err.Detail, " (e.g. ")
	if text, isText := err.BadValue.(string); isText && text != "" {
		return finding.Quote(text) + " is refused by the API server: " + reason
	}
	return "is refused by the API server: " + reason
}
