package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	customID  = regexp.MustCompile(`^custom\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	fieldPath = regexp.MustCompile(`^(spec|metadata)([.\[]\S+)?$`)
)

func (r *reader) addCustomRule(path *field.Path, entry fileRule) {
	id := finding.Rule(entry.ID)
	switch {
	case !customID.MatchString(entry.ID):
		r.fail(path.Child("id"), `must be "custom." and a name of lower-case letters, digits and dashes, such as "custom.max-nodes"`)
	case r.policy.Rule(id).ID == id:
		r.fail(path.Child("id"), "is that of an earlier rule; give each its own")
	}
	place := cmp.Or(entry.Path, "spec")
	if !fieldPath.MatchString(place) {
		r.fail(path.Child("path"), `must be a field of the object, such as "spec" or "metadata.labels"`)
	}
	action := finding.Deny
	if entry.Action != nil {
		action = r.action(path.Child("action"), entry.Action)
	}
	r.require(path.Child("expression"), strings.TrimSpace(entry.Expression) != "", "write what must hold, in CEL")
	read := &custom.Rule{
		ID: id, Path: field.NewPath(place), Message: entry.Message, Owner: entry.Owner,
		Condition:         r.compile(path.Child("expression"), entry.Expression, custom.CompileCondition),
		MessageExpression: r.compile(path.Child("messageExpression"), entry.MessageExpression, custom.CompileMessage),
	}
	read.Kinds = r.kindsOf(path.Child("kinds"), entry.Kinds, read)

	described := rule.Rule{ID: id, Default: action, Guard: true}
	if read.Condition != nil {
		described.Finds = finding.Printable(read.Summary())
		r.warnOfUntestedFields(path.Child("expression"), read.Condition)
	}
	r.policy.custom = append(r.policy.custom, read)
	r.policy.rules = append(slices.Clip(r.policy.rules), described)
	r.policy.byID[id] = described
}

func (r *reader) warnOfUntestedFields(path *field.Path, condition *custom.Expression) {
	if untested := condition.UntestedFields; len(untested) > 0 {
		r.warn(path, fmt.Sprintf("fails on an object that does not set %s; test for the field with has(), or read it with .? and orValue()", finding.List(untested)))
	}
}

func (r *reader) compile(path *field.Path, text string, compile func(string) (*custom.Expression, error)) *custom.Expression {
	if text == "" {
		return nil
	}
	expression, err := compile(text)
	if err != nil {
		r.fail(path, "%v", err)
	}
	return expression
}

// kindsOf takes no list for every kind that has what the rule reads.
func (r *reader) kindsOf(path *field.Path, written []string, rule *custom.Rule) (names []string) {
	lacked := func(kind Kind) string {
		for _, variable := range kind.Lacks {
			if rule.Reads(variable) {
				return variable
			}
		}
		return ""
	}
	for i, name := range written {
		kind := r.judgedKind(path.Index(i), name)
		names = append(names, kind.Name)
		if variable := lacked(kind); variable != "" {
			r.fail(path.Index(i), "the rule reads %s, which the kind %s does not have; remove that kind", variable, name)
		}
	}
	if written != nil {
		r.require(path, len(written) > 0, "list some, or remove the key")
		return names
	}
	readsSpec := rule.Reads(custom.VarObject, "spec") || rule.Reads(custom.VarOldObject, "spec")
	for _, kind := range r.kinds {
		lacksNamespace := !kind.Namespaced && rule.Condition.Reads(custom.VarNamespace)
		if lacked(kind) == "" && !lacksNamespace && (!kind.HasOwnSpec || !readsSpec) {
			names = append(names, kind.Name)
		}
	}
	return names
}
