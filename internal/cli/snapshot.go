package cli

import (
	"github.com/spf13/cobra"

	"github.com/gantry-admission/gantry/internal/cli/snapshot"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func snapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print what the prediction reads of a cluster, for use with no cluster",
		Long: `Print a cluster's nodes, pools, queues, quotas, classes, runtimes, templates and CRD schemas, and what its
admission adds to a pod. The file has no Secret and no value of a ConfigMap, and is meant to be committed.
It stores nothing. Pass it to check, plan or render with --snapshot.`,
		Example: "  gantry snapshot --context prod > snapshots/prod.yaml",
		Args:    cobra.NoArgs,
	}
	output, connection := addOutput(cmd, "yaml", "json"), addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		live, err := connection.live()
		if err != nil {
			return err
		}
		taken, err := snapshot.Take(cmd.Context(), live)
		if err != nil {
			return err
		}
		if taken.Unread != nil {
			printf(cmd.ErrOrStderr(), "Left out, since the cluster refused the call: %s\n", finding.List(taken.Unread))
		}
		return encode(cmd.OutOrStdout(), output.value, taken)
	}
	return cmd
}
