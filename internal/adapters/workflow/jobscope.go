package workflow

// The controller gives each job its own copy of the dependencies that the job
// refers to, under a suffixed name. It finds them by comparing strings.

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

func isNameShaped(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	hasOnlyNameCharacters := strings.Trim(text, letters+"0123456789-.") == ""
	return 3 <= len(text) && len(text) <= 253 && hasOnlyNameCharacters && strings.Trim(text, "-.") == text && strings.ContainsAny(text, letters)
}

// renameJobScoped gives the job-scoped dependencies their suffix, wherever they are
// named. It returns the texts that it has changed, by what they have become.
func renameJobScoped(job map[string]any, dependencies []map[string]any, n names) map[string]string {
	written := map[string]string{}
	renamed := sets.New[string]()
	seen := sets.New[string]()
	scoped := jobScoped(job, dependencies)
	for _, d := range scoped {
		renamed.Insert(d.name)
		for text := range d.nameShaped {
			if seen.Has(text) {
				renamed.Insert(text)
			}
			seen.Insert(text)
		}
	}
	rename := func(text string) string {
		if renamed.Has(text) && text != "" {
			written[n.dependency(text)] = text
			return n.dependency(text)
		}
		return text
	}
	rewriteJob(job, rename)
	for _, d := range scoped {
		rewrite(d.fields, rename, "schedulerName", "deviceClassName", "storageClassName")
	}
	return written
}

type dependency struct {
	fields          map[string]any
	name            string
	all, nameShaped sets.Set[string]
}

func jobScoped(job map[string]any, dependencies []map[string]any) (scoped []dependency) {
	var rest []dependency
	for _, fields := range dependencies {
		if strings.HasPrefix(fieldpath.At[string](fields, "kind"), "Cluster") {
			continue
		}
		d := dependency{fields: fields, name: fieldpath.At[string](fields, "metadata", "name"), all: sets.New[string](), nameShaped: sets.New[string]()}
		rewrite(fields, func(text string) string {
			d.all.Insert(text)
			if isNameShaped(text) {
				d.nameShaped.Insert(text)
			}
			return text
		})
		rest = append(rest, d)
	}

	named, shared := sets.New[string](), sets.New[string]()
	rewriteJob(job, func(text string) string {
		named.Insert(text)
		return text
	})
	for {
		i := slices.IndexFunc(rest, func(d dependency) bool { return named.Has(d.name) || overlap(d.nameShaped, shared) })
		if i < 0 {
			return scoped
		}
		named.Insert(rest[i].all.UnsortedList()...)
		shared.Insert(rest[i].nameShaped.UnsortedList()...)
		scoped, rest = append(scoped, rest[i]), slices.Delete(rest, i, i+1)
	}
}

func overlap(a, b sets.Set[string]) bool {
	for text := range a {
		if b.Has(text) {
			return true
		}
	}
	return false
}

// rewriteJob spares the workload's labels and the metadata of runtime patches.
func rewriteJob(job map[string]any, change func(string) string) {
	rewrite(job, change, "workloadMetadata", "metadata")
}

// rewrite replaces every string value in place, except below the spared keys. Of a string itself it returns the new text.
func rewrite(value any, change func(string) string, spared ...string) (text string, isChanged bool) {
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			if slices.Contains(spared, key) {
				continue
			}
			if changed, isChanged := rewrite(child, change, spared...); isChanged {
				v[key] = changed
			}
		}
	case []any:
		for i, item := range v {
			if changed, isChanged := rewrite(item, change, spared...); isChanged {
				v[i] = changed
			}
		}
	case string:
		text = change(v)
		return text, text != v
	}
	return "", false
}
