package fieldpath

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Field is one that a search comes across.
type Field struct {
	Key   string
	Value any
	// Parent is the key of the object that has it, or with IsOfItem of the list that has that object.
	Parent   string
	IsOfItem bool
}

// Match is a field that a search has found.
type Match struct {
	Path  *field.Path
	Value any
}

// Search returns the wanted fields within a value, in the order of their keys. The value is that of a field called name.
func Search(value any, path *field.Path, name string, wants func(Field) bool) (matches []Match) {
	s := search{wants: wants, steps: make([]step, 0, usualDepth)}
	s.within(value, Field{Parent: name})
	slices.SortFunc(s.hits, func(a, b hit) int { return slices.CompareFunc(a.steps, b.steps, compareSteps) })
	for _, h := range s.hits {
		matches = append(matches, Match{Path: h.below(path), Value: h.value})
	}
	return matches
}

const usualDepth = 16

// search makes a path only for what it finds, since those of all fields would cost more than the walk.
type search struct {
	wants func(Field) bool
	steps []step
	hits  []hit
}

// step is a key, or with isIndex an index.
type step struct {
	key     string
	index   int
	isIndex bool
}

func compareSteps(a, b step) int { return cmp.Or(cmp.Compare(a.key, b.key), a.index-b.index) }

type hit struct {
	steps []step
	value any
}

func (h hit) below(path *field.Path) *field.Path {
	for _, s := range h.steps {
		if s.isIndex {
			path = path.Index(s.index)
		} else {
			path = path.Child(s.key)
		}
	}
	return path
}

// within takes what the value's fields have in common.
func (s *search) within(value any, common Field) {
	depth := len(s.steps)
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			s.steps = append(s.steps[:depth], step{key: key})
			if s.wants(Field{Key: key, Value: child, Parent: common.Parent, IsOfItem: common.IsOfItem}) {
				s.hits = append(s.hits, hit{steps: slices.Clone(s.steps), value: child})
			}
			s.within(child, Field{Parent: key})
		}
	case []any:
		for i, item := range value {
			s.steps = append(s.steps[:depth], step{index: i, isIndex: true})
			s.within(item, Field{Parent: common.Parent, IsOfItem: true})
		}
	}
}
