package catalog

// bobrapet passes a template's image to the pod as written, so a malformed one
// shows only as InvalidImageName on every instance.

import (
	_ "crypto/sha256" // the digest algorithms that a reference may name
	_ "crypto/sha512"
	"errors"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const maxImageBytes = 512

// CheckImage reports an image reference that is missing, or that the kubelet could not parse.
func CheckImage(image string, path *field.Path) []finding.Finding {
	_, found := ParseImage(image, path)
	return found
}

// ParseImage is CheckImage that returns a sound reference too.
func ParseImage(image string, path *field.Path) (named reference.Named, _ []finding.Finding) {
	p := problems{rule: finding.ImageReference}
	const form = "write it like ghcr.io/acme/worker:1.2.3"
	switch {
	case strings.TrimSpace(image) == "":
		p.add(path, "is missing; %s", form)
	case len(image) > maxImageBytes:
		p.add(path, "is longer than %d characters; %s", maxImageBytes, form)
	case hasCredentials(image):
		p.add(path, "has a user name or password in it; %s, and use an image pull secret", form)
	default:
		var err error
		named, err = reference.ParseNormalizedNamed(image)
		if err != nil {
			if !errors.Is(err, reference.ErrReferenceInvalidFormat) && strings.Contains(err.Error(), "lowercase") {
				err = errors.New("the repository must be in lower case")
			}
			p.add(path, "%s is not an image reference (%v); %s", finding.Quote(image), err, form)
		}
	}
	return named, p.found
}

// hasCredentials spots user:password@host/..., which must not be quoted back.
func hasCredentials(image string) bool {
	_, after, found := strings.Cut(image, "@")
	return found && strings.Contains(after, "/")
}
