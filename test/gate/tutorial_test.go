package gate

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// step is a block of commands, and the lines that it prints. In those, ... stands for any text.
var step = regexp.MustCompile("(?s)```sh\n(.*?)```\n\n```text\n(.*?)```")

func TestTheTutorialsCommandsPrintWhatItShows(t *testing.T) {
	const separator = "end of the step\n"
	tutorial := File(t, Root("docs", "tutorial.md"))
	steps := step.FindAllStringSubmatch(tutorial, -1)
	Equal(t, "steps with their output", strings.Count(tutorial, "```sh\n"), len(steps))
	script := "exec 2>&1\n"
	for _, s := range steps {
		script += s[1] + "echo " + separator
	}

	bin := t.TempDir()
	repository{t: t, dir: Root()}.must(nil, "go", "build", "-o", bin, "./cmd/gantry")
	output := repository{t: t, dir: t.TempDir()}.must([]string{"PATH=" + bin + ":" + os.Getenv("PATH")}, filepath.Join(bin, "gantry"), "sandbox", "--", "bash", "-c", script)
	printed := strings.Split(output+"\n", separator)
	for i, s := range steps {
		for line := range strings.Lines(s[2]) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), ` \.\.\. `, " .*")
			if !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(printed[i]), " ")) {
				t.Errorf("%s\nprints no %q in:\n%s", s[1], line, printed[i])
			}
		}
		Equal(t, "a warning in "+printed[i], false, strings.Contains(printed[i], "Warning:"))
	}
}
