package admit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/parallel"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// maxLookups bounds the objects that are read, and maxReferences the places that name one.
	maxLookups    = 64
	maxReferences = 4096
)

var errTooManyLookups = errors.New("the run names more objects than Gantry looks up")

// lookup is one reference. All references to one object share its state.
type lookup struct {
	workload.Reference
	*objectState
}

// objectState keeps no data of the object.
type objectState struct {
	err  error
	keys sets.Set[string]
	// problem says why an object that exists cannot be used.
	problem string
	// otherNames are those of the same kind, where the object is missing.
	otherNames []string
}

// startLookups reads each object once. A dependency needs no call.
func (c *checker) startLookups(calls *parallel.Group, references []workload.Reference) (lookups []lookup) {
	type identity struct {
		kind schema.GroupKind
		name string
	}
	read := map[identity]*objectState{}
	for i, reference := range references {
		id := identity{kind: reference.Kind, name: reference.Name}
		state := read[id]
		switch dependency := c.Dependency(id.kind, id.name); {
		case i == maxReferences:
			return append(lookups, lookup{Reference: reference, objectState: &objectState{err: errTooManyLookups}})
		case dependency != nil:
			state = &objectState{keys: dataKeys(dependency.Sent.Object)}
		case state != nil:
		case len(read) == maxLookups:
			state = &objectState{err: errTooManyLookups}
		default:
			state = &objectState{}
			read[id] = state
			calls.Go(func() { *state = c.lookUp(reference) })
		}
		lookups = append(lookups, lookup{Reference: reference, objectState: state})
	}
	return lookups
}

func dataKeys(fields map[string]any) sets.Set[string] {
	keys := sets.New[string]()
	for _, section := range []string{"data", "binaryData", "stringData"} {
		keys = keys.Union(sets.KeySet(fieldpath.At[map[string]any](fields, section)))
	}
	return keys
}

func (c *checker) lookUp(r workload.Reference) objectState {
	fields, err := c.api.Get(c.ctx, r.Kind, c.Namespace, r.Name)
	state := objectState{err: err, keys: dataKeys(fields)}
	switch {
	case apierrors.IsNotFound(err) && r.Kind == workload.StorageClassKind && hasVolumesOfClass(c.ctx, c.api, r.Name):
		state.err = nil // the name is only a label of static volumes
	case apierrors.IsNotFound(err) && r.Kind != secretKind && r.Kind != configMapKind: // listing those would read all their data
		others, _ := c.api.List(c.ctx, r.Kind, c.Namespace)
		state.otherNames = untyped.Names(others)
	case apierrors.IsForbidden(err) && r.Kind == secretKind:
		state.err = answer.ErrWithheld // which is how Gantry is installed
	case err == nil && r.Kind == workload.VolumeClaimKind:
		state.problem = claimProblem(c.ctx, c.api, fields)
	}
	return state
}

func hasVolumesOfClass(ctx context.Context, api cluster.API, class string) bool {
	volumes, _ := api.List(ctx, workload.VolumeKind, "") // without them the missing class is warned of
	return slices.ContainsFunc(volumes, func(volume map[string]any) bool {
		return fieldpath.At[string](volume, "spec", "storageClassName") == class
	})
}

func claimProblem(ctx context.Context, api cluster.API, claim map[string]any) string {
	phase := fieldpath.At[string](claim, "status", "phase")
	class := fieldpath.At[string](claim, "spec", "storageClassName")
	switch {
	case fieldpath.At[any](claim, "metadata", "deletionTimestamp") != nil:
		return "is being deleted"
	case phase == "Lost":
		return "has lost its volume"
	case phase == "Pending" && class != "" && fieldpath.At[string](claim, "spec", "volumeName") == "":
		if _, err := api.Get(ctx, workload.StorageClassKind, "", class); apierrors.IsNotFound(err) && !hasVolumesOfClass(ctx, api, class) {
			return "is not bound, and its StorageClass " + finding.Quote(class) + " does not exist"
		}
	}
	return ""
}

// readLookups reports each missing object once, however many pods name it.
func (c *checker) readLookups(lookups []lookup) {
	reported := sets.New[string]()
	for _, l := range lookups {
		what := l.Kind.Kind + "/" + l.Name
		problem := c.problemOf(l)
		switch {
		case reported.Has(what+problem) || reported.Len() == finding.MaxPerRule:
		case problem != "":
			c.Add(finding.New(finding.PreflightReference, l.Locate(), "%s", problem).AsNotNow())
		case l.err != nil:
			c.Add(workload.Unanswered(what, l.Locate(), l.err)...)
		default:
			continue
		}
		reported.Insert(what + problem)
	}
}

// problemOf returns "" for a reference that is sound, or not known to be wrong.
func (c *checker) problemOf(l lookup) string {
	named := l.Kind.Kind + " " + c.Quote(l.Name)
	if apierrors.IsNotFound(l.err) {
		candidates := slices.Concat(l.otherNames, c.DependencyNames(l.Kind))
		return fmt.Sprintf("there is no %s; %s", named, finding.Hint(l.Name, candidates, "create it, or name one that exists"))
	}
	if l.problem != "" {
		return fmt.Sprintf("the %s %s; mend it, or name another", named, l.problem)
	}
	for _, key := range l.Keys {
		if l.err != nil || l.keys.Has(key) {
			continue
		}
		fix := "add it, or mark the reference optional"
		if l.Kind != secretKind {
			fix = finding.Hint(key, sets.List(l.keys), fix)
		}
		return fmt.Sprintf("the %s has no key %s; %s", named, finding.Quote(key), fix)
	}
	return ""
}
