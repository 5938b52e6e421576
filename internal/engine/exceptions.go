package engine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// exceptions are those of a policy that name the object of a request.
type exceptions struct{ current, lapsed []policy.Exception }

func exceptionsFor(req workload.Request, p *policy.Policy, now time.Time) (found exceptions) {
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

// currentFor returns the exception that lifts a rule, or nil.
func (e exceptions) currentFor(rule finding.Rule) *policy.Exception { return covering(e.current, rule) }

// lapsedFor returns one that would, had it not expired.
func (e exceptions) lapsedFor(rule finding.Rule) *policy.Exception { return covering(e.lapsed, rule) }

func covering(all []policy.Exception, rule finding.Rule) *policy.Exception {
	if i := slices.IndexFunc(all, func(e policy.Exception) bool { return e.Covers(rule) }); i >= 0 {
		return &all[i]
	}
	return nil
}
