package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gantry-admission/gantry/internal/cli"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestMain(m *testing.M) {
	run := func() { os.Exit(cli.Main(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr)) }
	testscript.Main(m, map[string]func(){"gantry": run, "kubectl-gantry": run})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", Root("examples"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs gantry and checks its exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "0"
				if err := ts.Exec("gantry", args[1:]...); err != nil {
					got = strings.TrimPrefix(err.Error(), "exit status ")
				}
				if got != args[0] {
					ts.Fatalf("the exit code is %s, not %s", got, args[0])
				}
			},
		},
	})
}

// withoutEmpty drops empty maps, empty lists and nulls, as upstream's cases are compared.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = withoutEmpty(child)
			if value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i := range value {
			value[i] = withoutEmpty(value[i])
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}

func TestUpstreamsCases(t *testing.T) {
	for _, dir := range Upstream(t, "workflow/cases/*") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var stdout, stderr strings.Builder
			code := cli.Main(context.Background(), []string{"gantry", "render", "--nodes-file", dir + "/nodes.yaml", dir + "/workflow.yaml"}, nil, &stdout, &stderr)
			expected := Object(t, File(t, dir+"/expected.json"))
			if expected["error"] == true {
				Equal(t, "exit code and output", "1", strconv.Itoa(code)+stdout.String())
				return
			}
			Equal(t, "exit code: "+stderr.String(), 0, code)
			rendered := Object(t, stdout.String())
			annotation := func(name string) any { return Get(rendered, "metadata.annotations[nvcrectl.nvidia.com/"+name+"]") }
			applied, _ := annotation("applied-overrides").(string)
			Equal(t, "the annotation is JSON", true, applied == "" || json.Valid([]byte(applied)))
			got := map[string]any{
				"platform": annotation("detected-platform"), "gpuArchitecture": annotation("detected-gpu-architecture"),
				"appliedOverrides": Value(t, applied), "spec": rendered["spec"],
			}
			for key, want := range expected {
				Equal(t, key, YAML(t, []any{withoutEmpty(want)}), YAML(t, []any{withoutEmpty(got[key])}))
			}
		})
	}
}

func TestTheInstanceToStartFromPassesCheck(t *testing.T) {
	templates := []string{Root("examples", "template.yaml")}
	if HasUpstream() {
		templates = append(templates, Upstream(t, "catalog/templates/*.yaml")...)
	}
	for _, file := range templates {
		var shown, checked strings.Builder
		name := Get(Object(t, File(t, file)), "metadata.name").(string)
		Equal(t, "show "+name, 0, cli.Main(t.Context(), []string{"gantry", "catalog", "show", name, file}, nil, &shown, &shown))
		_, instance, _ := strings.Cut(shown.String(), "An instance to start from:")
		code := cli.Main(t.Context(), []string{"gantry", "check", "-", file}, strings.NewReader(instance), &checked, &checked)
		Equal(t, "check of "+instance+checked.String(), 0, code)
	}
}

// TestUsersReports takes those that have a TrainJob and need no cluster.
func TestUsersReports(t *testing.T) {
	for _, name := range []string{"autoscaler-3869", "kai-scheduler-706", "kueue-4848", "pytorch-operator-304", "volcano-1331"} {
		dir := Upstream(t, "../faults/reports/"+name)[0]
		findings := func(cluster, run string) string {
			var stdout, stderr strings.Builder
			cluster, run = filepath.Join(dir, cluster), filepath.Join(dir, run)
			cli.Main(t.Context(), []string{"gantry", "check", "--nodes-file", cluster, cluster, run}, nil, &stdout, &stderr)
			Contains(t, stdout.String()+stderr.String(), "Checked 2 objects")
			return strings.Join(regexp.MustCompile(`(?m)^.*\[(fit|preflight)\..*$`).FindAllString(stdout.String(), -1), "\n")
		}
		cause := regexp.MustCompile(Object(t, File(t, dir+"/expect.yaml"))["cause"].(string))
		found := findings("cluster.yaml", "run-trainjob.yaml")
		Equal(t, name+" names its cause in "+found, true, cause.MatchString(found))
		Equal(t, name+" blames the device plugin", false, strings.Contains(found, "device plugin"))
		if _, err := os.Stat(dir + "/cluster-fixed.yaml"); err == nil {
			Equal(t, name+" on the mended cluster", "", findings("cluster-fixed.yaml", "run-trainjob.yaml"))
		}
	}
}
