package repo

// Helm does not say where a field came from. It is found by its keys in the template, and then by the value that the line there names.

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// noteValues says that an object has values below a prefix of its paths.
func (r *release) noteValues(in Object, prefix string) {
	r.places = append(r.places, func(path string) (manifest.Position, bool) {
		_, _, missing := fieldpath.Reach(in.Value, prefix+path)
		return in.Locate(prefix + path), missing == ""
	})
}

// noteValue says that a field of an object sets one value.
func (r *release) noteValue(valuePath string, in Object, field string) {
	r.places = append(r.places, func(path string) (manifest.Position, bool) {
		return in.Locate(field), fieldpath.Within(path, valuePath)
	})
}

func (r *release) noteValuesFile(name string) { r.places = append(r.places, inValuesFile(name)) }

func inValuesFile(name string) func(string) (manifest.Position, bool) {
	return func(path string) (manifest.Position, bool) {
		text, _ := readRegular(name) // without it the template is shown
		documents, _ := manifest.Read(name, strings.NewReader(string(text)))
		if len(documents) == 0 {
			return manifest.Position{}, false
		}
		_, _, missing := fieldpath.Reach(documents[0].Value, path)
		return documents[0].Locate(path), missing == ""
	}
}

var valueInTemplate = regexp.MustCompile(`\.Values\.([\w.]+)`)

// locator is for one of the documents that a template gives.
func (r *release) locator(rendered manifest.Document) func(string) manifest.Position {
	file, object, kind := rendered.File, rendered.Value, rendered.Kind()
	return func(path string) manifest.Position {
		steps, _ := fieldpath.Follow(object, path)
		text, _ := readRegular(file)
		lines := strings.Split(string(text), "\n")
		at, rest := findKeys(lines, max(0, slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "kind: "+kind })), steps)
		// Keys that the template lacks come from a block of values, which it names on that line or the next.
		named := valueInTemplate.FindStringSubmatch(strings.Join(lines[at:min(len(lines), at+1+min(1, len(rest)))], " "))
		places := slices.Insert(slices.Clone(r.places), 0, inValuesFile(filepath.Join(r.Chart, "values.yaml")))
		for i := len(places) - 1; i >= 0 && named != nil; i-- {
			if position, isSet := places[i](strings.Join(append(named[1:], rest...), ".")); isSet {
				return position
			}
		}
		return manifest.Position{File: file, Line: at + 1}
	}
}

// findKeys follows some steps down the lines of a template. It returns the line of the last key that it finds, and the steps after that.
func findKeys(lines []string, at int, steps []string) (_ int, rest []string) {
	rest = steps
	for i, step := range steps {
		if _, err := strconv.Atoi(step); err == nil {
			continue
		}
		key := regexp.MustCompile(`(^|[\s{,])["']?` + regexp.QuoteMeta(step) + `["']?:`)
		further := slices.IndexFunc(lines[at:], key.MatchString)
		if further < 0 {
			break
		}
		at, rest = at+further, steps[i+1:]
	}
	return at, rest
}
