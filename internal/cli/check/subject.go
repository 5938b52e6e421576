package check

import (
	"cmp"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// AddCRDs puts the CRDs among the documents in a set.
func AddCRDs(set *crd.Set, documents []manifest.Document) (added int, _ error) {
	for _, d := range documents {
		if d.Kind() != "CustomResourceDefinition" {
			continue
		}
		definition := &apiextensionsv1.CustomResourceDefinition{}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object(), definition)
		if err == nil {
			err = set.Add(definition)
		}
		if err != nil {
			return added, d.Errorf("", "%v", err)
		}
		added++
	}
	return added, nil
}

// subject is an object that the engine judges.
type subject struct {
	identity
	written repo.Object
	filledIn
	// files are the other objects, as it meets them.
	files *cluster.Files
	// old is the object in the previous revision, if it had one.
	old map[string]any
}

type identity struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

// subjects puts every object in the files, and returns those of Gantry's kinds.
func (c *Checker) subjects(objects []repo.Object, files *cluster.Files) (found []*subject) {
	for _, written := range objects {
		filled := fillIn(written.Object())
		files.HoldAt(written.Place, &unstructured.Unstructured{Object: filled.object})
		kind, isJudged := adapters.Of(filled.object)
		if !isJudged {
			continue
		}
		object := unstructured.Unstructured{Object: filled.object}
		id := identity{kind: kind.GroupVersionKind, name: object.GetName()}
		if kind.Namespaced {
			id.namespace = cmp.Or(object.GetNamespace(), c.Namespace)
		}
		found = append(found, &subject{identity: id, written: written, filledIn: filled})
	}
	return found
}

func (s *subject) errorf(path, format string, args ...any) error {
	at := s.written.Locate(path)
	return &manifest.Error{File: at.File, Line: at.Line, Message: fmt.Sprintf(format, args...)}
}

func (s *subject) couldNotCheck(err error) error {
	return s.errorf("", "could not check %s/%s: %v", s.kind.Kind, s.name, err)
}
