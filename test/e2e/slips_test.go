package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var (
	slipSeed  = flag.Uint64("slip-seed", 1, "seed of the slips")
	slipCount = flag.Int("slips", 20, "slips for each example")
)

// keyLine has the indent with any dash, the key, and the rest.
var keyLine = regexp.MustCompile(`^([ -]*)([\w./-]+):(.*)$`)

// slips each change one line, given as the parts of keyLine.
var slips = []func(r *rand.Rand, indent, key, rest string) string{
	func(r *rand.Rand, indent, key, rest string) string {
		i := r.IntN(len(key))
		return indent + key[:i] + key[i+1:] + ":" + rest
	},
	func(_ *rand.Rand, indent, key, rest string) string {
		return indent + strings.ToUpper(key[:1]) + key[1:] + ":" + rest
	},
	func(_ *rand.Rand, indent, key, rest string) string { return "  " + indent + key + ":" + rest },
	func(_ *rand.Rand, indent, key, rest string) string {
		return strings.TrimPrefix(indent, "  ") + key + ":" + rest
	},
	func(r *rand.Rand, indent, key, _ string) string {
		values := []string{"1.5", "7", "true", `"2"`, "[a]", "{a: b}", ""}
		return indent + key + ": " + values[r.IntN(len(values))]
	},
	func(*rand.Rand, string, string, string) string { return "" },
}

// slip returns a text with one line changed, and says how.
func slip(r *rand.Rand, text string) (changed, how string) {
	lines := strings.Split(text, "\n")
	for {
		i := r.IntN(len(lines))
		if parts := keyLine.FindStringSubmatch(lines[i]); parts != nil {
			before := lines[i]
			lines[i] = slips[r.IntN(len(slips))](r, parts[1], parts[2], parts[3])
			return strings.Join(lines, "\n"), fmt.Sprintf("line %d from %q to %q", i+1, before, lines[i])
		}
	}
}

func TestCheckFailsWhereKubectlApplyDoes(t *testing.T) {
	u := env.User(t)
	nodes, template := Write(t, u.NodesFile()), Root("examples", "template.yaml")
	stored := Object(t, File(t, template))
	random := rand.New(rand.NewPCG(*slipSeed, 0))
	outcomes := map[bool]int{}
	for _, name := range []string{"template.yaml", "use-template.yaml", "workflow.yaml", "workloadrun.yaml", "certification.yaml"} {
		args := []string{"check", "--nodes-file", nodes}
		if name == "use-template.yaml" {
			u.Creates(stored).OK()
			defer u.Deletes(stored)
			args = append(args, template)
		}
		if name == "certification.yaml" {
			args = append(args, "--crds", Root("config", "crd")) // without it, a field that may be new only warns
		}
		for range *slipCount {
			text, how := slip(random, File(t, Root("examples", name)))
			refused := compareWithKubectl(t, u, name+", "+how, Write(t, text), args)
			outcomes[refused]++
		}
	}
	t.Logf("kubectl applied %d and refused %d", outcomes[false], outcomes[true])
	Equal(t, "both happen", true, outcomes[true] > 0 && outcomes[false] > 0)
}

func TestCheckReadsFilesAsKubectlApplyDoes(t *testing.T) {
	u := env.User(t)
	workflow := YAML(t, adaptive(t))
	item := YAML(t, []any{adaptive(t, "apiVersion: ~", "kind: ~")})
	for name, text := range map[string]string{
		"a typed list":                   "apiVersion: nvcre.nvidia.com/v1alpha1\nkind: WorkflowList\nitems:\n" + item,
		"a typed list with a fault":      "apiVersion: nvcre.nvidia.com/v1alpha1\nkind: WorkflowList\nitems:\n" + strings.Replace(item, "overrides", "overides", 1),
		"a List with an item of no kind": "apiVersion: v1\nkind: List\nitems:\n" + YAML(t, []any{adaptive(t, "metadata.name: other")}) + item,
		"an alias to another document":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: &name other}}\n---\n" + strings.Replace(workflow, "name: demo", "name: *name", 1),
		"a stray separator":              strings.Replace(workflow, "\nspec:", "\n---\nspec:", 1),
		"a name that is no DNS name":     YAML(t, adaptive(t, "metadata.name: Bad_Name")),
		"a label that is a number":       YAML(t, adaptive(t, "metadata.labels.version: 1.5")),
		"a label with a space":           YAML(t, adaptive(t, "metadata.labels.team: a b")),
		"a namespace that is a number":   YAML(t, adaptive(t, "metadata.namespace: 7")),
	} {
		compareWithKubectl(t, u, name, Write(t, text), []string{"check", "--nodes-file", Write(t, u.NodesFile())})
	}
}

// compareWithKubectl lets check pass offline only what a rule refuses that needs a cluster. With --dry-run it must fail then too.
func compareWithKubectl(t *testing.T, u *harness.User, what, file string, args []string) (refused bool) {
	t.Helper()
	output, err := u.Kubectl(nil, "apply", "--dry-run=server", "--filename", file)
	refused = err != nil
	stdout, stderr, code := u.Gantry("", append(slices.Clone(args), file)...)
	if refused && code == 0 && harness.NeededCluster(output) {
		stdout, stderr, code = u.Gantry("", "check", "--dry-run", file)
	}
	if refused != (code != 0) {
		t.Errorf("%s:\nkubectl says %s\ncheck exits %d with %s%s", what, output, code, stdout, stderr)
	}
	return refused
}
