package engine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// exceptions are those of a policy that name the object of a request.
type exceptions struct{ current, lapsed []policy.Exception }

func exceptionsFor(req Request, p *policy.Policy, now time.Time) (found exceptions) {
	if len(p.Exceptions) == 0 {
		return found
	}
	names := []policy.Object{{Kind: req.Kind(), Namespace: req.Namespace, Name: req.Name()}}
	// What the controller makes of an object shares its exceptions. Anyone else could write any owner.
	owner := metav1.GetControllerOfNoCopy(&unstructured.Unstructured{Object: req.Object})
	if owner != nil && req.Old == nil && p.IsController(req.User) {
		names = append(names, policy.Object{Kind: owner.Kind, Namespace: req.Namespace, Name: owner.Name})
	}
	for _, exception := range p.Exceptions {
		switch {
		case !slices.ContainsFunc(names, exception.IsFor):
		case exception.HasLapsed(now):
			found.lapsed = append(found.lapsed, exception)
		default:
			found.current = append(found.current, exception)
		}
	}
	return found
}

func (e exceptions) apply(ruling Ruling) Ruling {
	covers := func(exception policy.Exception) bool { return exception.Covers(ruling.Rule) }
	if i := slices.IndexFunc(e.current, covers); i >= 0 {
		ruling.Action, ruling.Exception = finding.Audit, e.current[i].Reason
	} else if i := slices.IndexFunc(e.lapsed, covers); i >= 0 {
		ruling.Message += " (its exception expired " + e.lapsed[i].Expires + ")"
	}
	return ruling
}
