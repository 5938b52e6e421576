package repo

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/manifest"
)

const chartFile = "Chart.yaml"

func isChart(folder string) bool { return isRegular(filepath.Join(folder, chartFile)) }

// isPartOfChart reports the folder of a chart's templates, or of the charts that it depends on.
func isPartOfChart(folder string) bool {
	name := filepath.Base(absolute(folder))
	return (name == "templates" || name == "charts") && isChart(filepath.Join(folder, ".."))
}

// chartAbove returns the chart of which a path is a template or a dependency, or "".
func chartAbove(path string) string {
	for _, folder := range append([]string{path}, slices.Collect(foldersAbove(path))...) {
		if isPartOfChart(folder) {
			return filepath.Join(folder, "..")
		}
	}
	return ""
}

// isChartFile knows a template in another folder of a chart, which the chart reads with tpl.
func isChartFile(name string) bool {
	return slices.ContainsFunc(slices.Collect(foldersAbove(name)), isChart) && bytes.Contains(head(name), []byte("{{"))
}

var sourceComment = regexp.MustCompile(`\A---\r?\n# Source: (\S[^\r\n]*)`)

// withHelmSources moves each section of `helm template`'s output to its template. Lines count from the comment.
func withHelmSources(sections []manifest.Section) []manifest.Section {
	onDisk := map[string]string{}
	for i, section := range sections {
		match := sourceComment.FindSubmatch(section.Text)
		if match == nil {
			continue
		}
		source := string(match[1])
		if onDisk[source] == "" {
			onDisk[source] = findTemplate(source)
		}
		sections[i].File, sections[i].LinesBefore = onDisk[source], -2
	}
	return sections
}

// findTemplate looks near the working folder for a file that Helm names by its chart.
func findTemplate(source string) string {
	for _, above := range []string{"", "*", "*/*"} {
		if matches, _ := filepath.Glob(filepath.Join(above, source)); len(matches) == 1 {
			return matches[0]
		}
	}
	return source
}
