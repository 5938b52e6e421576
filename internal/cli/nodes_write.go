package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func labelCommand() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use:     "label NODE",
		Short:   "Label a node with the serials of its GPUs and chassis",
		Example: `  ssh gpu-1 nvidia-smi -q -x | gantry nodes label gpu-1 --smi-xml -`,
	}, func(node *corev1.Node, gpus []hardware.GPU) error {
		node.Labels = hardware.Relabel(node.Labels, hardware.SerialLabels(gpus))
		return nil
	})
}

func advertiseCommand() *cobra.Command {
	return writeCommand(&cobra.Command{
		Use:     "advertise NODE",
		Short:   "Write a node's GPUs into its " + hardware.DeviceAnnotation + " annotation",
		Example: `  gantry nodes advertise "$NODE_NAME" --interval 5m`,
	}, hardware.AdvertiseDevices)
}

// nodeWriter is what label and advertise share.
type nodeWriter struct {
	edit     func(*corev1.Node, []hardware.GPU) error
	file     string
	dryRun   bool
	interval time.Duration
	output   *choice
}

// written is the output of one write. A removed key is null.
type written struct {
	Node    string             `json:"node"`
	Changed bool               `json:"changed"`
	DryRun  bool               `json:"dryRun,omitempty"`
	Changes map[string]*string `json:"changes,omitempty"`
}

func writeCommand(cmd *cobra.Command, edit func(*corev1.Node, []hardware.GPU) error) *cobra.Command {
	w := &nodeWriter{edit: edit, output: addOutput(cmd, "table", "json", "yaml")}
	cmd.Flags().StringVar(&w.file, "smi-xml", "", "file with the output of 'nvidia-smi -q -x', or - for stdin (default: run it)")
	cmd.Flags().BoolVar(&w.dryRun, "dry-run", false, "show the change and have the API server check it, but store nothing")
	cmd.Flags().DurationVar(&w.interval, "interval", 0, "repeat at this interval until stopped")
	connection := addConnection(cmd)
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if w.interval < 0 || w.interval > 0 && w.file == "-" {
			return errors.New("--interval must be positive, and needs a file or nvidia-smi to read again")
		}
		live, err := connection.live()
		if err != nil {
			return err
		}
		if w.interval == 0 {
			return w.write(cmd, live.Client(), args[0])
		}
		ticker := time.Tick(w.interval)
		for {
			if err := w.write(cmd, live.Client(), args[0]); err != nil && cmd.Context().Err() == nil {
				printf(cmd.ErrOrStderr(), "gantry: %s\n", finding.Printable(err.Error()))
			}
			select {
			case <-cmd.Context().Done():
				return nil
			case <-ticker:
			}
		}
	}
	return cmd
}

func (w *nodeWriter) write(cmd *cobra.Command, c client.Client, name string) error {
	gpus, err := w.read(cmd)
	if err != nil {
		return err
	}
	var opts []client.PatchOption
	if w.dryRun {
		opts = append(opts, client.DryRunAll)
	}
	change, err := cluster.PatchMetadata(cmd.Context(), c, client.ObjectKey{Name: name}, func(node *corev1.Node) error { return w.edit(node, gpus) }, opts...)
	if err != nil {
		return fmt.Errorf("node %s: %w", finding.Quote(name), err)
	}
	result := written{Node: name, Changed: change.Changed(), DryRun: w.dryRun, Changes: differences(
		labels.Merge(change.Before.GetLabels(), change.Before.GetAnnotations()), labels.Merge(change.After.GetLabels(), change.After.GetAnnotations()))}
	if w.output.value != "table" {
		return encode(cmd.OutOrStdout(), w.output.value, result)
	}
	state := "updated"
	if !result.Changed {
		state = "unchanged"
	} else if w.dryRun {
		state = "updated (dry run)"
	}
	printf(cmd.OutOrStdout(), "node/%s %s, %d GPUs\n", finding.Printable(name), state, len(gpus))
	for _, key := range slices.Sorted(maps.Keys(result.Changes)) {
		if value := result.Changes[key]; value != nil {
			printf(cmd.OutOrStdout(), "+ %s=%s\n", key, finding.Printable(*value))
		} else {
			printf(cmd.OutOrStdout(), "- %s\n", key)
		}
	}
	return nil
}

func (w *nodeWriter) read(cmd *cobra.Command) ([]hardware.GPU, error) {
	switch w.file {
	case "":
		return hardware.RunSMI(cmd.Context())
	case "-":
		return hardware.ReadSMI(cmd.InOrStdin())
	}
	file, err := os.Open(w.file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return hardware.ReadSMI(file)
}

func differences(before, after map[string]string) map[string]*string {
	changes := map[string]*string{}
	for key := range before {
		if _, kept := after[key]; !kept {
			changes[key] = nil
		}
	}
	for key, value := range after {
		if old, had := before[key]; !had || old != value {
			changes[key] = &value
		}
	}
	return changes
}
