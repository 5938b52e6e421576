package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// module is a folder of OpenTofu's with one kubernetes_manifest. Its provider comes from a local mirror.
type module struct {
	t   *testing.T
	u   *harness.User
	dir string
}

func newModule(t *testing.T, u *harness.User, settings string) module {
	NoError(t, harness.Make("bin/tofu"))
	m := module{t: t, u: u, dir: t.TempDir()}
	m.write("tofurc", fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", Root("bin", ".opentofu", "plugins")))
	m.write("main.tf", fmt.Sprintf(`
terraform {
  required_providers { kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" } }
}
provider "kubernetes" { config_path = %q }
resource "kubernetes_manifest" "workflow" {
  manifest = yamldecode(file("workflow.yaml"))
  %s
}`, env.Kubeconfig, settings))
	m.run("init")
	return m
}

func (m module) write(name, text string) {
	NoError(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600))
}

func (m module) run(args ...string) {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), Root("bin", "tofu"), append(args, "-no-color", "-input=false")...)
	cmd.Dir, cmd.Env = m.dir, []string{"HOME=" + m.dir, "TF_CLI_CONFIG_FILE=" + filepath.Join(m.dir, "tofurc")}
	if output, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatalf("tofu %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

// applies also checks that the next plan is empty.
func (m module) applies(manifest map[string]any) {
	m.t.Helper()
	m.write("workflow.yaml", YAML(m.t, m.u.Own(manifest).Object))
	m.run("apply", "-auto-approve")
	m.run("plan", "-detailed-exitcode")
}

// forTerraform has no dependencies, whose fields the provider drops.
func forTerraform(t T, edits ...string) map[string]any {
	return Edit(t, Workflow(t, harness.On("aws"), "spec.dependencies: ~", "spec.overrides: [{when: {platform: {equals: aws}}, orchestration: {iterations: 3}}]"), edits...)
}

func TestOpenTofuCreatesUpdatesAndPlansNothingMore(t *testing.T) {
	u, w := env.User(t), forTerraform(t)
	u.Creates(Runtime(t)).OK()
	m := newModule(t, u, "")
	m.applies(w)
	u.Reads(w).Is(platform, "aws")
	m.applies(Edit(t, w, "spec.orchestration.iterations: 2"))
	m.applies(Edit(t, w, "spec.overrides[0].when.platform.equals: gcp"))
	u.Reads(w).Is("spec.orchestration.iterations", "2").Is("spec.overrides[0].when.platform.equals", "gcp").Is(applied, "~")
}

func TestOpenTofuUnderAnotherFieldManager(t *testing.T) {
	u, w := env.User(t), forTerraform(t, mode+": annotate")
	u.Creates(Runtime(t)).OK()
	m := newModule(t, u, `field_manager { name = "platform" }`)
	m.applies(w)
	m.applies(Edit(t, w, "spec.orchestration.iterations: 2"))
}
