package hardware

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// report takes "chassis=serial" for each GPU.
func report(gpus ...string) string {
	text := `<?xml version="1.0" ?><!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd"><nvidia_smi_log>`
	for _, gpu := range gpus {
		chassis, serial, _ := strings.Cut(gpu, "=")
		text += fmt.Sprintf("<gpu><serial>%s</serial><platformInfo><chassis_serial_number>%s</chassis_serial_number></platformInfo></gpu>", serial, chassis)
	}
	return text + "</nvidia_smi_log>"
}

func labelsOf(t *testing.T, text string) (pairs string, gpus int) {
	read, err := ReadSMI(strings.NewReader(text))
	NoError(t, err)
	labels := SerialLabels(read)
	NoError(t, metav1validation.ValidateLabels(labels, nil).ToAggregate())
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs += " " + strings.TrimPrefix(key, SerialLabelPrefix) + "=" + labels[key]
	}
	return strings.TrimSpace(pairs), len(read)
}

func TestLabels(t *testing.T) {
	for text, want := range map[string]string{
		report():                              "",
		report("C=b", "C=a", "C=a"):           "chassis=C chassis-count=1 gpu-0=a gpu-1=b",
		report("B=y", "B=x", "A=z"):           "chassis-0=A chassis-0-gpu-0=z chassis-1=B chassis-1-gpu-0=x chassis-1-gpu-1=y chassis-count=2",
		report("123=a", "N/A=b"):              "chassis-0=123 chassis-0-gpu-0=a chassis-count=1 gpu-0=b",
		report("Z=a", "N/A=b", "=c"):          "chassis-0=Z chassis-0-gpu-0=a chassis-count=1 gpu-0=b gpu-1=c",
		report("[N/A]= N/A ", "///=N/A"):      "",
		"\ufeff" + report("=AB 12/3", "=_x."): "gpu-0=AB-12-3 gpu-1=x",
	} {
		got, _ := labelsOf(t, text)
		Equal(t, text, want, got)
	}
	long, _ := labelsOf(t, report("="+strings.Repeat("a", 70)+"1", "="+strings.Repeat("a", 70)+"2"))
	first, second, _ := strings.Cut(long, " gpu-1=")
	Equal(t, "two long serials stay distinct", false, first == "gpu-0="+second)
}

func TestRealReports(t *testing.T) {
	for name, want := range map[string]string{
		"gb200.xml": "4 chassis=1821225190819 chassis-count=1 gpu-0=1761025346615 gpu-1=1761125340953",
		"h100.xml":  "8 gpu-0=1652823054567 gpu-1=1652823055642 gpu-2=1652823055647 gpu-3=1652823055931 gpu-4=1652923033989 gpu-5=1652923034028 gpu-6=1652923034291 gpu-7=1653023018213",
	} {
		t.Run(name, func(t *testing.T) {
			labels, gpus := labelsOf(t, File(t, Upstream(t, "nvidia-smi/"+name)[0]))
			Equal(t, "GPUs and labels", want, fmt.Sprint(gpus, " ", labels))
		})
	}
}

func TestOtherInputIsAnErrorThatDoesNotQuoteIt(t *testing.T) {
	for text, want := range map[string]string{
		"NVIDIA-SMI has failed, hunter2": "has no XML",
		"<html>hunter2</html>":           `root is "html"`,
		report("hunter2=a")[:150]:        "cut off",
		"<nvidia_smi_log><attached_gpus>2</attached_gpus><gpu/></nvidia_smi_log>": "1 of the node's 2 GPUs",
	} {
		_, err := ReadSMI(strings.NewReader(text))
		Contains(t, fmt.Sprint(err), want)
		Equal(t, "it quotes the input", false, strings.Contains(fmt.Sprint(err), "hunter2"))
	}
}

func TestRelabelOwnsOnlyItsPrefix(t *testing.T) {
	existing := map[string]string{SerialLabelPrefix + "gpu-7": "stale", "gpuid.github.com.example/x": "kept"}
	Equal(t, "labels", map[string]string{"gpuid.github.com.example/x": "kept"}, Relabel(existing, SerialLabels(nil)))
}

func FuzzRead(f *testing.F) {
	f.Add(report("B=y", "N/A=é"))
	f.Fuzz(func(t *testing.T, text string) {
		if gpus, err := ReadSMI(strings.NewReader(text)); err == nil {
			NoError(t, metav1validation.ValidateLabels(SerialLabels(gpus), nil).ToAggregate())
		}
	})
}
