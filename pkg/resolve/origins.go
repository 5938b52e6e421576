package resolve

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Origin says that an override set a field of the resolved spec.
type Origin struct {
	// Path is the field in the resolved Workflow.
	Path string `json:"path"`
	// From is the part of the override that set it.
	From string `json:"from"`
	// Copy says that From holds the very value, so paths below the two correspond.
	Copy bool `json:"copy,omitempty"`
}

// Origins lists them in the order in which they were applied.
type Origins []Origin

// maxOrigins bounds the list. Findings in fields beyond it keep their resolved path.
const maxOrigins = 512

// Attribute turns a finding about the resolved spec into one about the
// manifest: it moves to the override that holds the value, or names the
// override that changed it.
func (origins Origins) Attribute(f finding.Finding) finding.Finding {
	for _, o := range slices.Backward(origins) {
		rest, isBelow := below(f.Path, o.Path)
		if isBelow && o.Copy {
			f.Path = finding.Printable(o.From + rest)
			return f
		}
		if _, isAround := below(o.Path, f.Path); isBelow || isAround {
			return f.WithNote("changed by %s", o.From)
		}
	}
	return f
}

// below returns what is left of path under parent. A map key may be written
// as .key in one and as [key] in the other.
func below(path, parent string) (rest string, ok bool) {
	for _, c := range []byte(parent) {
		if c == ']' {
			continue
		}
		path = strings.TrimPrefix(path, "]")
		if path == "" || path[0] != c && (!isStep(path[0]) || !isStep(c)) {
			return "", false
		}
		path = path[1:]
	}
	path = strings.TrimPrefix(path, "]")
	return path, path == "" || isStep(path[0])
}

func isStep(c byte) bool { return c == '.' || c == '[' }

// addCopies records the differences made by a patch that has the shape of its target.
func (origins *Origins) addCopies(before, after any, path, from *field.Path) {
	b, wasObject := before.(map[string]any)
	a, isObject := after.(map[string]any)
	switch {
	case wasObject && isObject:
		for _, key := range fieldpath.Keys(b, a) {
			origins.addCopies(b[key], a[key], path.Child(key), from.Child(key))
		}
	case !untyped.DeepEqual(before, after):
		origins.add(path, from, true)
	}
}

// addChanges records the differences made by any other patch.
func (origins *Origins) addChanges(before, after any, path, from *field.Path) {
	b, wasObject := before.(map[string]any)
	a, isObject := after.(map[string]any)
	oldItems, wasList := before.([]any)
	items, isList := after.([]any)
	switch {
	case wasObject && isObject:
		for _, key := range fieldpath.Keys(b, a) {
			origins.addChanges(b[key], a[key], path.Child(key), from)
		}
	case wasList && isList && len(oldItems) <= len(items):
		for i, item := range items {
			var old any
			if i < len(oldItems) {
				old = oldItems[i]
			}
			origins.addChanges(old, item, path.Index(i), from)
		}
	case !untyped.DeepEqual(before, after):
		origins.add(path, from, false)
	}
}

func (origins *Origins) add(path, from *field.Path, isCopy bool) {
	if len(*origins) < maxOrigins {
		*origins = append(*origins, Origin{Path: path.String(), From: from.String(), Copy: isCopy})
	}
}
