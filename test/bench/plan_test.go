package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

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

	run := func(program string, args ...string) (peakMiB float64) {
		cmd := exec.CommandContext(b.Context(), program, append(args, "--kubeconfig", r.Kubeconfig, "--namespace", u.Namespace)...)
		NoError(b, cmd.Start())
		peakMiB = watchPeak(cmd.Process.Pid)
		NoError(b, cmd.Wait())
		return peakMiB
	}
	job, peakMiB := Write(b, gang(b, 1024)), 0.0
	compare(b,
		way{name: "kubectl", create: func() { run(filepath.Join(r.Binaries, "kubectl"), "get", "nodes,pods", "-A", "-o", "json") }},
		way{name: "plan", create: func() { peakMiB = max(peakMiB, run(Root("bin", "gantry"), "plan", "--strict", job)) }})
	b.ReportMetric(peakMiB, "plan-MiB")
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// watchPeak returns when a process has ended. Its rusage would not do, since that starts at the peak of its parent.
func watchPeak(pid int) (peakMiB float64) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it has no mark once the process has ended
		mark := highWaterMark.FindSubmatch(status)
		if mark == nil {
			return peakMiB
		}
		kiB, _ := strconv.ParseFloat(string(mark[1]), 64) // they are digits
		peakMiB = kiB / 1024
	}
}
