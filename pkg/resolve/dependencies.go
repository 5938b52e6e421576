package resolve

import (
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// identity is what makes two dependencies the same. The namespace is no part of it.
type identity struct{ apiVersion, kind, name string }

func identityOf(dependency any) identity {
	fields, _ := dependency.(map[string]any)
	return identity{apiVersion: at[string](fields, "apiVersion"), kind: at[string](fields, "kind"), name: at[string](fields, "metadata", "name")}
}

// mergeDependencies merges each entry into the first dependency of the same
// identity, or else appends it as written.
func (r *resolution) mergeDependencies(o override) []finding.Finding {
	if len(o.dependencies) == 0 {
		return nil
	}
	path := o.path().Child("dependencies")
	if found := checkDependencyCount(o.dependencies, path); found != nil {
		return found
	}
	dependencies := slices.Clone(at[[]any](r.spec, "dependencies"))
	for j, entry := range o.dependencies {
		id := identityOf(entry)
		i := slices.IndexFunc(dependencies, func(d any) bool { return identityOf(d) == id })
		if i < 0 {
			r.origins.addCopies(nil, entry, dependenciesPath.Index(len(dependencies)), path.Index(j))
			dependencies = append(dependencies, entry)
			continue
		}
		before, _ := dependencies[i].(map[string]any)
		if failure := r.charge(before, path.Index(j)); failure != nil {
			return failure
		}
		patch, _ := entry.(map[string]any)
		patch = maps.Clone(patch)
		delete(patch, "when") // the base keeps its own
		after := mergeObjects(before, patch)
		r.warn(droppedItems(before, after, path.Index(j), "give every item of both lists a name, and they merge")...)
		r.origins.addChanges(before, after, dependenciesPath.Index(i), path.Index(j))
		dependencies[i] = after
	}
	r.spec = with(r.spec, dependencies, "dependencies")
	return checkDependencyCount(dependencies, dependenciesPath)
}

// mergeObjects is the untyped merge of dependencies: null deletes a key,
// objects and named lists merge, and anything else is replaced as written.
func mergeObjects(base, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(patch))
	maps.Copy(merged, base)
	for key, value := range patch {
		if value == nil {
			delete(merged, key)
		} else {
			merged[key] = mergeValues(base[key], value)
		}
	}
	return merged
}

func mergeValues(base, patch any) any {
	switch patch := patch.(type) {
	case map[string]any:
		if base, ok := base.(map[string]any); ok {
			return mergeObjects(base, patch)
		}
	case []any:
		if base, ok := base.([]any); ok && isNamedList(base) && isNamedList(patch) {
			return mergeNamedLists(base, patch)
		}
	}
	return patch
}

// mergeNamedLists keeps the base's order and appends new names. Items that
// share a name, such as two mounts of one volume, pair up by their position
// among the namesakes.
func mergeNamedLists(base, patch []any) []any {
	unpaired := map[string][]int{}
	for i, item := range base {
		unpaired[nameOf(item)] = append(unpaired[nameOf(item)], i)
	}
	merged := slices.Clone(base)
	for _, item := range patch {
		name := nameOf(item)
		if positions := unpaired[name]; len(positions) > 0 {
			merged[positions[0]] = mergeValues(base[positions[0]], item)
			unpaired[name] = positions[1:]
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}

func isNamedList(items []any) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { return nameOf(item) == "" })
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	return at[string](fields, "name")
}
