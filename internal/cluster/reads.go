package cluster

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A verdict rests on the objects that were asked for. Where other files have the same ones, the verdict is the same too.

// Reads are the questions that some files were asked. The zero value has none, and a nil one notes nothing.
type Reads struct {
	mutex sync.Mutex
	keys  []objectKey
	kinds []schema.GroupKind
}

func (r *Reads) noteKey(key objectKey) {
	if r != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.keys = append(r.keys, key)
	}
}

func (r *Reads) noteKind(kind schema.GroupKind) {
	if r != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if !slices.Contains(r.kinds, kind) {
			r.kinds = append(r.kinds, kind)
		}
	}
}

// Noting returns the same files, which note each question.
func (f *Files) Noting(reads *Reads) *Files {
	noting := *f
	noting.reads = reads
	return &noting
}

// Change is an object that differs between two sets of files. It is nil in one that lacks it.
type Change struct{ Before, After *unstructured.Unstructured }

// ChangesSince returns the objects for which other files answer some questions differently.
func (f *Files) ChangesSince(other *Files, reads *Reads) (changes []Change) {
	keys := sets.New(reads.keys...)
	for _, kind := range reads.kinds {
		keys.Insert(f.keys[kind]...).Insert(other.keys[kind]...)
	}
	byName := func(a, b objectKey) int {
		return cmp.Or(cmp.Compare(a.kind.Kind, b.kind.Kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	}
	for _, key := range slices.SortedFunc(slices.Values(keys.UnsortedList()), byName) {
		change := Change{Before: other.objectAt(key), After: f.objectAt(key)}
		if !reflect.DeepEqual(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	return changes
}

func (f *Files) objectAt(key objectKey) *unstructured.Unstructured {
	if h := f.viewpoint.nearest(f.objects[key]); h != nil {
		return h.object
	}
	return nil
}
