package repo

import (
	"cmp"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Contents are what would be applied, and what could not be told.
type Contents struct {
	// Objects share their equal parts, so change none in place.
	Objects []Object
	// Unreadable has the faults that keep objects of Gantry's kinds from being read.
	Unreadable []*manifest.Error
	Skipped    []Skipped
	// Root is the name of the folder that all places are in.
	Root string
}

// Object is one as it would be applied.
type Object struct {
	manifest.Document
	// Place is its file, or the folder of its kustomization or chart with a final slash, below the root.
	// Where Flux or Argo CD applies it, it has the place of the first object that leads them to it.
	Place string
	// Kustomization is the folder of the one that builds it, if any.
	Kustomization string
	// Applier is "" where the input does not tell, and Sync is nil unless that is Flux or Argo CD.
	Applier Applier
	Sync    *Sync
	// UnknownVariables name those that its sync fills in with values which are not in the repository.
	UnknownVariables []string
	// Unquoted has the paths of the texts of which its sync has made numbers or booleans, whatever their quotes.
	Unquoted []string
	// Unset has the paths of the fields that a chart renders from values which it is not given here.
	Unset []string
	// Remarks are about what its applier does to it.
	Remarks []finding.Finding

	// locate is nil for an object that is applied as it is written.
	locate func(path string) manifest.Position
	// written is the document that it is made from, if there is one, and source the place of the file that defines it.
	written manifest.Document
	source  string
	// entry is the file, or the folder of the kustomization or the chart, by which it is in the input.
	entry string
	// route is set for an object of an earlier revision, whose files are gone.
	route []string
	// isUnlisted says that it lies where a kustomization could list it, and none does.
	isUnlisted bool
}

// Locate returns where a person would edit a field.
func (o Object) Locate(path string) manifest.Position {
	if o.locate != nil {
		return o.locate(path)
	}
	return o.Document.Locate(path)
}

// Namespace is "" where that is left to whoever applies it.
func (o Object) Namespace() string {
	own := fieldpath.At[string](o.Object(), "metadata", "namespace")
	if o.Sync == nil {
		return own
	}
	return cmp.Or(own, o.Sync.Namespace)
}

// Destination is "" unless its sync names a cluster.
func (o Object) Destination() string {
	if o.Sync == nil {
		return ""
	}
	return o.Sync.Destination
}

// Route returns the absolute paths that lead to it: the entry of each applier's object, and then its own entry and file.
func (o Object) Route() []string {
	if o.entry == "" || o.route != nil {
		return o.route
	}
	var route []string
	if o.Sync != nil {
		route = o.Sync.route
	}
	return append(slices.Clip(route), absolute(o.entry), absolute(o.File))
}

// withRoute returns the object with each step of its route changed.
func (o Object) withRoute(change func(string) string) Object {
	o.route = o.Route()
	for i, step := range o.route {
		o.route[i] = change(step)
	}
	return o
}

// IsWithin reports whether a path of its route is one of some paths, or lies below one.
func (o Object) IsWithin(paths []string) bool {
	return slices.ContainsFunc(o.Route(), func(step string) bool { return IsWithinAny(step, paths) })
}

func (o Object) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(o.APIVersion(), o.Kind()).GroupKind()
}

// Skipped is a part of the input that is not checked.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Judged says that it has, or may have, one of the kinds that Gantry judges.
	Judged bool `json:"-"`
	// Unbuilt says further that it cannot be built or rendered whole offline.
	Unbuilt bool `json:"-"`
}

// MayHideObjects reports whether objects of an earlier revision may now be in it: it has Gantry's kinds, and was not skipped then.
func (s Skipped) MayHideObjects(earlier Contents) bool {
	return s.Judged && !slices.ContainsFunc(earlier.Skipped, func(before Skipped) bool {
		return before.Judged && filepath.Base(before.Path) == filepath.Base(s.Path) && filepath.Base(filepath.Dir(before.Path)) == filepath.Base(filepath.Dir(s.Path))
	})
}

// IsWhole reports that an object of an earlier revision which the contents lack is gone, and not only unread.
func (c Contents) IsWhole(earlier Contents) bool {
	return c.Unreadable == nil && !slices.ContainsFunc(c.Skipped, func(s Skipped) bool { return s.MayHideObjects(earlier) })
}

func (c *Contents) add(more Contents) {
	c.Objects = append(c.Objects, more.Objects...)
	c.addFaults(more.Unreadable...)
	for _, skipped := range more.Skipped {
		c.addSkipped(skipped)
	}
}

func (c *Contents) addFaults(faults ...*manifest.Error) {
	for _, fault := range faults {
		if !slices.ContainsFunc(c.Unreadable, func(known *manifest.Error) bool { return *known == *fault }) {
			c.Unreadable = append(c.Unreadable, fault)
		}
	}
}

func (c *Contents) skip(path, reason string, isJudged bool) {
	c.addSkipped(Skipped{Path: path, Reason: reason, Judged: isJudged})
}

// skipUnbuilt is for what may hold any object.
func (c *Contents) skipUnbuilt(path, reason string) {
	c.addSkipped(Skipped{Path: path, Reason: reason, Judged: true, Unbuilt: true})
}

func (c *Contents) addSkipped(skipped Skipped) {
	if !slices.Contains(c.Skipped, skipped) {
		c.Skipped = append(c.Skipped, skipped)
	}
}
