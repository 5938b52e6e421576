// Package gate tests what puts `gantry check` into a pipeline: the pre-commit hook, the GitHub Action and the manual's recipes.
package gate

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// repository is a git repository whose one commit has the example template and its instance.
type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T) repository {
	r := repository{t: t, dir: t.TempDir()}
	r.write("catalog/template.yaml", File(t, Root("examples", "template.yaml")))
	r.write("apps/report.yaml", File(t, Root("examples", "use-template.yaml")))
	r.git("init", "--quiet", "--initial-branch=main")
	r.git("add", ".")
	r.git("commit", "--quiet", "--message=first")
	return r
}

func (r repository) write(name, text string) {
	path := filepath.Join(r.dir, name)
	NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r repository) run(env []string, program string, args ...string) (output string, code int) {
	command := exec.CommandContext(r.t.Context(), program, args...)
	command.Dir, command.Env = r.dir, append(os.Environ(), env...)
	combined, err := command.CombinedOutput()
	if command.ProcessState == nil {
		NoError(r.t, err)
	}
	return string(combined), command.ProcessState.ExitCode()
}

func (r repository) must(env []string, program string, args ...string) string {
	r.t.Helper()
	output, code := r.run(env, program, args...)
	Equal(r.t, "the exit code of "+program+": "+output, 0, code)
	return strings.TrimSpace(output)
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	return r.must(nil, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
}

func tool(t *testing.T, name string) string {
	NoError(t, harness.Make("bin/"+name))
	return Root("bin", name)
}

// recipe returns the YAML below a heading of the manual.
func recipe(t *testing.T, heading string) string {
	match := regexp.MustCompile("(?s)### " + heading + "\n.*?```yaml\n(.*?)```").FindStringSubmatch(File(t, Root("docs", "ci.md")))
	if match == nil {
		t.Fatalf("the manual has no recipe for %s", heading)
	}
	return match[1]
}

func TestPreCommitRunsTheHook(t *testing.T) {
	r := newRepository(t)
	project := repository{t: t, dir: Root()}
	project.must(nil, "go", "list", "-deps", "./...") // fetches what the hook is built from
	env := []string{"PRE_COMMIT_HOME=" + t.TempDir(), "GOPROXY=off", "GOMODCACHE=" + project.must(nil, "go", "env", "GOMODCACHE"), "GOFLAGS=-buildvcs=false"}

	config := Object(t, recipe(t, "pre-commit"))
	Set(config, "repos[0].repo", Root())
	Set(config, "repos[0].rev", project.git("rev-parse", "HEAD"))
	r.write(".pre-commit-config.yaml", YAML(t, config))
	r.git("add", ".")
	Contains(t, r.must(env, tool(t, "pre-commit"), "run"), "gantry check", "Passed")

	r.write("apps/report.yaml", strings.Replace(File(t, Root("examples", "use-template.yaml")), "channel:", "chanel:", 1))
	r.git("add", ".")
	output, code := r.run(env, tool(t, "pre-commit"), "run")
	Equal(t, "the exit code", 1, code)
	Contains(t, output, "apps/report.yaml:", "spec.with.chanel")
}

func TestTheActionAndTheWorkflowsPassActionlint(t *testing.T) {
	r := newRepository(t)
	NoError(t, os.CopyFS(filepath.Join(r.dir, ".github"), os.DirFS(Root(".github"))))
	r.write("action.yml", File(t, Root("action.yml")))
	local := strings.Replace(recipe(t, "GitHub"), "gantry-admission/gantry@main", "./", 1)
	r.write(".github/workflows/recipe.yml", local)
	r.must(nil, tool(t, "actionlint"))

	r.write(".github/workflows/recipe.yml", strings.Replace(local, "paths:", "pathes:", 1))
	output, _ := r.run(nil, tool(t, "actionlint"))
	Contains(t, output, `input "pathes" is not defined`)
}

func TestThePipelinesJudgeADeleteInAShallowClone(t *testing.T) {
	origin := newRepository(t)
	base := origin.git("rev-parse", "HEAD")
	origin.git("switch", "--quiet", "--create", "change")
	origin.git("rm", "--quiet", "catalog/template.yaml")
	origin.git("commit", "--quiet", "--message=second")
	clone := func() repository {
		r := repository{t: t, dir: t.TempDir()}
		r.git("clone", "--quiet", "--depth=1", "file://"+origin.dir, ".")
		return r
	}
	bin := t.TempDir()
	repository{t: t, dir: Root()}.must(nil, "go", "build", "-o", bin, "./cmd/gantry")

	r := clone()
	output, code := r.run([]string{"BASE=" + base, "PATHS=.\n", "EXCLUDE=old\n", "SARIF_FILE=report.sarif"}, Root("hack", "action.sh"), filepath.Join(bin, "gantry"))
	Equal(t, "the action's exit code", 1, code)
	Contains(t, output, "::error file=apps/report.yaml", "title=catalog.in-use")
	Contains(t, File(t, filepath.Join(r.dir, "report.sarif")), `"ruleId": "catalog.in-use"`)

	r = clone()
	var script []string
	for _, line := range Get(Object(t, recipe(t, "GitLab")), "gantry.script").([]any) {
		script = append(script, line.(string))
	}
	_, code = r.run([]string{"CI_MERGE_REQUEST_DIFF_BASE_SHA=" + base, "PATH=" + bin + ":" + os.Getenv("PATH")}, "sh", "-ec", strings.Join(script, "\n"))
	Equal(t, "GitLab's exit code", 1, code)
	Contains(t, File(t, filepath.Join(r.dir, "gantry.xml")), "[catalog.in-use]")
}
