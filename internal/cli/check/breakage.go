package check

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The webhook lets a run that is stored keep its faults, so as an update it passes whatever becomes of its queue or its
// runtime. What a change breaks shows when the run is judged as a new one, among the objects before and after the change.

// breakage returns the findings that a run has only since other objects have changed, each at the line that changed.
func (c *Checker) breakage(ctx context.Context, s *subject) (found []Found, _ error) {
	reads := &cluster.Reads{}
	after, err := c.verdictsOn(ctx, s.asNew(s.files.Noting(reads)))
	if err != nil || len(after.rulings) == 0 {
		return nil, err
	}
	changes := slices.DeleteFunc(s.files.ChangesSince(s.old.files, reads), func(change cluster.Change) bool { return change.After == s.held })
	if len(changes) == 0 {
		return nil, nil
	}
	before, err := c.verdictsOn(ctx, s.asNew(s.old.files))
	if err != nil {
		return nil, err
	}
	for ruling, on := range after.rulings {
		if before.has(ruling) {
			continue
		}
		f := s.blame(ruling, likeliestCause(ruling, changes))
		f.On = on
		found = append(found, f)
	}
	return found, nil
}

// asNew returns the subject as one that is created among some files.
func (s *subject) asNew(files *cluster.Files) *subject {
	created := *s
	created.files, created.old = files, nil
	return &created
}

// has reports a ruling on the same field that is at least as grave.
func (v verdicts) has(wanted engine.Ruling) bool {
	for ruling := range v.rulings {
		if ruling.Rule == wanted.Rule && ruling.Path == wanted.Path && (ruling.Action == finding.Deny || wanted.Action != finding.Deny) {
			return true
		}
	}
	return false
}

// causesByRule has the kind whose change is the likeliest cause of a rule's finding, where several objects share a name.
var causesByRule = map[finding.Rule]string{finding.FitQueue: "ClusterQueue", finding.FitQuota: "ResourceQuota"}

// likeliestCause prefers an object that the message names.
func likeliestCause(ruling engine.Ruling, changes []cluster.Change) cluster.Change {
	score := func(change cluster.Change) (points int) {
		object := cmp.Or(change.After, change.Before)
		for _, holds := range []bool{
			strings.Contains(ruling.Text, finding.Quote(object.GetName())), strings.Contains(ruling.Text, object.GetKind()), causesByRule[ruling.Rule] == object.GetKind(),
		} {
			if holds {
				points++
			}
		}
		return points
	}
	return slices.MaxFunc(changes, func(a, b cluster.Change) int { return score(a) - score(b) })
}

// blame leaves the finding at the run where its cause is deleted, since that has no line.
func (s *subject) blame(ruling engine.Ruling, cause cluster.Change) Found {
	object, verb := cmp.Or(cause.After, cause.Before), "deletes"
	at := s.written.Locate(ruling.Path)
	if cause.After != nil {
		verb, at = "adds", s.among[cause.After].Locate("kind")
	}
	if cause.After != nil && cause.Before != nil {
		verb, at = "edits", s.locateChange(cause)
	}
	ruling.Finding = ruling.WithNote("this change %s the %s %s", verb, object.GetKind(), finding.Quote(object.GetName()))
	ruling.Text = ruling.Message()
	return foundAt(at, ruling)
}

// locateChange looks at the metadata last.
func (s *subject) locateChange(change cluster.Change) manifest.Position {
	before, after := change.Before.Object, change.After.Object
	keys := slices.DeleteFunc(fieldpath.Keys(before, after), func(key string) bool { return key == "metadata" })
	for _, key := range append(keys, "metadata") {
		if !reflect.DeepEqual(before[key], after[key]) {
			return s.among[change.After].Locate(key + firstDifference(before[key], after[key]))
		}
	}
	return s.among[change.After].Locate("kind")
}

// firstDifference returns its path within two values that differ.
func firstDifference(before, after any) string {
	switch after := after.(type) {
	case map[string]any:
		fields, _ := before.(map[string]any)
		for _, key := range fieldpath.Keys(fields, after) {
			if !reflect.DeepEqual(fields[key], after[key]) {
				return "." + key + firstDifference(fields[key], after[key])
			}
		}
	case []any:
		for i, item := range after {
			if old, _ := fieldpath.Child(before, strconv.Itoa(i)); !reflect.DeepEqual(old, item) {
				return "[" + strconv.Itoa(i) + "]" + firstDifference(old, item)
			}
		}
	}
	return ""
}
