package preflight

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// lookup is one object to read, and then the answer.
type lookup struct {
	Reference
	outcome
}

// outcome keeps no data of the object.
type outcome struct {
	err error
	// isDependency says that no call is needed.
	isDependency bool
	has          sets.Set[string]
	// problem says why an object that exists cannot be used.
	problem string
	// others are the names of the same kind, where it is missing.
	others []string
}

// planLookups leaves out what is made along the way.
func (p *plan) planLookups(references []Reference) {
	for _, reference := range references {
		l := &lookup{Reference: reference}
		switch {
		case len(p.references) == maxReferences:
			p.unread = &reference
			return
		case reference.kind == configMapKind && reference.name == "kube-root-ca.crt", p.run != nil && p.run.Brings(reference.kind.Kind, reference.name):
			continue
		case p.run != nil && p.run.Dependency(reference.kind, reference.name) != nil:
			l.isDependency = true
			l.has = dataKeys(p.run.Dependency(reference.kind, reference.name).Object)
		}
		p.references = append(p.references, l)
	}
}

func dataKeys(fields map[string]any) sets.Set[string] {
	keys := sets.New[string]()
	for _, section := range []string{"data", "binaryData", "stringData"} {
		keys = keys.Union(sets.KeySet(fieldpath.At[map[string]any](fields, section)))
	}
	return keys
}

func (l *lookup) ask(ctx context.Context, api API, namespace string) {
	fields, err := api.Get(ctx, l.kind, namespace, l.name)
	l.err, l.has = err, dataKeys(fields)
	switch {
	case apierrors.IsNotFound(err) && l.kind != secretKind && l.kind != configMapKind: // listing those would read all their data
		others, _ := api.List(ctx, l.kind, namespace)
		l.others = run.Names(others)
	case apierrors.IsForbidden(err) && l.kind == secretKind:
		l.err = answer.ErrWithheld // which is how Gantry is installed
	case err == nil && l.kind == claimKind:
		l.problem = claimProblem(ctx, api, fields)
	}
}

func claimProblem(ctx context.Context, api API, claim map[string]any) string {
	phase := fieldpath.At[string](claim, "status", "phase")
	class := fieldpath.At[string](claim, "spec", "storageClassName")
	switch {
	case fieldpath.At[any](claim, "metadata", "deletionTimestamp") != nil:
		return "is being deleted"
	case phase == "Lost":
		return "has lost its volume"
	case phase == "Pending" && class != "" && fieldpath.At[string](claim, "spec", "volumeName") == "":
		if _, err := api.Get(ctx, storageClassKind, "", class); apierrors.IsNotFound(err) {
			return "is not bound, and its StorageClass " + finding.Quote(class) + " does not exist"
		}
	}
	return ""
}

// readReferences reports each missing object once, however many pods name it.
func (r *reading) readReferences() {
	if r.unread != nil {
		r.NoteUnanswered(r.unread.kind.Kind+"/"+r.unread.name, r.unread.locate(), errTooManyLookups)
	}
	reported := sets.New[string]()
	for _, l := range r.references {
		what := l.kind.Kind + "/" + l.name
		problem := r.problemOf(l)
		switch {
		case reported.Has(what+problem) || reported.Len() == finding.MaxPerRule:
		case problem != "":
			r.Add(finding.New(finding.PreflightReference, l.locate(), "%s", problem))
		case l.err != nil:
			r.NoteUnanswered(what, l.locate(), l.err)
		default:
			continue
		}
		reported.Insert(what + problem)
	}
}

func (r *reading) problemOf(l *lookup) string {
	named := l.kind.Kind + " " + finding.Quote(l.name)
	if apierrors.IsNotFound(l.err) {
		return fmt.Sprintf("there is no %s; %s", named, finding.Hint(l.name, slices.Concat(l.others, r.dependencyNames(l.kind)), "create it, or name one that exists"))
	}
	if l.problem != "" {
		return fmt.Sprintf("the %s %s; mend it, or name another", named, l.problem)
	}
	for _, key := range l.keys {
		if l.err != nil || l.has.Has(key) {
			continue
		}
		fix := "add it, or mark the reference optional"
		if l.kind != secretKind {
			fix = finding.Hint(key, sets.List(l.has), fix)
		}
		return fmt.Sprintf("the %s has no key %s; %s", named, finding.Quote(key), fix)
	}
	return ""
}

// dependencyNames returns those of a kind, as the manifest has them.
func (p *plan) dependencyNames(kind schema.GroupKind) (names []string) {
	for _, dependency := range p.in.Dependencies {
		if written := (unstructured.Unstructured{Object: dependency.Object}); written.GroupVersionKind().GroupKind() == kind {
			names = append(names, written.GetName())
		}
	}
	return names
}
