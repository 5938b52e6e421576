package engine

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// A webhook can answer only with a denial and with warnings. A dry-run that asks for a plan gets it as one more warning.

const planPrefix = "plan: "

// AsWarning names no other workload, since the requester may have no right to know of it.
func (p Plan) AsWarning() string {
	if p.Queue != nil {
		p.Queue = new(*p.Queue)
		p.Queue.Preempted = nil
	}
	encoded, _ := json.Marshal(p) // it has only texts and numbers
	return planPrefix + string(encoded)
}

var findingForm = regexp.MustCompile(`^(\S+): (.*) \[([a-z]+\.[a-z0-9-]+)\]$`)

// Heard returns the verdict in the API server's answer to such a dry-run. It has no plan unless Gantry's webhook has spoken.
func Heard(warnings []string, refusal error) (v Verdict) {
	hear := func(line string, action finding.Action) {
		if parts := findingForm.FindStringSubmatch(line); parts != nil {
			f := finding.New(finding.Rule(parts[3]), field.NewPath(parts[1]), "%s", parts[2])
			v.Rulings = append(v.Rulings, Ruling{Finding: f, Text: f.Message(), Action: action})
		}
	}
	for _, warning := range warnings {
		if encoded, isPlan := strings.CutPrefix(warning, planPrefix); !isPlan {
			hear(warning, finding.Warn)
		} else if p := new(Plan); json.Unmarshal([]byte(encoded), p) == nil {
			v.Plan = p
		}
	}
	var status *apierrors.StatusError
	if errors.As(refusal, &status) && apierrors.IsForbidden(refusal) && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			hear(cause.Field+": "+cause.Message, finding.Deny)
		}
	}
	if v.Plan == nil && v.Denied() {
		v.Plan = Refused(v.Denials()[0])
	}
	return v
}

// CompletedBy returns a webhook's verdict with the caller's own word on Secrets, which the webhook may not read as a rule.
// The caller's verdict is nil if it has none.
func (v Verdict) CompletedBy(own *Verdict) Verdict {
	p := v.Plan
	v.NotChecked, p.Withheld = p.Withheld, nil
	if own != nil {
		v.NotChecked = slices.DeleteFunc(v.NotChecked, func(what string) bool {
			return strings.Contains(what, "Secret") && !slices.Contains(own.NotChecked, what)
		})
		missing := slices.DeleteFunc(slices.Clone(own.Rulings), func(ruling Ruling) bool { return !isMissingObject(ruling) })
		v.Rulings = sorted(append(v.Rulings, missing...))
		if len(missing) > 0 && p.Outlook != Never {
			p.Outlook, p.Reason, p.LargestNow, p.Alternatives = Waits, reasonOf(missing[0]), new(0), nil
		}
	}
	if len(v.NotChecked) > 0 && (p.Outlook == Starts || p.Outlook == Scales) {
		p.Outlook, p.Reason, p.LargestNow, p.LargestEver = Unknown, describeUnchecked(v.NotChecked), nil, nil
	}
	return v
}
