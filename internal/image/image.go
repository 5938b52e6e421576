// Package image finds the images that would run, and judges them.
package image

import (
	"errors"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Use is an image and where it is written.
type Use struct {
	Image string
	Path  *field.Path
}

// Check applies every image rule. The policy drops the findings of those that are off.
func Check(uses []Use, registries []string) []finding.Finding {
	var found []finding.Finding
	for _, use := range uses {
		if malformed := catalog.CheckImage(use.Image, use.Path); malformed != nil {
			found = append(found, malformed...)
			continue
		}
		named, _ := reference.ParseNormalizedNamed(use.Image) // CheckImage has parsed it
		add := func(rule finding.Rule, message string, args ...any) {
			found = append(found, finding.New(rule, use.Path, "%s "+message, append([]any{finding.Quote(use.Image)}, args...)...))
		}
		if _, pinned := named.(reference.Digested); !pinned {
			add(finding.ImageDigest, "is not pinned; add @sha256: and its digest")
			if tagged, ok := named.(reference.Tagged); !ok || tagged.Tag() == "latest" {
				add(finding.ImageMutableTag, "can change between runs; use a version tag or a digest")
			}
		}
		if len(registries) > 0 && !slices.ContainsFunc(registries, func(registry string) bool { return covers(registry, named) }) {
			add(finding.ImageRegistry, "comes from %s; use an image from %s", finding.Quote(named.Name()), finding.List(registries))
		}
	}
	return found
}

// covers matches whole path segments, so ghcr.io/acme does not cover ghcr.io/acme-labs.
func covers(registry string, image reference.Named) bool {
	return strings.HasPrefix(strings.ToLower(image.Name())+"/", registry+"/")
}

// NormalizeRegistry spells an entry of the policy's registries as image names
// are spelled: with its host, and with docker.io for Docker Hub.
func NormalizeRegistry(entry string) (string, error) {
	const suffix = "/a/b" // keeps Docker Hub from adding library/
	named, err := reference.ParseNormalizedNamed(strings.TrimSuffix(entry, "/") + suffix)
	if err != nil || !reference.IsNameOnly(named) {
		return "", errors.New(`must be a host with an optional path, such as "nvcr.io" or "ghcr.io/acme", with no scheme, tag or wildcard`)
	}
	return strings.ToLower(strings.TrimSuffix(named.Name(), suffix)), nil
}
