package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
		steps := d.steps
		if _, hasItems := d.Object()["items"]; hasItems && strings.HasSuffix(d.Kind(), "List") {
			items, isList = fieldpath.At[[]any](d.Object(), "items"), true
			steps = append(slices.Clip(steps), "items")
		}
		if !isList {
			flat = append(flat, d)
		}
		for i, value := range items {
			item := Document{File: d.File, Value: value, source: d.source, steps: append(slices.Clip(steps), strconv.Itoa(i))}
			item.inheritKind(d)
			flat = append(flat, Flatten([]Document{item})...)
		}
	}
	return flat
}

// inheritKind does as kubectl does: in a WorkflowList, an item with neither apiVersion nor kind is a Workflow.
func (d Document) inheritKind(list Document) {
	kind := strings.TrimSuffix(list.Kind(), "List")
	if item := d.Object(); item != nil && kind != "" && d.Kind() == "" && d.APIVersion() == "" {
		item["apiVersion"], item["kind"] = list.APIVersion(), kind
	}
}

// Locate returns where a field was written, or else its nearest parent.
func (d Document) Locate(path string) Position {
	steps, _ := fieldpath.Follow(d.Value, path)
	return d.LocateSteps(steps...)
}

// LocateSteps is Locate for a path of keys and indexes.
func (d Document) LocateSteps(steps ...string) Position {
	if d.source == nil {
		return Position{File: d.File}
	}
	return d.source.parsed().locate(slices.Concat(d.steps, steps))
}

// Errorf returns an error at a field of the document.
func (d Document) Errorf(path, format string, args ...any) error {
	return &Error{File: d.File, Line: d.Locate(path).Line, Message: fmt.Sprintf(format, args...)}
}
