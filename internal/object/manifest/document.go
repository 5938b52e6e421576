package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Object returns the document as an object, or nil if it is something else.
func (d Document) Object() map[string]any {
	object, _ := d.Value.(map[string]any)
	return object
}

// Kind returns the document's kind, or "".
func (d Document) Kind() string { return fieldpath.At[string](d.Object(), "kind") }

// APIVersion returns the document's apiVersion, or "".
func (d Document) APIVersion() string { return fieldpath.At[string](d.Object(), "apiVersion") }

// Group returns the group of the document's apiVersion.
func (d Document) Group() string {
	group, _, _ := strings.Cut(d.APIVersion(), "/")
	return group
}

// Flatten replaces each List, such as kubectl prints, and each bare list by its items.
func Flatten(documents []Document) []Document {
	var flat []Document
	for _, d := range documents {
		items, isList := d.Value.([]any)
		list := d.node
		if _, hasItems := d.Object()["items"]; hasItems && strings.HasSuffix(d.Kind(), "List") {
			items, isList = fieldpath.At[[]any](d.Object(), "items"), true
			_, list = child(d.node, "items")
		}
		if !isList {
			flat = append(flat, d)
		}
		for i, item := range items {
			_, node := child(list, strconv.Itoa(i))
			flat = append(flat, Flatten([]Document{{File: d.File, Value: item, node: node, lines: d.lines}})...)
		}
	}
	return flat
}

// Position is a place in a file. Lines and columns count from 1, and are 0 where unknown.
type Position struct {
	Line, Column int
	// Inline is the text of the field's value as written, if it is a plain scalar.
	Inline string
}

// Locate returns where a field was written, or else its nearest parent.
func (d Document) Locate(path string) Position {
	if d.node == nil {
		return Position{}
	}
	steps, _ := fieldpath.Follow(d.Value, path)
	at, node := d.node, d.node
	for _, step := range steps {
		key, value := child(node, step)
		if value == nil {
			break
		}
		at, node = key, value
	}
	position := Position{Line: at.Line, Column: at.Column}
	if node.Kind == yaml.ScalarNode && node.Style == 0 {
		position.Inline = node.Value
	}
	return position
}

// SourceLine returns a line of the document's file, without its ending.
func (d Document) SourceLine(number int) string {
	if d.lines == nil || number < 1 || number > len(d.lines()) {
		return ""
	}
	return strings.TrimRight(string(d.lines()[number-1]), "\r\n")
}

// Errorf returns an error at a field of the document.
func (d Document) Errorf(path, format string, args ...any) error {
	return &Error{File: d.File, Line: d.Locate(path).Line, Message: fmt.Sprintf(format, args...)}
}

// child returns the key and the value of a field or an item. An item is its own key.
func child(parent *yaml.Node, step string) (key, value *yaml.Node) {
	if parent == nil {
		return nil, nil
	}
	if parent.Kind == yaml.AliasNode {
		parent = parent.Alias
	}
	if i, err := strconv.Atoi(step); err == nil && parent.Kind == yaml.SequenceNode && i < len(parent.Content) {
		return parent.Content[i], parent.Content[i]
	}
	for i := 0; parent.Kind == yaml.MappingNode && i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == step {
			return parent.Content[i], parent.Content[i+1]
		}
	}
	return nil, nil
}
