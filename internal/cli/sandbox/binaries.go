package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

const (
	defaultKubernetes = "1.34"
	setupEnvtest      = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"
)

var (
	programs     = []string{"kube-apiserver", "etcd", "kubectl"}
	minorRelease = regexp.MustCompile(`^1\.[0-9]+$`)
)

// Binaries returns a directory with kube-apiserver, etcd and kubectl. That is
// KUBEBUILDER_ASSETS if it is set. Otherwise they are fetched once into the
// user's cache: from conda-forge where micromamba is on the PATH, else by setup-envtest.
// GANTRY_KUBERNETES names another release to fetch, such as 1.30.
func Binaries(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if missing := firstMissing(dir); missing != "" {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no %s; unset it to have the control plane fetched", dir, missing)
		}
		return dir, nil
	}
	kubernetesVersion := cmp.Or(os.Getenv("GANTRY_KUBERNETES"), defaultKubernetes)
	if !minorRelease.MatchString(kubernetesVersion) {
		return "", fmt.Errorf("GANTRY_KUBERNETES is %q; write a minor release, such as %s", kubernetesVersion, defaultKubernetes)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	root := filepath.Join(cache, "gantry")
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(root, "lock")) // test packages start at the same time
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	// The note is written last, so an interrupted fetch is never used.
	note := filepath.Join(root, "kubernetes-"+kubernetesVersion+".path")
	if dir, err := os.ReadFile(note); err == nil && firstMissing(string(dir)) == "" {
		return string(dir), nil
	}
	_, _ = fmt.Fprintf(progress, "Fetching a Kubernetes %s control plane into %s\n", kubernetesVersion, root)
	dir, err := fromCondaForge(ctx, filepath.Join(root, "kubernetes-"+kubernetesVersion), kubernetesVersion)
	if err != nil {
		var second error
		dir, second = fromSetupEnvtest(ctx, root, kubernetesVersion)
		if second != nil {
			return "", fmt.Errorf("could not fetch a control plane; install micromamba, or set KUBEBUILDER_ASSETS to a directory with %s:\n%w",
				strings.Join(programs, ", "), errors.Join(err, second))
		}
	}
	return dir, os.WriteFile(note, []byte(dir), 0o644)
}

func fromCondaForge(ctx context.Context, prefix, kubernetesVersion string) (string, error) {
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	_, err := output(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd")
	return filepath.Join(prefix, "bin"), err
}

func fromSetupEnvtest(ctx context.Context, root, kubernetesVersion string) (string, error) {
	return output(ctx, "go", "run", setupEnvtest, "use", kubernetesVersion+".x", "--bin-dir", root, "--print", "path")
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w %s", name, err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(stdout)), nil
}

func firstMissing(dir string) string {
	for _, program := range programs {
		if runtime.GOOS == "windows" {
			program += ".exe"
		}
		if _, err := os.Stat(filepath.Join(dir, program)); err != nil {
			return program
		}
	}
	return ""
}
