package hardware

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	maxBytes   = 16 << 20 // eight GPUs take 90 KB
	runTimeout = 30 * time.Second
)

// GPU is one device. What nvidia-smi does not know is empty.
type GPU struct {
	UUID string
	// Serial is the board's. The two GPUs of a GB200 board share one.
	Serial      string
	Chassis     string
	MemoryBytes int64
}

// RunSMI asks the nvidia-smi on the PATH.
func RunSMI(ctx context.Context) ([]GPU, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "nvidia-smi", "-q", "-x").Output()
	if err != nil {
		return nil, fmt.Errorf("running nvidia-smi: %w; run this on the node, or pass its output with --smi-xml", err)
	}
	return ReadSMI(bytes.NewReader(output))
}

// ReadSMI parses a whole report. It never loads the DTD that a report names.
func ReadSMI(r io.Reader) ([]GPU, error) {
	var report struct {
		XMLName  xml.Name
		Attached string `xml:"attached_gpus"`
		GPUs     []struct {
			UUID    string `xml:"uuid"`
			Serial  string `xml:"serial"`
			Chassis string `xml:"platformInfo>chassis_serial_number"`
			Memory  string `xml:"fb_memory_usage>total"`
		} `xml:"gpu"`
	}
	decoder := xml.NewDecoder(transform.NewReader(io.LimitReader(r, maxBytes), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // what is read is ASCII
	const fix = "pass the whole output of `nvidia-smi -q -x`"
	switch err := decoder.Decode(&report); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the input has no XML; " + fix)
	case err != nil:
		return nil, fmt.Errorf("the XML is cut off or malformed (%s); %s", finding.Printable(err.Error()), fix)
	case report.XMLName.Local != "nvidia_smi_log":
		return nil, fmt.Errorf("the XML's root is %s, and not nvidia_smi_log; %s", finding.Quote(report.XMLName.Local), fix)
	}
	if attached, err := strconv.Atoi(strings.TrimSpace(report.Attached)); err == nil && attached != len(report.GPUs) {
		return nil, fmt.Errorf("the XML describes %d of the node's %d GPUs; %s", len(report.GPUs), attached, fix)
	}
	gpus := make([]GPU, len(report.GPUs))
	for i, g := range report.GPUs {
		mebibytes, _ := strconv.ParseUint(strings.TrimSuffix(isKnownValue(g.Memory), " MiB"), 10, 32) // 0 where it is not known
		gpus[i] = GPU{UUID: isKnownValue(g.UUID), Serial: isKnownValue(g.Serial), Chassis: isKnownValue(g.Chassis), MemoryBytes: int64(mebibytes) << 20}
	}
	return gpus, nil
}

// isKnownValue returns "" for nvidia-smi's ways of saying that it has no value.
func isKnownValue(text string) string {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "N/A") || strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return ""
	}
	return text
}
