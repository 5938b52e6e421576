package repo

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/manifest"
)

func isChartTemplates(folder string) bool {
	return filepath.Base(absolute(folder)) == "templates" && isChart(filepath.Join(folder, ".."))
}

func isChart(folder string) bool { return isRegular(filepath.Join(folder, "Chart.yaml")) }

// chartAbove returns the chart among whose templates a path is, or "".
func chartAbove(path string) string {
	for _, folder := range append([]string{path}, slices.Collect(foldersAbove(path))...) {
		if isChartTemplates(folder) {
			return filepath.Join(folder, "..")
		}
	}
	return ""
}

func (r *reader) skipCharts(charts []string) {
	for _, chart := range charts {
		templates := filepath.Join(chart, "templates")
		isJudged := false
		_ = filepath.WalkDir(templates, func(path string, _ fs.DirEntry, _ error) error {
			isJudged = isJudged || mentionsJudgedKind(head(path))
			return nil
		})
		r.skipTemplates(chart, templates, isJudged)
	}
}

// skipChartFile knows a template in another folder of a chart, which the chart reads with tpl.
func (r *reader) skipChartFile(f *file) (isTemplate bool) {
	for folder := range foldersAbove(f.name) {
		if isChart(folder) && bytes.Contains(head(f.name), []byte("{{")) {
			r.skipTemplates(folder, filepath.Dir(f.name), true)
			return true
		}
	}
	return false
}

func (r *reader) skipTemplates(chart, folder string, isJudged bool) {
	r.skip(folder, "holds a Helm chart's templates; run: helm template "+chart+" | gantry check -", isJudged)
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
