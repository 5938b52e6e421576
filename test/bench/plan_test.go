package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// BenchmarkPlan runs the command beside kubectl, on 5,000 nodes with 50,000 pods.
func BenchmarkPlan(b *testing.B) {
	r := newRigWith(b, "workloads")
	u := r.User(b)
	addNodes(b, r, "pool", 5000)
	addPods(b, r, r.User(b).Namespace, "pool", 5000)
	NoError(b, harness.Make("build"))

	var peakKiB int64
	run := func(program string, args ...string) *os.ProcessState {
		cmd := exec.CommandContext(b.Context(), program, append(args, "--kubeconfig", r.Kubeconfig, "--namespace", u.Namespace)...)
		NoError(b, cmd.Run())
		return cmd.ProcessState
	}
	job := Write(b, gang(b, 1024))
	compare(b,
		way{name: "kubectl", create: func() { run(filepath.Join(r.Binaries, "kubectl"), "get", "nodes,pods", "-A", "-o", "json") }},
		way{name: "plan", create: func() {
			peakKiB = max(peakKiB, run(Root("bin", "gantry"), "plan", "--strict", job).SysUsage().(*syscall.Rusage).Maxrss)
		}})
	b.ReportMetric(float64(peakKiB)/1024, "plan-MiB")
}
