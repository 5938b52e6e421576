package manifest

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"weak"

	"go.yaml.in/yaml/v3"
)

// Position is a place in a file. Lines and columns count from 1, and are 0 where unknown.
type Position struct {
	File         string
	Line, Column int

	tree *tree
	node *yaml.Node
}

// source is a document's text. Its tree is parsed when a position is asked for, and lives as long as any position in it.
type source struct {
	section Section
	// index tells apart the documents of a section, which seldom has more than one.
	index int

	mutex sync.Mutex
	tree  weak.Pointer[tree]
}

// tree is a document as it was written.
type tree struct {
	section Section
	root    *yaml.Node
	keys    map[entry]int // where each is in its map's content
	tokens  []token       // in the order of the text
	lines   [][]rune
}

type entry struct {
	parent *yaml.Node
	key    string
}

// lineBreak is what YAML counts lines by.
var lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

func (s *source) parsed() *tree {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if t := s.tree.Value(); t != nil {
		return t
	}
	decoder := yaml.NewDecoder(bytes.NewReader(s.section.Text))
	var document yaml.Node
	for range s.index + 1 {
		_ = decoder.Decode(&document) // it has been decoded before
	}
	t := &tree{section: s.section, root: document.Content[0], keys: map[entry]int{}}
	t.add(t.root, surroundings{})
	for _, line := range lineBreak.Split(string(s.section.Text), -1) {
		t.lines = append(t.lines, []rune(line))
	}
	s.tree = weak.Make(t)
	return t
}

// add indexes a node and all below it.
func (t *tree) add(node *yaml.Node, around surroundings) {
	around.inFlow = around.inFlow || node.Style&yaml.FlowStyle != 0
	switch node.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			t.keys[entry{parent: node, key: key.Value}] = i
			t.tokens = append(t.tokens, keyToken(key, around))
			t.add(node.Content[i+1], around.below(key))
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			t.add(item, around)
		}
	default:
		if isWritten := node.Value != "" || node.Style != 0; isWritten {
			t.tokens = append(t.tokens, valueToken(node, around))
		}
	}
}

func (t *tree) locate(steps []string) Position {
	at, node := t.root, t.root
	for _, step := range steps {
		key, value := t.child(node, step)
		if value == nil {
			break
		}
		at, node = key, value
	}
	return Position{File: t.section.File, Line: t.section.LinesBefore + at.Line, Column: t.section.indent + at.Column, tree: t, node: at}
}

// child returns the key and the value of a field or an item. An item is its own key.
func (t *tree) child(parent *yaml.Node, step string) (key, value *yaml.Node) {
	if parent.Kind == yaml.AliasNode {
		parent = parent.Alias
	}
	if i, isKey := t.keys[entry{parent: parent, key: step}]; isKey {
		return parent.Content[i], parent.Content[i+1]
	}
	i, err := strconv.Atoi(step)
	if err == nil && parent.Kind == yaml.SequenceNode && 0 <= i && i < len(parent.Content) {
		return parent.Content[i], parent.Content[i]
	}
	return nil, nil
}

// indentBelow returns the indent of the next line.
func (p Position) indentBelow() int {
	if p.tree == nil || p.node.Line >= len(p.tree.lines) {
		return 0
	}
	next := string(p.tree.lines[p.node.Line])
	return len(next) - len(strings.TrimLeft(next, " "))
}
