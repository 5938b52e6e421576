// Package browse describes the templates of a catalog to those who want to use one.
package browse

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Entry is a template or an instance. File and Place are "" for one of a cluster.
type Entry struct {
	*unstructured.Unstructured
	File, Place string
}

// Catalog is some templates and instances.
type Catalog struct {
	Templates, Instances []Entry
	// Meet reports whether two places are of one cluster.
	Meet func(a, b string) bool
}

// Kinds are those of a catalog.
func Kinds() []adapters.Kind {
	return slices.DeleteFunc(slices.Clone(adapters.All), func(kind adapters.Kind) bool {
		_, isTemplate := adapters.InstancesOf(kind.Kind)
		return !isTemplate && kind.Template == ""
	})
}

// Add ignores other kinds.
func (c *Catalog) Add(e Entry) {
	kind, _ := adapters.Find(e.GroupVersionKind())
	if _, isTemplate := adapters.InstancesOf(kind.Kind); isTemplate {
		c.Templates = append(c.Templates, e)
	} else if kind.Template != "" {
		c.Instances = append(c.Instances, e)
	}
}

// Summary is a template in a line.
type Summary struct {
	Name        string   `json:"name"`
	Kind        string   `json:"kind"`
	Version     string   `json:"version"`
	Modes       []string `json:"modes"`
	Image       string   `json:"image,omitempty"`
	Description string   `json:"description,omitempty"`
	Instances   int      `json:"instances"`
	File        string   `json:"file,omitempty"`
}

// List returns the templates by name.
func (c *Catalog) List() []Summary {
	all := []Summary{}
	for _, template := range c.Templates {
		all = append(all, c.summarize(template))
	}
	slices.SortStableFunc(all, func(a, b Summary) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (c *Catalog) summarize(template Entry) Summary {
	spec := fieldpath.At[map[string]any](template.Object, "spec")
	instances := 0
	for _, instance := range c.Instances {
		if kind, name := templateOf(instance); kind == template.GetKind() && name == template.GetName() && c.Meet(instance.Place, template.Place) {
			instances++
		}
	}
	return Summary{
		Name: template.GetName(), Kind: template.GetKind(), Version: fieldpath.At[string](spec, "version"), Modes: texts(spec["supportedModes"]),
		Image: fieldpath.At[string](spec, "image"), Description: fieldpath.At[string](spec, "description"), Instances: instances, File: template.File,
	}
}

func templateOf(instance Entry) (kind, name string) {
	entry, _ := adapters.Find(instance.GroupVersionKind())
	return entry.Template, fieldpath.At[string](instance.Object, "spec", "templateRef", "name")
}

func texts(list any) []string {
	items, _ := list.([]any)
	found := []string{}
	for _, item := range items {
		if text, isText := item.(string); isText {
			found = append(found, text)
		}
	}
	return found
}

// Use is an instance of a template, without its values.
type Use struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Pinned is the version that it asks for, if any.
	Pinned string `json:"pinned,omitempty"`
	File   string `json:"file,omitempty"`
}

// Uses returns the instances that name a template, whether or not that exists.
func (c *Catalog) Uses(name string) []Use {
	uses := []Use{}
	for _, instance := range c.Instances {
		if _, used := templateOf(instance); used == name {
			pinned := fieldpath.At[string](instance.Object, "spec", "templateRef", "version")
			uses = append(uses, Use{Kind: instance.GetKind(), Namespace: instance.GetNamespace(), Name: instance.GetName(), Pinned: pinned, File: instance.File})
		}
	}
	return uses
}
