package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Exception lets some objects break some rules. Their findings are then only audited.
type Exception struct {
	Rules []string `json:"rules"`
	// Kind, Namespace and Name are "" for any. The last two may end in *.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Reason    string `json:"reason"`
	// Expires is as it is written, and Ends the first moment at which the exception no longer holds.
	Expires string    `json:"expires,omitempty"`
	Ends    time.Time `json:"-"`
}

// Object is all that an exception goes by. A requester chooses none of it but the name.
type Object struct{ Kind, Namespace, Name string }

// IsFor reports whether the exception names an object.
func (e Exception) IsFor(object Object) bool {
	matches := func(pattern, name string) bool { return pattern == "" || matchesAny([]string{pattern}, name) }
	return matches(e.Kind, object.Kind) && matches(e.Namespace, object.Namespace) && matches(e.Name, object.Name)
}

// Covers reports whether the exception names a rule.
func (e Exception) Covers(id finding.Rule) bool {
	return slices.ContainsFunc(keysOf(id), func(key string) bool { return slices.Contains(e.Rules, key) })
}

// HasLapsed reports whether its time is over.
func (e Exception) HasLapsed(now time.Time) bool { return !e.Ends.IsZero() && !now.Before(e.Ends) }

// Objects names those that it is for, as in "Workflow team-a/burn-in*".
func (e Exception) Objects() string {
	name := strings.TrimPrefix(e.Namespace+"/"+cmp.Or(e.Name, "*"), "/")
	return finding.Printable(strings.TrimSpace(e.Kind + " " + name))
}

func (r *reader) exception(path *field.Path, entry fileException) Exception {
	read := Exception{
		Rules: entry.Rules, Kind: entry.Kind, Reason: finding.Printable(strings.TrimSpace(entry.Reason)), Expires: entry.Expires,
		Namespace: r.name(path.Child("namespace"), entry.Namespace), Name: r.name(path.Child("name"), entry.Name),
	}
	r.require(path.Child("rules"), len(entry.Rules) > 0, "list the rules that the objects may break")
	for i, key := range entry.Rules {
		r.isRuleKey(path.Child("rules").Index(i), key)
	}
	r.require(path.Child("reason"), read.Reason != "", "say why, for whoever reads the audit")
	r.require(path.Child("name"), entry.Name != "" || entry.Namespace != "", "name the objects, or their namespace")

	isNamespaced := true
	if entry.Kind != "" {
		kind := r.judgedKind(path.Child("kind"), entry.Kind)
		read.Kind, isNamespaced = kind.Name, kind.Namespaced
	}
	switch {
	case !isNamespaced && entry.Namespace != "":
		r.fail(path.Child("namespace"), "matches nothing, since the kind %s has no namespace; remove it", entry.Kind)
	case isNamespaced && entry.Namespace == "":
		r.warn(path, `holds in every namespace, where anyone can choose that name; set its namespace, or "*" if that is meant`)
	}
	if entry.Expires != "" {
		read.Ends = r.end(path.Child("expires"), entry.Expires)
	}
	return read
}

// end lets an exception hold through the whole of its last day.
func (r *reader) end(path *field.Path, expires string) time.Time {
	if day, err := time.Parse(time.DateOnly, expires); err == nil {
		return day.AddDate(0, 0, 1)
	}
	moment, err := time.Parse(time.RFC3339, expires)
	if err != nil {
		r.fail(path, "must be a day such as 2027-01-31, or a time such as 2027-01-31T17:00:00Z")
	}
	return moment
}
