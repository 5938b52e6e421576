package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cli/diagnose"
	"github.com/gantry-admission/gantry/internal/cli/plan"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func diagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diagnose", Short: "Explain why a pod or a run did not start", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	pod := newDiagnosis(&cobra.Command{
		Use: "pod NAME", Aliases: []string{"Pod", "pods"}, Short: "Explain one pod, from its events and its status",
		Example: "  gantry diagnose pod burn-in-node-0-0 --wait 1m",
	})
	var release bool
	pod.cmd.Flags().BoolVar(&release, "release-devices", false, "invalidate the stored device allocation of a pod that is not bound")
	pod.cmd.RunE = func(_ *cobra.Command, args []string) error {
		if release {
			return pod.releaseDevices(args[0])
		}
		table := func(w io.Writer, all []diagnose.Diagnosis) {
			printPod(w, all)
			if all[0].Node == "" {
				plan.PrintFunnel(w, pod.verdictIfKnown(schema.GroupKind{Kind: "Pod"}, args[0], (*diagnose.Doctor).Pod).Plan, wantsColour(w))
			}
		}
		return pod.run(args[0], (*diagnose.Doctor).Pod, func(all []diagnose.Diagnosis) any { return all[0] }, table)
	}
	workflow := newDiagnosis(&cobra.Command{
		Use: "workflow NAME", Aliases: []string{"Workflow", "workflows"}, Short: "Explain where a Workflow has stopped, and all its pods, grouped by cause",
		Example: "  gantry diagnose workflow burn-in",
	})
	workflow.cmd.RunE = func(_ *cobra.Command, args []string) error {
		table := func(w io.Writer, all []diagnose.Diagnosis) {
			printRun(w, "Workflow", workflow.verdictIfKnown(nvcre.WorkflowKind.GroupKind(), args[0], (*diagnose.Doctor).Workflow), all)
		}
		return workflow.run(args[0], (*diagnose.Doctor).Workflow, func(all []diagnose.Diagnosis) any { return byCause(all) }, table)
	}
	cmd.AddCommand(pod.cmd, workflow.cmd)
	for _, kind := range adapters.All {
		if kind.IsRun() && kind.Kind != "Pod" {
			cmd.AddCommand(diagnoseRunCommand(kind.GroupKind()))
		}
	}
	return cmd
}

// diagnosis is what the subcommands share.
type diagnosis struct {
	cmd        *cobra.Command
	scheduler  string
	wait       time.Duration
	output     *choice
	connection connection
	policy     *policyFlag
}

// question is how a subcommand asks for the causes of an object.
type question func(*diagnose.Doctor, context.Context, string) ([]diagnose.Diagnosis, error)

func newDiagnosis(cmd *cobra.Command) *diagnosis {
	d := &diagnosis{cmd: cmd, output: addOutput(cmd, "table", "json", "yaml"), connection: addConnection(cmd), policy: addPolicy(cmd)}
	cmd.Flags().StringVar(&d.scheduler, "scheduler", "", "the scheduler that was meant to place the pods")
	cmd.Flags().DurationVar(&d.wait, "wait", 0, "how long to wait for a scheduler's answer")
	cmd.Args = cobra.ExactArgs(1)
	return d
}

func (d *diagnosis) doctor() (*diagnose.Doctor, error) {
	live, err := d.connection.live()
	if err != nil {
		return nil, err
	}
	namespace, err := d.connection.namespace("", true)
	return &diagnose.Doctor{Cluster: live, Namespace: namespace, Scheduler: d.scheduler}, err
}

