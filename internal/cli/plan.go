package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gantry-admission/gantry/internal/cli/check"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cli/plan"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type planFlags struct {
	connection connection
	policy     *policyFlag
	output     *choice
	snapshot   string
	isStrict   bool
}

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [flags] [PATH... | -]",
		Short: "Say whether a workload would start, what is in its way, and what size would",
		Long: `For each workload in files, folders or stdin, say whether it would start on the cluster now:
starts, scales (once a pool has grown), waits, never or unknown. Then show how many nodes each
constraint leaves, what the quota and the queue allow, and the largest size that starts.
It stores nothing. It exits 1 for never.`,
		Example: `  gantry plan job.yaml
  kubectl gantry plan --namespace vision --output json runs/
  gantry plan --snapshot prod.yaml job.yaml`,
	}
	f := planFlags{policy: addPolicy(cmd), output: addOutput(cmd, "text", "json", "yaml"), connection: addConnection(cmd)}
	cmd.Flags().Var((*oneFile)(&f.snapshot), "snapshot", "plan on the cluster in this file, which 'gantry snapshot' prints")
	cmd.Flags().BoolVar(&f.isStrict, "strict", false, "exit 1 for waits and unknown too")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		return f.run(cmd, paths)
	}
	return cmd
}

func (f *planFlags) run(cmd *cobra.Command, paths []string) error {
	contents, err := repo.Read(repo.Input{Paths: paths, Stdin: cmd.InOrStdin()})
	if err != nil {
		return err
	}
	if contents.Unreadable != nil {
		return joinFaults(contents.Unreadable)
	}
	checker, err := f.checker(cmd)
	if err != nil {
		return err
	}
	stop := showProgress(cmd.ErrOrStderr(), "Reading the cluster")
	results, err := checker.Run(cmd.Context(), contents)
	stop()
	if err != nil {
		return err
	}
	for _, skipped := range contents.Skipped {
		if skipped.Judged {
			printf(cmd.ErrOrStderr(), "Skipped %s: %s\n", finding.Printable(skipped.Path), finding.Printable(skipped.Reason))
		}
	}
	printf(cmd.ErrOrStderr(), "%s", check.DescribeUnjudged(check.Unjudged(contents.Objects)))
	if len(results) == 0 {
		return errors.New("found nothing to plan: the input has no Job, TrainJob, Workflow or other workload that asks for an accelerator")
	}

	report := plan.NewReport(results)
	if f.output.value == "text" {
		report.Print(cmd.OutOrStdout(), wantsColour(cmd.OutOrStdout()))
	} else if err := encode(cmd.OutOrStdout(), f.output.value, report); err != nil {
		return err
	}
	return deniedIf(report.Has(engine.Never) || f.isStrict && (report.Has(engine.Waits) || report.Has(engine.Unknown)))
}

func (f *planFlags) checker(cmd *cobra.Command) (c *check.Checker, err error) {
	c = &check.Checker{Plans: true, User: f.connection.impersonated()}
	c.Namespace, err = f.connection.namespace("", f.snapshot == "")
	if err != nil {
		return nil, err
	}
	if f.snapshot == "" {
		c.Live, err = f.connection.live()
	} else {
		c.Nodes = &cluster.Nodes{}
		*c.Nodes, err = cluster.ReadNodes(f.snapshot, cmd.InOrStdin())
	}
	if err != nil {
		return nil, err
	}
	f.policy.isQuiet = true
	c.Policy, err = f.policy.load(c.Live)
	return c, err
}
