package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// A program written against a release keeps working. `make verify` holds the Go
// API to that, and this test all the other names that a program can use.

const releasedNames = "testdata/released-names.txt"

var recordRelease = flag.Bool("record-release", false, "add today's names to "+releasedNames)

func TestEveryReleasedNameIsStillThere(t *testing.T) {
	names := sets.New(slices.Concat(flagNames(t), ruleNames(), metricNames(), outputKeys(t), chartValues(t))...)
	released := sets.New(strings.Split(strings.TrimSpace(File(t, releasedNames)), "\n")...)
	if *recordRelease {
		released = released.Union(names).Delete("")
		NoError(t, os.WriteFile(releasedNames, []byte(strings.Join(sets.List(released), "\n")+"\n"), 0o644))
	}
	Equal(t, "released names that are gone", []string{}, sets.List(released.Difference(names)))
}

func flagNames(t *testing.T) (names []string) {
	flagLine := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--?[a-z][-a-z]*)`)
	add := func(command, help string) {
		for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
			names = append(names, "flag "+command+" "+match[2], "flag "+command+" "+cmp.Or(match[1], match[2]))
		}
	}
	for _, command := range []string{
		"audit", "check", "diagnose pod", "diagnose workflow", "nodes", "nodes advertise", "nodes label", "render", "rules", "sandbox", "version",
	} {
		var help strings.Builder
		cli.Main(t.Context(), strings.Fields("gantry "+command+" --help"), nil, &help, &help)
		add("gantry "+command, help.String())
	}
	help, err := exec.CommandContext(t.Context(), "go", "run", Root("cmd", "webhook"), "-h").CombinedOutput()
	NoError(t, err)
	add("webhook", string(help))
	return names
}

func ruleNames() (names []string) {
	for _, info := range adapters.Rules() {
		names = append(names, "rule "+string(info.ID))
	}
	return names
}

func metricNames() (names []string) {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		metrics.Registry.(prometheus.Collector).Describe(descriptions)
		close(descriptions)
	}()
	ours := regexp.MustCompile(`fqName: "(gantry_\w+)".*variableLabels: \{(.*?)\}`)
	for description := range descriptions {
		if match := ours.FindStringSubmatch(description.String()); match != nil {
			for label := range strings.SplitSeq(match[2], ",") {
				names = append(names, strings.TrimSpace("metric "+match[1]+" "+label))
			}
		}
	}
	return names
}

// outputKeys runs each command on an input that fills most of its JSON.
func outputKeys(t *testing.T) (names []string) {
	u := env.User(t)
	u.As(harness.Flux).Creates(Engram(t, "spec.templateRef.name: never", "spec.with.a: "+strings.Repeat("a", 5000))).OK()
	pod := u.Creates(Object(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: node, image: a}]}, metadata: {name: stuck, labels: {nvcre.nvidia.com/workflow: demo},
  annotations: {KubeDevice/DeviceInfo: '{"runningcontainer":{"node":{"allocatefrom":{"x":"gpu/GPU-a/cards"}}}}'}}}`)).OK().Object
	u.Creates(Object(t, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e}, reason: FailedScheduling, message: cannot align pod, source: {component: numa},
  involvedObject: {kind: Pod, namespace: %s, name: stuck, uid: %s}}`, u.Namespace, Get(pod, "metadata.uid")))).OK()
	tainted := u.Creates(Object(t, "{apiVersion: v1, kind: Node, metadata: {name: tainted}, spec: {taints: [{key: spare, effect: NoSchedule}]}}")).OK().Object
	defer u.Deletes(tainted)
	u.Creates(adaptive(t)).OK()
	defer u.Deletes(Engram(t))
	faulty := adaptive(t, "spec.overrides[1].jobTemplatePatch[0].path: /gone/a",
		"$trainJob.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: other}]}}}}]")

	for command, args := range map[string][]string{
		"check":             {"check", "-"},
		"audit":             {"audit"},
		"nodes":             {"nodes", "--workflow", "-"},
		"diagnose pod":      {"diagnose", "pod", "stuck"},
		"diagnose workflow": {"diagnose", "workflow", "demo"},
	} {
		stdout, _, _ := u.Gantry(faulty, append(args, "-o", "json")...)
		names = append(names, keysOf("json "+command+" ", Value(t, stdout))...)
	}
	var rules strings.Builder
	cli.Main(t.Context(), []string{"gantry", "rules", "-o", "json"}, nil, &rules, &rules)
	return append(names, keysOf("json rules ", Value(t, rules.String()))...)
}

func chartValues(t *testing.T) []string {
	return keysOf("chart ", Value(t, File(t, Root("charts", "gantry", "values.yaml"))))
}

// keysOf leaves out what a node's own metadata holds, which is not Gantry's.
func keysOf(path string, value any) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			paths = append(paths, path+"."+key)
			if key != "metadata" {
				paths = append(paths, keysOf(path+"."+key, child)...)
			}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, keysOf(path+"[]", item)...)
		}
	}
	return paths
}
