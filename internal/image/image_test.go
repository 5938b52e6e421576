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
		"ghcr.io/acme/a:1" + digest:         "",
		"ghcr.io/acme/a:latest" + digest:    "",
		"ghcr.io/acme/a:1":                  "digest",
		"ghcr.io/acme/a":                    "digest mutable-tag",
		"busybox:latest":                    "digest mutable-tag",
		"ghcr.io/acme-labs/a" + digest:      "registry",
		"ghcr.io.example/acme" + digest:     "registry",
		"someone/busybox" + digest:          "registry",
		"12.ECR.aws.com/ml/a" + digest:      "",
		"12.ecr.aws.com/mlx/a" + digest:     "registry",
		"a.b.ecr.aws.com/ml/a" + digest:     "registry",
		"ecr.aws.com/ml/a" + digest:         "registry",
		"a.ecr.aws.com:8443/ml/a" + digest:  "registry",
		"evil.io/a.ecr.aws.com/ml" + digest: "registry",
		"not an image":                      "reference",
	} {
		var rules []string
		for _, f := range finding.Sorted(Policy{Registries: []string{"ghcr.io/acme", "docker.io/library", "*.ecr.aws.com/ml"}}.Check([]Use{{Image: image, Path: field.NewPath("image")}})) {
			rules = append(rules, strings.TrimPrefix(string(f.Rule), "image."))
		}
		Equal(t, image, want, strings.Join(rules, " "))
	}
}

func TestEachRuleStopsReportingByItself(t *testing.T) {
	uses := slices.Repeat([]Use{{Image: "nvcr.io/a:1", Path: field.NewPath("unpinned")}}, 3*finding.MaxPerRule)
	uses = append(uses, Use{Image: "busybox:1", Path: field.NewPath("foreign")})
	found := Policy{Registries: []string{"nvcr.io"}}.Check(uses)
	Equal(t, "findings", finding.MaxPerRule+1, len(found))
	Equal(t, "places", []string{"image.registry foreign", "image.digest unpinned"}, Places(found))
}

func TestNormalizePrefix(t *testing.T) {
	for entry, want := range map[string]string{
		"NVCR.io/nvidia/": "nvcr.io/nvidia", "acme": "docker.io/acme", "index.docker.io": "docker.io", "localhost:5000": "localhost:5000",
		"*.azurecr.io": "*.azurecr.io", "*.dkr.ecr.*.amazonaws.com/ml": "*.dkr.ecr.*.amazonaws.com/ml",
		"*": "", "*.io": "", "ghcr.*": "", "a*.azurecr.io": "", "ghcr.io/*": "", "https://ghcr.io": "", "ghcr.io/a:1": "", "": "",
	} {
		got, err := NormalizePrefix(entry)
		Equal(t, entry, want, got)
		Equal(t, entry+" is refused", want == "", err != nil)
	}
}
