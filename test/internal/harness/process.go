package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	"github.com/gantry-admission/gantry/internal/testkit"
)

// Process is the real webhook command, running under Gantry's account.
type Process struct {
	Webhook, Health, Metrics string
	Log                      Buffer
	Pid                      int
	// Terminate sends SIGTERM and returns how the process ended.
	Terminate func() error
}

// Address returns a free loopback address.
func Address(t testkit.T) string {
	port, err := sandbox.FreePort()
	testkit.NoError(t, err)
	return fmt.Sprint("127.0.0.1:", port)
}

// Launch starts the command at an address, until the test ends. It does not wait for it to be ready.
func (e *Env) Launch(t testing.TB, address string, flags ...string) *Process {
	return e.LaunchCommand(t, exec.Command(e.Binary(t)), address, flags...)
}

// Binary builds the command once.
func (e *Env) Binary(t testing.TB) string {
	binary := filepath.Join(e.Dir, "webhook")
	if _, err := os.Stat(binary); err != nil {
		build := exec.CommandContext(context.Background(), "go", "build", "-o", binary, testkit.Root("cmd", "webhook"))
		build.Stderr = os.Stderr
		testkit.NoError(t, build.Run())
	}
	return binary
}

// LaunchCommand is Launch for another build, or with another environment. One with a root of its own finds its kubeconfig there.
func (e *Env) LaunchCommand(t testing.TB, cmd *exec.Cmd, address string, flags ...string) *Process {
	root, kubeconfig := "", filepath.Join(t.TempDir(), "kubeconfig")
	if cmd.SysProcAttr != nil {
		root, kubeconfig = cmd.SysProcAttr.Chroot, "/kubeconfig"
	}
	testkit.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: e.Gantry.Config.Host, CertificateAuthorityData: e.Gantry.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"gantry": {Token: e.Gantry.Config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "gantry"}},
		CurrentContext: "test",
	}, root+kubeconfig))
	testkit.NoError(t, os.Chmod(root+kubeconfig, 0o644))
	p := &Process{Webhook: address, Health: Address(t), Metrics: Address(t)}
	cmd.Args = slices.Concat(cmd.Args, []string{
		"--kubeconfig", kubeconfig, "--webhook-bind-address", p.Webhook, "--health-probe-bind-address", p.Health, "--metrics-bind-address", p.Metrics,
		"--shutdown-delay=0s",
	}, flags)
	cmd.Stderr = &p.Log
	testkit.NoError(t, cmd.Start())
	p.Pid = cmd.Process.Pid
	p.Terminate = sync.OnceValue(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait reports one that has ended already
		return cmd.Wait()
	})
	t.Cleanup(func() {
		if err := p.Terminate(); err != nil || t.Failed() {
			t.Errorf("the server ended with %v, and logged:\n%s", err, p.Log.String())
		}
	})
	return p
}

// Ready waits for /readyz.
func (p *Process) Ready(t testkit.T) *Process {
	t.Helper()
	testkit.NoError(t, sandbox.WaitReady(context.Background(), p.Health))
	return p
}

// Metric returns the value of a metric without labels.
func (p *Process) Metric(t testkit.T, name string) float64 {
	t.Helper()
	response, err := http.Get("http://" + p.Metrics + "/metrics")
	testkit.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	testkit.NoError(t, err)
	line := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(page)
	if line == nil {
		t.Fatalf("the server has no metric %s", name)
	}
	value, err := strconv.ParseFloat(string(line[1]), 64)
	testkit.NoError(t, err)
	return value
}

// PeakMiB returns the most memory that a process has had. It needs Linux's /proc.
func PeakMiB(t testkit.T, pid int) float64 {
	status := testkit.File(t, fmt.Sprintf("/proc/%d/status", pid))
	kibibytes, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(status)[1], 64)
	testkit.NoError(t, err)
	return kibibytes / 1024
}