func (d *diagnosis) run(name string, ask question, structured func([]diagnose.Diagnosis) any, table func(io.Writer, []diagnose.Diagnosis)) error {
	doctor, err := d.doctor()
	if err != nil {
		return err
	}
	ctx, deadline := d.cmd.Context(), time.Now().Add(d.wait)
	all, err := ask(doctor, ctx, name)
	for err == nil && time.Now().Before(deadline) && (len(all) == 0 || slices.ContainsFunc(all, func(d diagnose.Diagnosis) bool { return d.Cause.Waiting() })) {
		time.Sleep(min(500*time.Millisecond, time.Until(deadline)))
		all, err = ask(doctor, ctx, name)
	}
	if err != nil {
		return err
	}
	for _, kind := range doctor.Unread {
		printf(d.cmd.ErrOrStderr(), "Not checked: each %s, since they could not be listed\n", kind)
	}
	if d.output.value == "table" {
		table(d.cmd.OutOrStdout(), all)
	} else if err := encode(d.cmd.OutOrStdout(), d.output.value, structured(all)); err != nil {
		return err
	}
	return deniedIf(slices.ContainsFunc(all, func(d diagnose.Diagnosis) bool { return d.Cause.Wrong() }))
}

func (d *diagnosis) releaseDevices(name string) error {
	doctor, err := d.doctor()
	if err != nil {
		return err
	}
	var boundTo string
	change, err := cluster.PatchMetadata(d.cmd.Context(), doctor.Cluster.Client(), client.ObjectKey{Namespace: doctor.Namespace, Name: name}, func(pod *corev1.Pod) error {
		boundTo = pod.Spec.NodeName
		if boundTo != "" {
			return nil
		}
		return hardware.ReleaseDevices(pod)
	})
	switch {
	case err != nil:
		return err
	case boundTo != "":
		printf(d.cmd.ErrOrStderr(), "pod/%s is bound to %s and may be using its devices, so nothing was changed; delete the pod to free them\n", name, boundTo)
		return exitError(exitDenied)
	case change.Changed():
		printf(d.cmd.OutOrStdout(), "pod/%s devices released\n", name)
	default:
		printf(d.cmd.OutOrStdout(), "pod/%s has no allocation to release\n", name)
	}
	return nil
}

func printPod(w io.Writer, all []diagnose.Diagnosis) {
	d := all[0]
	if d.Cause == diagnose.NoEventsYet {
		d.Message = "no events yet"
	}
	rows := [][]string{
		{"Pod:", d.Pod}, {"Cause:", string(d.Cause)}, {"Message:", d.Message}, {"Rule:", string(d.Rule)}, {"Node:", d.Node},
		{"Scheduler:", d.Scheduler}, {"NUMA scheduler:", d.NUMAScheduler}, {"Workflow:", d.Workflow}, {"Devices:", d.DevicesError},
	}
	if d.GPUs > 0 {
		rows = append(rows, []string{"GPUs:", fmt.Sprint(d.GPUs)})
	}
	for _, container := range slices.Sorted(maps.Keys(d.Devices)) {
		rows = append(rows, []string{"Devices of " + container + ":", strings.Join(d.Devices[container], ", ")})
	}
	printTable(w, slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
}

func byCause(all []diagnose.Diagnosis) map[diagnose.Cause][]diagnose.Diagnosis {
	groups := map[diagnose.Cause][]diagnose.Diagnosis{}
	for _, d := range all {
		groups[d.Cause] = append(groups[d.Cause], d)
	}
	return groups
}

func printCauses(w io.Writer, kind string, all []diagnose.Diagnosis) {
	if len(all) == 0 {
		printf(w, "The %s has no pods yet, and nothing says why. See that its controller runs, and try its manifest with `gantry check --dry-run`.\n", kind)
		return
	}
	rows := [][]string{{"CAUSE", "COUNT", "RULE", "OBJECTS", "MESSAGE"}}
	groups := byCause(all)
	for _, cause := range slices.Sorted(maps.Keys(groups)) {
		var names []string
		for _, d := range groups[cause] {
			names = append(names, cmp.Or(d.Pod, d.Object))
		}
		first := groups[cause][0]
		rows = append(rows, []string{string(cause), fmt.Sprint(len(names)), cmp.Or(string(first.Rule), "-"), finding.List(names), first.Message})
	}
	printTable(w, rows)
	if i := slices.IndexFunc(all, func(d diagnose.Diagnosis) bool { return d.NUMAScheduler != "" }); i >= 0 {
		printf(w, "NUMA scheduler %s\n", finding.Printable(all[i].NUMAScheduler))
	}
}
