// Package image finds the images that would run, and judges them.
package image

import (
	"errors"
	"fmt"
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
	// Source names the other object that holds the image, where Path only refers to that.
	Source string
}

// Check applies every image rule. The policy drops the findings of those that are off.
func Check(uses []Use, registries []string) []finding.Finding {
	var found []finding.Finding
	reported := map[finding.Rule]int{}
	for _, use := range uses {
		for _, p := range problemsOf(use.Image, registries) {
			if reported[p.rule] == finding.MaxPerRule {
				continue
			}
			reported[p.rule]++
			if use.Source != "" {
				p.message = "in " + use.Source + ", the image " + p.message
			}
			found = append(found, finding.New(p.rule, use.Path, "%s", p.message))
		}
	}
	return found
}

type problem struct {
	rule    finding.Rule
	message string
}

func problemsOf(image string, registries []string) []problem {
	if malformed := catalog.CheckImage(image, nil); malformed != nil {
		return []problem{{rule: finding.ImageReference, message: malformed[0].Message}}
	}
	named, _ := reference.ParseNormalizedNamed(image) // CheckImage has parsed it
	_, pinned := named.(reference.Digested)
	tagged, hasTag := named.(reference.Tagged)
	quoted := finding.Quote(image)

	var problems []problem
	if !pinned {
		problems = append(problems, problem{rule: finding.ImageDigest, message: quoted + " is not pinned; add @sha256: and its digest"})
	}
	if !pinned && (!hasTag || tagged.Tag() == "latest") {
		problems = append(problems, problem{rule: finding.ImageMutableTag, message: quoted + " can change between runs; use a version tag or a digest"})
	}
	listed := slices.ContainsFunc(registries, func(registry string) bool { return covers(registry, named) })
	if len(registries) > 0 && !listed {
		message := fmt.Sprintf("%s comes from %s; use an image from %s", quoted, finding.Quote(named.Name()), finding.List(registries))
		problems = append(problems, problem{rule: finding.ImageRegistry, message: message})
	}
	return problems
}

// Restrictions returns the rules that can refuse a well-formed image. An image
// that Gantry cannot see could break any of them.
func Restrictions(registries []string) []finding.Rule {
	rules := []finding.Rule{finding.ImageDigest, finding.ImageMutableTag}
	if len(registries) > 0 {
		rules = append(rules, finding.ImageRegistry)
	}
	return rules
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
