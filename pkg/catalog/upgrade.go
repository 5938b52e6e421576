package catalog

// One name holds one version, and bobrapet does not look at an instance again
// until someone edits it. So an update of a template breaks instances silently.

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Upgrade tries an update of a template against its instances, one at a time.
type Upgrade struct {
	old, next      *Template
	broken, pinned []string
	// first is the least name among broken, and example what is wrong with it.
	first   string
	example finding.Finding
}

// NewUpgrade returns nil if the update changes nothing that an instance is checked against.
func NewUpgrade(old, next *Template) *Upgrade {
	for _, name := range []string{"version", "supportedModes", "configSchema", "secretSchema"} {
		if !reflect.DeepEqual(old.spec[name], next.spec[name]) {
			return &Upgrade{old: old, next: next}
		}
	}
	return nil
}

// Try notes whether the update gives an instance a fault that it does not have already.
func (u *Upgrade) Try(i *Instance) {
	after := slices.DeleteFunc(i.CheckAgainst(u.next), func(f finding.Finding) bool { return !f.MayDeny() })
	if len(after) == 0 {
		return
	}
	before := i.CheckAgainst(u.old)
	// A schema that does not compile is the template's own finding, and its repair breaks nothing.
	unusable := func(t *Template) bool { return t.spec["configSchema"] != nil && t.config() == nil }
	after = slices.DeleteFunc(after, func(f finding.Finding) bool {
		return f.Rule == finding.InstanceConfig && (unusable(u.old) || unusable(u.next)) ||
			slices.ContainsFunc(before, func(b finding.Finding) bool { return b.Rule == f.Rule && b.Path == f.Path && b.MayDeny() })
	})
	switch fault := slices.IndexFunc(after, func(f finding.Finding) bool { return f.Rule != finding.InstanceTemplate }); {
	case fault >= 0:
		u.broken = append(u.broken, i.String())
		if u.first == "" || i.String() < u.first {
			u.first, u.example = i.String(), after[fault]
		}
	case len(after) > 0:
		u.pinned = append(u.pinned, i.String())
	}
}

// AnnouncesBreak reports whether the new version tells users to expect a break,
// so that instances which it breaks only draw a warning.
func (u *Upgrade) AnnouncesBreak() bool { return u.next.announcesBreak(u.old) }

// Findings names the instances that would break.
//
// An instance may be unable to fit the old and the new template at once, so
// there is always a way to update the template first: a version that announces
// the break only warns.
func (u *Upgrade) Findings() []finding.Finding {
	var found []finding.Finding
	if len(u.broken) > 0 {
		announced := u.AnnouncesBreak()
		fix := "update them next"
		if !announced {
			fix = fmt.Sprintf("announce the break by setting spec.version to %s, apply that, and then update them", breakingVersion(u.old.semver()))
		}
		f := finding.New(finding.CatalogBreaksInstances, specPath, "the update breaks %s; %s", counted(u.broken), fix)
		found = append(found, f.WithNote("in the first, %s %s", u.example.Path, u.example.Message()).UnknownIf(announced))
	}
	if len(u.pinned) > 0 {
		f := finding.New(finding.CatalogBreaksInstances, versionPath, "the old version is pinned by %s; set their templateRef.version to %s next",
			counted(u.pinned), finding.Quote(u.next.version))
		found = append(found, f.AsUnknown())
	}
	return found
}

// CheckDelete reports a delete of a template that the given instances use.
func CheckDelete(users []*Instance) []finding.Finding {
	if len(users) == 0 {
		return nil
	}
	names := make([]string, len(users))
	for n, i := range users {
		names[n] = i.String()
	}
	return []finding.Finding{finding.New(finding.CatalogInUse, field.NewPath("metadata", "name"),
		"the template is used by %s; delete them, or point them at another template, first", counted(names))}
}

func counted(instances []string) string {
	names := finding.List(slices.Sorted(slices.Values(instances)))
	if len(instances) == 1 {
		return "1 instance, " + names
	}
	return fmt.Sprintf("%d instances, %s", len(instances), names)
}
