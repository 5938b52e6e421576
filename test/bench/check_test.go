package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// BenchmarkCheck runs both programs on 1,000 copies of the example, each with its own name and image. It tells six kinds of cluster apart.
func BenchmarkCheck(b *testing.B) {
	NoError(b, harness.Make("build", "bin/kubeconform"))
	var text strings.Builder
	for i := range 1000 {
		text.WriteString("---\n" + strings.NewReplacer("burn-in", fmt.Sprint("w-", i), "25.06", fmt.Sprint(i)).Replace(File(b, Root("examples", "workflow.yaml"))))
	}
	schema, err := json.Marshal(crd.Workflow().Props)
	NoError(b, err)
	input, schemaFile := Write(b, text.String()), filepath.Join(b.TempDir(), "workflow.json")
	NoError(b, os.WriteFile(schemaFile, schema, 0o600))

	peaks := map[string]int64{}
	command := func(name, says, program string, args ...string) way {
		return way{name: name, create: func() {
			cmd := exec.Command(Root("bin", program), append(args, input)...)
			output, err := cmd.CombinedOutput()
			NoError(b, err)
			Contains(b, string(output), says)
			peaks[name] = max(peaks[name], cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		}}
	}
	const sound = "Checked 1000 objects: 0 errors, 0 warnings"
	compare(b,
		command("kubeconform", "Valid: 1000", "kubeconform", "-summary", "-schema-location", schemaFile),
		command("one-cluster", sound, "gantry", "check", "--platform", "aws", "--gpu-arch", "h100"),
		command("every-cluster", sound, "gantry", "check"),
	)
	delete(peaks, "kubeconform") // Linux starts a child's peak at its parent's size, which is above kubeconform's own
	for name, kibibytes := range peaks {
		b.ReportMetric(float64(kibibytes)/1024, name+"-MiB")
	}
}
