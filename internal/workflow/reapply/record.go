// Package reapply makes resolving in place safe under repeated applies.
//
// An update of a resolved Workflow arrives as a hybrid: the new manifest's
// values and overrides on top of the old result, whose added fields have no
// owner and so stay. This package records which paths a resolution changed,
// recovers the manifest from a request, and sets those paths back to it. The
// Workflow can then be resolved as if it were new.
package reapply

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// AnnotationRecord holds a Record.
const AnnotationRecord = "gantry.admission/record"

// Version is the format that this release writes. Stored records outlive
// releases: a new format gets a new number, and Read keeps reading the old ones.
const Version = 1

// Record is what Gantry remembers of a resolution. It holds no value of the spec.
type Record struct {
	Version int         `json:"version"`
	Mode    policy.Mode `json:"mode"`
	// Facts stay pinned while Inputs, a digest of what chose them, is the same.
	Facts  *fleet.Facts `json:"facts,omitempty"`
	Inputs string       `json:"inputs,omitempty"`
	// Changed holds JSON pointers below spec. An added object or a changed list is one.
	Changed []string `json:"changed,omitempty"`
	// Origins only words findings, and is left out where it would not fit.
	Origins resolve.Origins `json:"origins,omitempty"`
	// Spec is a digest of the spec as the resolution left it. In mode annotate it is asWritten, so that an edit of the spec changes no annotation.
	Spec string `json:"spec"`
}

// Read returns an object's record, or nil if it has none.
func Read(workflow map[string]any) (*Record, error) {
	text, ok := annotation(workflow, AnnotationRecord)
	if !ok {
		return nil, nil
	}
	var r Record
	err := json.Unmarshal([]byte(text), &r)
	if r.Version > Version {
		return nil, fmt.Errorf("has format %d, from a newer Gantry than this one", r.Version)
	}
	if err != nil || !r.wellFormed() {
		return nil, errors.New("is damaged")
	}
	return &r, nil
}

func (r *Record) wellFormed() bool {
	return r.Version == Version && (r.Mode == policy.Inline || r.Mode == policy.Annotate && r.Changed == nil) && r.Spec != "" &&
		(r.Facts == nil || fleet.CheckPlatform(r.Facts.Platform) == nil) &&
		!slices.ContainsFunc(r.Changed, func(pointer string) bool { return !strings.HasPrefix(pointer, "/") })
}

// String returns the text of the annotation.
func (r *Record) String() string {
	encoded, _ := json.Marshal(r) // plain data always encodes
	return string(encoded)
}

const asWritten = "as-written"

// Describe ties the record to a Workflow's spec.
func (r *Record) Describe(workflow map[string]any) {
	r.Spec = asWritten
	if r.Mode == policy.Inline {
		r.Spec = untyped.Digest(workflow["spec"])
	}
}

// Describes reports whether the record was made for this very spec.
func (r *Record) Describes(workflow map[string]any) bool {
	return r.Spec == untyped.Digest(workflow["spec"])
}

// Pinned returns the facts if they were detected from the same inputs. The record may be nil.
func (r *Record) Pinned(inputs string) (fleet.Facts, bool) {
	if r == nil || r.Facts == nil || r.Inputs != inputs {
		return fleet.Facts{}, false
	}
	return *r.Facts, true
}

// Inputs returns a digest of all in a manifest that decides which facts are detected.
func Inputs(w *resolve.Workflow, forcedPlatform string) string {
	return untyped.Digest([]any{w.Target(), w.TopologyKey(), forcedPlatform})
}

func annotation(workflow map[string]any, key string) (string, bool) {
	value, ok := fieldpath.At[map[string]any](workflow, "metadata", "annotations")[key].(string)
	return value, ok
}
