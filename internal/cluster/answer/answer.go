// Package answer says what the error of a call to a cluster means: a refusal of
// the object, or only that it could not be checked.
package answer

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The errors of a cluster, beside the API server's own.
var (
	// ErrNoKind means that the cluster does not serve the kind.
	ErrNoKind = errors.New("the kind is not served")
	// ErrNotChecked means that the question is not asked, as when there is no cluster.
	ErrNotChecked = errors.New("needs a cluster")
	// ErrWithheld is an ErrNotChecked for want of a right that an operator may well withhold.
	ErrWithheld error = withheld{}
)

type withheld struct{}

func (withheld) Error() string { return "no permission" }
func (withheld) Unwrap() error { return ErrNotChecked }

// NotInFiles is the ErrNotChecked for an object that some files lack.
type NotInFiles struct {
	Kind, Name string
	// Meant returns the name of one of theirs that is a slip away, or "".
	Meant func() string
}

func (*NotInFiles) Error() string { return ErrNotChecked.Error() }
func (*NotInFiles) Unwrap() error { return ErrNotChecked }

// Outcome is what an answer says about the object.
type Outcome int

// The outcomes.
const (
	Accepted Outcome = iota
	// NameTaken is only reported after validation and admission have passed.
	NameTaken
	Refused
	NoKind
	Unverified
	NotChecked
)

// notAuthorized is anchored, so that text which a webhook echoes cannot pose as it.
var notAuthorized = regexp.MustCompile(`^[-a-z0-9.]+ (?:"[^"]*" )?is forbidden: User "[^"]*" cannot `)

// notReady is the 403 of an admission plugin that will answer in a moment, such as for a new quota.
var notReady = regexp.MustCompile(`^[-a-z0-9.]+ (?:"[^"]*" )?is forbidden: (?:status unknown for quota|not yet ready to handle request|caches not synchronized)`)

// Classify takes nil for a call that succeeded.
func Classify(err error) Outcome {
	var refusal apierrors.APIStatus
	switch {
	case err == nil:
		return Accepted
	case errors.Is(err, ErrNotChecked):
		return NotChecked
	case errors.Is(err, ErrNoKind):
		return NoKind
	case !errors.As(err, &refusal):
		return Unverified
	}
	switch status := refusal.Status(); {
	case strings.HasPrefix(status.Message, "admission webhook ") && status.Code < http.StatusInternalServerError && status.Code != http.StatusTooManyRequests:
		return Refused
	case apierrors.IsAlreadyExists(err):
		return NameTaken
	case notAuthorized.MatchString(status.Message), notReady.MatchString(status.Message):
		return Unverified
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsForbidden(err), apierrors.IsNotFound(err), apierrors.IsRequestEntityTooLargeError(err):
		return Refused
	}
	return Unverified
}

// Unanswered says why a call gave no answer, and is "" if it gave one or was not made.
func Unanswered(err error) string {
	if Classify(err) != Unverified {
		return ""
	}
	return Trouble(err)
}

// Trouble says why a call gave no answer.
func Trouble(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded) || apierrors.IsTimeout(err):
		return "the API server did not answer in time"
	case notAuthorized.MatchString(err.Error()):
		return "no permission: " + err.Error()
	}
	return WithoutValues(err.Error())
}

// Causes returns the reasons for a refusal, each with its field where the API server names one.
func Causes(err error) []metav1.StatusCause {
	var found []metav1.StatusCause
	var refusal apierrors.APIStatus
	if errors.As(err, &refusal) && apierrors.IsInvalid(err) && refusal.Status().Details != nil {
		for _, cause := range refusal.Status().Details.Causes {
			if !strings.Contains(cause.Message, "some validation rules were not checked") {
				found = append(found, cause)
			}
		}
	}
	if found == nil {
		found = []metav1.StatusCause{{Message: err.Error()}}
	}
	for i := range found {
		// A webhook's error that has no field arrives as an internal one, of the field <nil>.
		found[i].Field = strings.TrimPrefix(found[i].Field, "<nil>")
		found[i].Message = WithoutValues(strings.TrimPrefix(found[i].Message, "Internal error: "))
	}
	return found
}

var echoedValue = regexp.MustCompile(`(?:Invalid|Unsupported|Duplicate) value: [^\s"{\[]*[{\[]`)

// WithoutValues cuts the lists and objects that an error echoes. Trainer prints
// the whole env, tokens included, when one name in it is reserved.
func WithoutValues(message string) string {
	var b strings.Builder
	for {
		at := echoedValue.FindStringIndex(message)
		if at == nil {
			return b.String() + message
		}
		label, _, _ := strings.Cut(message[at[0]:], ":")
		b.WriteString(message[:at[0]] + label)
		message = message[at[0]+len(label)+len(": "):]
		message = message[endOfValue(message):]
	}
}

// endOfValue finds the colon that follows a value in JSON or in Go syntax.
func endOfValue(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			depth--
			if depth < 0 {
				return i
			}
		case depth == 0 && (c == ':' || c == ','):
			return i
		}
	}
	return len(text)
}
