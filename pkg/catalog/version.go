package catalog

// Instances pin a template by its version, and an upgrade is judged by it, so
// it has to be a version that can be ordered.

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxVersionLength is the longest pin that an instance can hold.
const maxVersionLength = 64

var versionPath = specPath.Child("version")

// semver returns nil for a version that is not SemVer.
func (t *Template) semver() *semver.Version {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(t.version, "v"))
	if err != nil {
		return nil
	}
	return version
}

func (t *Template) checkVersion() []finding.Finding {
	p := problems{rule: finding.CatalogVersion}
	switch {
	case strings.TrimSpace(t.version) == "":
		p.add(versionPath, `is missing; write a semantic version such as "1.0.0"`)
	case len(t.version) > maxVersionLength:
		p.add(versionPath, "is longer than the %d characters that an instance can pin; shorten it", maxVersionLength)
	case t.semver() == nil:
		fix := `write major.minor.patch, such as "1.0.0"`
		if loose, err := semver.NewVersion(strings.TrimSpace(t.version)); err == nil {
			fix = fmt.Sprintf("did you mean %q?", loose)
		}
		p.add(versionPath, "%s is not a semantic version; %s", finding.Quote(t.version), fix)
	}
	return p.found
}

// CheckVersionChange reports an update that lowers the version, or that
// changes what instances get while keeping it.
func (t *Template) CheckVersionChange(old *Template) []finding.Finding {
	p := problems{rule: finding.CatalogVersionReuse}
	before, after := old.semver(), t.semver()
	switch {
	case before == nil || after == nil:
	case after.LessThan(before):
		p.add(versionPath, "goes down from %s to %s; publish a fix under a higher version", before, after)
	case after.String() == before.String() && !reflect.DeepEqual(old.content(), t.content()):
		p.add(versionPath, "stays %s although the template changes, so pinned instances change too; raise it to %s", after, after.IncPatch())
	}
	return p.found
}

func (t *Template) content() map[string]any {
	content := maps.Clone(t.spec)
	delete(content, "version")
	delete(content, "description")
	return content
}

// breakingVersion returns the next version that tells users to expect a break.
func breakingVersion(v *semver.Version) *semver.Version {
	if v.Major() == 0 {
		return semver.New(0, v.Minor()+1, 0, "", "")
	}
	return semver.New(v.Major()+1, 0, 0, "", "")
}

// announcesBreak also holds where the old version promised nothing, or could
// not be raised. No upgrade is ever without a way forward.
func (t *Template) announcesBreak(old *Template) bool {
	before, after := old.semver(), t.semver()
	if before == nil || breakingVersion(before).LessThan(before) {
		return true
	}
	return after != nil && !semver.New(after.Major(), after.Minor(), 0, "", "").LessThan(breakingVersion(before))
}
