package certification

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var categoriesPath = specPath.Child("categories")

// category is one test, with the options that it inherits.
type category struct {
	nvcre.Category
	name string // domain/variant
	path *field.Path
	// known is the zero value for one that the catalog may not have.
	known   upstream.Category
	isKnown bool
	// workflow is the name of its Workflow, before that is cut. hasHash says that a part of it is Gantry's own stand-in.
	workflow string
	hasHash  bool

	// inherited are the spec's options.
	inherited *nvcre.Options
}

func (s *subject) readCategories() {
	for i, written := range s.spec.Categories {
		c := &category{Category: written, name: written.Domain + "/" + written.Variant, path: categoriesPath.Index(i), inherited: &s.spec.Options}
		c.known, c.isKnown = upstream.Known().Certification.Categories[c.name]
		c.nameWorkflow(s.Name)
		s.categories = append(s.categories, c)
	}
}

// writtenOptions yields those of the spec and of each category, with their places.
func (s *subject) writtenOptions(yield func(*field.Path, nvcre.Options) bool) {
	if !yield(specPath, s.spec.Options) {
		return
	}
	for _, c := range s.categories {
		if !yield(c.path.Child("options"), c.Options) {
			return
		}
	}
}

// from returns the options that decide a field for the category, and the place of that field.
func (c *category) from(name string, isOwn bool) (*nvcre.Options, *field.Path) {
	if isOwn {
		return &c.Options, c.path.Child("options", name)
	}
	return c.inherited, specPath.Child(name)
}

func (c *category) gpusPerNode() (*int32, *field.Path) {
	options, path := c.from("gpusPerNode", c.Options.GPUsPerNode != nil)
	return options.GPUsPerNode, path
}

func (c *category) testScale() (string, *field.Path) {
	options, path := c.from("testScale", c.Options.TestScale != "")
	return options.TestScale, path
}

func (c *category) usesHostPath() (bool, *field.Path) {
	options, path := c.from("rdmaDeviceAccess", c.Options.RDMADeviceAccess != "")
	return options.RDMADeviceAccess == "hostPath", path
}

func (c *category) resources() (nvcre.TrainingResources, *field.Path) {
	options, path := c.from("resources", c.Options.Resources != nil)
	return ptr.Deref(options.Resources, nvcre.TrainingResources{}), path
}

// nameWorkflow counts only some options, and only the category's own.
func (c *category) nameWorkflow(certification string) {
	own, tokens := c.Options, []string{certification, c.Domain, c.Variant}
	addNumber := func(prefix string, value *int32) {
		if value != nil {
			tokens = append(tokens, fmt.Sprint(prefix, *value))
		}
	}
	addNumber("n", own.NodesPerJob)
	if own.EnableMNNVL != nil {
		tokens = append(tokens, map[bool]string{true: "mnnvl", false: "nomnnvl"}[*own.EnableMNNVL])
	}
	tokens = append(tokens, own.TestScale)
	if ptr.Deref(own.EnableCheckpoint, false) {
		tokens = append(tokens, "ckpt")
	}
	addNumber("s", own.MaxSteps)
	addNumber("e", (*int32)(own.ExitDurationMins))
	addNumber("g", own.GPUsPerNode)
	tokens = append(tokens, map[string]string{"hostPath": "hostrdma", "devicePlugin": "dprdma"}[own.RDMADeviceAccess])

	c.hasHash = len(own.Env) > 0 || len(own.NetworkAttachments) > 0 || own.NICResourceName != ""
	if c.hasHash {
		env := slices.SortedFunc(slices.Values(own.Env), func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		tokens = append(tokens, untyped.Digest([]any{env, own.NetworkAttachments, own.NICResourceName}))
	}
	c.workflow = strings.Join(slices.DeleteFunc(tokens, func(token string) bool { return token == "" }), "-")
}

func checkIsKnown(_ *subject, c *category) []finding.Finding {
	if c.isKnown {
		return nil
	}
	names := slices.Sorted(maps.Keys(upstream.Known().Certification.Categories))
	meant, path := finding.Nearest(c.name, names), c.path.Child("variant")
	for _, name := range names {
		if _, variant, _ := strings.Cut(name, "/"); variant == c.Variant {
			meant, path = name, c.path.Child("domain")
		}
	}
	fix := "use one of " + finding.List(variantsOf(c.Domain, names))
	if meant != "" {
		fix = "did you mean " + finding.Quote(meant) + "?"
	}
	return []finding.Finding{parent.Catalog(path, "%s is not in NVIDIA's catalog, so the Certification fails at once unless your controller has it; %s",
		finding.Quote(c.name), fix)}
}

// variantsOf returns the categories of a domain, or all for one that has none.
func variantsOf(domain string, names []string) []string {
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, domain+"/") })
	if len(own) == 0 {
		return names
	}
	return own
}

func checkOwnWorkflow(s *subject, c *category) []finding.Finding {
	first := s.categories[slices.IndexFunc(s.categories, func(other *category) bool { return other.workflow == c.workflow })]
	if first == c {
		return nil
	}
	return []finding.Finding{parent.Catalog(c.path,
		"gets the same Workflow as %s, so it never runs and reports that one's result; set an option that is a part of the name, such as nodesPerJob or env, or use two Certifications",
		first.path)}
}
