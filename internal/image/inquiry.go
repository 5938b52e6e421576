package image

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/distribution/reference"

	"github.com/gantry-admission/gantry/internal/parallel"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Registry answers for the images of any host. Its errors hold no credentials, and none of a server's words.
type Registry interface {
	// Digest returns the one that a name stands for now.
	Digest(ctx context.Context, image reference.Named) (reference.Canonical, error)
	// CPUs returns the architectures for which there is a build for Linux. It is nil where the image does not say.
	CPUs(ctx context.Context, image reference.Canonical) ([]string, error)
	// Verify returns an [UnsignedError] unless one of the signers vouches for the digest.
	Verify(ctx context.Context, image reference.Canonical, signers *Signers) error
}

// ErrAbsent is a registry's answer that it has no such image.
var ErrAbsent = errors.New("the registry has no such image")

// The limits of one review.
const (
	maxImages  = 64
	maxWaiting = 4 * time.Second
)

var errTooMany = fmt.Errorf("the object has more than %d images", maxImages)

// Inquiry asks the registries about the images of one review, and each thing once.
type Inquiry struct {
	Policy
	// Registry is nil where no call may be made.
	Registry Registry

	answers map[string]*answers // by image
	waited  time.Duration
}

// answers is what has been learned about an image.
type answers struct {
	named  reference.Named
	pinned reference.Canonical
	// err is why it could not be pinned.
	err error

	cpus      []string
	cpusErr   error
	hasCPUs   bool
	signature error
	verified  bool
}

// maxFindings is where an inquiry stops reporting.
const maxFindings = 3 * finding.MaxPerRule

// unanswered returns the gap that an error leaves in a rule.
func (use Use) unanswered(rule finding.Rule, err error) finding.Finding {
	fix, cause := "try again", finding.Unanswered
	if errors.Is(err, errTooMany) {
		fix, cause = "split it", finding.Unfinished
	}
	if rule == finding.ImageSignature {
		cause = finding.Unfinished // a registry that is down must not let an unsigned image in
	}
	f := use.finding(finding.PreflightUnverified, fmt.Sprintf("%s could not be checked for %s: %v; %s", finding.Quote(use.Image), rule, err, fix))
	f.Gap.Cause = cause
	return f.AsUnknown().InPlaceOf(rule)
}

func notAsked(rule finding.Rule) []finding.Finding {
	return []finding.Finding{finding.NotChecked(string(rule) + ", without gantry check --ask-registries")}
}

// about returns nil for an image that is malformed, or on a host that the policy does not list.
func (q *Inquiry) about(image string) *answers {
	if known := q.answers[image]; known != nil {
		return known
	}
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil || !isListed(named, q.Registries) && len(q.signersOf(named)) == 0 {
		return nil
	}
	return &answers{named: named, err: errTooMany}
}

// ask pins each image that is wanted, and then takes a further step with it. The images are asked about together.
func (q *Inquiry) ask(ctx context.Context, uses []Use, isWanted func(reference.Named) bool, step func(context.Context, *answers)) (skipped bool) {
	ctx, cancel := context.WithTimeout(ctx, maxWaiting-q.waited)
	defer cancel()
	if q.answers == nil {
		q.answers = map[string]*answers{}
	}
	started := time.Now()
	var calls parallel.Group
	for _, image := range Names(uses) {
		a, isNew := q.about(image), q.answers[image] == nil
		if a == nil || !isWanted(a.named) || isNew && len(q.answers) == maxImages {
			continue
		}
		if q.Registry == nil {
			return true
		}
		q.answers[image] = a
		calls.Go(func() {
			if isNew {
				a.pinned, a.err = q.Registry.Digest(ctx, a.named)
			}
			if a.err == nil {
				step(ctx, a)
			}
		})
	}
	calls.Wait()
	q.waited += time.Since(started)
	return false
}
