package check

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
		if err := cluster.AddCRD(set, d); err != nil {
			return added, err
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
	// part is the cluster that it goes to, and files are the objects there as it meets them.
	part  *part
	files *cluster.Files
	// held is its own object in the files. among has the way back to the input from each of those.
	held  *unstructured.Unstructured
	among map[*unstructured.Unstructured]repo.Object
	// old is the object in the previous revision, if it had one.
	old        *subject
	isRepeated bool
}

type identity struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

// subjects puts every object in the files, and returns those of Gantry's kinds.
func (c *Checker) subjects(p *part, objects []repo.Object, files *cluster.Files, nearness cluster.Nearness) (found []*subject) {
	among := map[*unstructured.Unstructured]repo.Object{}
	for _, written := range objects {
		filled := fillIn(written)
		held := &unstructured.Unstructured{Object: filled.object}
		isLocal := written.Sync == nil && filled.hasOpenNamespace
		files.HoldAt(cluster.Position{Place: written.Place, IsLocal: isLocal}, held)
		if len(c.Base.Objects) > 0 {
			among[held] = written
		}
		kind, isJudged := adapters.Of(filled.object)
		if !isJudged {
			continue
		}
		id := identity{kind: kind.GroupVersionKind, name: held.GetName()}
		if kind.Namespaced {
			id.namespace = cmp.Or(held.GetNamespace(), c.Namespace)
		}
		found = append(found, &subject{identity: id, written: written, filledIn: filled, part: p, held: held, among: among})
	}
	for _, s := range found {
		s.files = files.SeenFrom(s.written.Place, nearness)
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
