package parent

import (
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The CRDs of both kinds allow more than a Workflow's does. The controller then cannot create
// one, and ends a Certification, or retries a WorkloadRun for ever with an empty status.

const (
	maxImageLength = 500
	maxLabels      = 32
)

// Refuse returns a fault of the object itself.
func Refuse(path *field.Path, format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.RunSpec, path, format, args...)}
}

// CheckName reports one that cannot be a label's value.
func (p *Parent) CheckName() []finding.Finding {
	if len(p.Name) <= validation.LabelValueMaxLength {
		return nil
	}
	return Refuse(NamePath, "has %d characters, and the controller puts it in a label, which allows %d; shorten it", len(p.Name), validation.LabelValueMaxLength)
}

// CheckImageLength reports an image that a Workflow cannot hold.
func CheckImageLength(image string, path *field.Path) []finding.Finding {
	length := utf8.RuneCountInString(image)
	if length <= maxImageLength {
		return nil
	}
	return Refuse(path, "has %d characters, and a Workflow's image may have %d; use a shorter name", length, maxImageLength)
}

// CheckLabels reports workload labels that do not go with the gang scheduler's. pathOf returns the place of one.
func CheckLabels(labels map[string]string, gang *nvcre.GangScheduler, path *field.Path, pathOf func(key string) *field.Path) []finding.Finding {
	count := len(labels)
	if gang != nil && gang.SchedulerName != "" {
		key, queue := gang.QueueLabel()
		value, isSet := labels[key]
		if isSet && value != queue {
			return Refuse(pathOf(key), "is %s, and gangScheduler's queue is %s; remove the label, or set gangScheduler.queue",
				finding.Quote(value), finding.Quote(queue))
		}
		if !isSet {
			count++
		}
	}
	if count > maxLabels {
		return Refuse(path, "come to %d labels with all that the controller merges in, and the most is %d; remove some", count, maxLabels)
	}
	return nil
}
