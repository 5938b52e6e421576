package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gantry-admission/gantry/internal/testkit"
)

var fetchHelm = sync.OnceValue(func() error { return Make("bin/helm", "bin/helm3") })

// Make fetches programs, so that a test also runs without `make test`.
func Make(targets ...string) error {
	output, err := exec.CommandContext(context.Background(), "make", append([]string{"-C", testkit.Root()}, targets...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("making %s: %w\n%s", targets, err, output)
	}
	return nil
}

// Helm returns the path of "helm", which is Helm 4, or of "helm3".
func Helm(t testkit.T, program string) string {
	testkit.NoError(t, fetchHelm())
	return testkit.Root("bin", program)
}

// HelmUpgrade installs or upgrades a release whose chart is one manifest.
func (u *User) HelmUpgrade(program string, manifest map[string]any, flags ...string) (output string, err error) {
	chart := filepath.Join(u.env.Dir, "charts", u.Namespace)
	testkit.NoError(u.t, os.MkdirAll(filepath.Join(chart, "templates"), 0o700))
	testkit.NoError(u.t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: demo, version: 1.0.0}"), 0o600))
	testkit.NoError(u.t, os.WriteFile(filepath.Join(chart, "templates", "object.yaml"), []byte(testkit.YAML(u.t, manifest)), 0o600))

	args := append([]string{"upgrade", "--install", "demo", chart, "--kubeconfig", u.env.Kubeconfig, "--namespace", u.Namespace}, flags...)
	cmd := exec.CommandContext(context.Background(), Helm(u.t, program), args...)
	cmd.Env = []string{"HOME=" + u.env.Dir}
	combined, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(flags, " "), err, combined)
	}
	return string(combined), err
}
