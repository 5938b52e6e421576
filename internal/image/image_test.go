package image

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestCheck(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0", 64)
	for image, want := range map[string]string{
		"ghcr.io/acme/a:1" + digest:      "",
		"ghcr.io/acme/a:latest" + digest: "",
		"ghcr.io/acme/a:1":               "digest",
		"ghcr.io/acme/a":                 "digest mutable-tag",
		"busybox:latest":                 "digest mutable-tag",
		"ghcr.io/acme-labs/a" + digest:   "registry",
		"ghcr.io.example/acme" + digest:  "registry",
		"someone/busybox" + digest:       "registry",
		"not an image":                   "reference",
	} {
		var rules []string
		for _, f := range finding.Sorted(Check([]Use{{Image: image, Path: field.NewPath("image")}}, []string{"ghcr.io/acme", "docker.io/library"})) {
			rules = append(rules, strings.TrimPrefix(string(f.Rule), "image."))
		}
		Equal(t, image, want, strings.Join(rules, " "))
	}
}

func TestEachRuleStopsReportingByItself(t *testing.T) {
	uses := slices.Repeat([]Use{{Image: "nvcr.io/a:1", Path: field.NewPath("unpinned")}}, 3*finding.MaxPerRule)
	uses = append(uses, Use{Image: "busybox:1", Path: field.NewPath("foreign")})
	found := Check(uses, []string{"nvcr.io"})
	Equal(t, "findings", finding.MaxPerRule+1, len(found))
	Equal(t, "places", []string{"image.registry foreign", "image.digest unpinned"}, Places(found))
}
