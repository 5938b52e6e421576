// Package image finds the images that would run, and judges them.
package image

import (
	"fmt"
	"slices"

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

// Policy is what a policy asks of the images of one namespace.
type Policy struct {
	// Registries are the allowed prefixes, normalised. None allows all.
	Registries []string
	Signatures []*Signers
}

// Check applies the rules that go by an image's name. The policy drops the findings of those that are off.
func (p Policy) Check(uses []Use) []finding.Finding {
	var found []finding.Finding
	reported := map[finding.Rule]int{}
	for _, use := range uses {
		for _, problem := range problemsOf(use.Image, p.Registries) {
			if reported[problem.rule] < finding.MaxPerRule {
				reported[problem.rule]++
				found = append(found, use.finding(problem.rule, problem.message))
			}
		}
	}
	return found
}

// finding takes a message that starts with the image.
func (use Use) finding(rule finding.Rule, message string) finding.Finding {
	if use.Source != "" {
		message = "in " + use.Source + ", the image " + message
	}
	return finding.New(rule, use.Path, "%s", message)
}

// Names returns the images of some uses, sorted and each once.
func Names(uses []Use) (names []string) {
	for _, use := range uses {
		names = append(names, use.Image)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type problem struct {
	rule    finding.Rule
	message string
}

func problemsOf(image string, registries []string) []problem {
	named, malformed := catalog.ParseImage(image, nil)
	if malformed != nil {
		return []problem{{rule: finding.ImageReference, message: malformed[0].Message()}}
	}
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
	if len(registries) > 0 && !isListed(named, registries) {
		message := fmt.Sprintf("%s comes from %s; use an image from %s", quoted, finding.Quote(named.Name()), finding.List(registries))
		problems = append(problems, problem{rule: finding.ImageRegistry, message: message})
	}
	return problems
}

// Restrictions are the rules that can refuse a well-formed image. One that Gantry cannot see could break any of them.
var Restrictions = []finding.Rule{finding.ImageDigest, finding.ImageMutableTag, finding.ImageRegistry, finding.ImageSignature}

// IsVacuous reports a rule that no image can break, since the policy lists no registries or no signers.
func (p Policy) IsVacuous(rule finding.Rule) bool {
	return rule == finding.ImageRegistry && len(p.Registries) == 0 || rule == finding.ImageSignature && len(p.Signatures) == 0
}
