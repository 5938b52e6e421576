package gate

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^):# ]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^a-z0-9 -]`)
)

// anchorsOf spells headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEachLinkInTheManualLeadsSomewhere(t *testing.T) {
	top, _ := filepath.Glob(Root("*.md"))
	manual, _ := filepath.Glob(Root("docs", "*.md"))
	Equal(t, "there are pages", true, len(top) > 0 && len(manual) > 0)
	for _, page := range slices.Concat(top, manual) {
		for _, link := range localLink.FindAllStringSubmatch(File(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(File(t, target)), anchor) {
				t.Errorf("%s has the dead link %s", page, link[0])
			}
		}
	}
}
