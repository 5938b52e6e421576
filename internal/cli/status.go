package cli

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/gantry-admission/gantry/internal/cli/status"
	"github.com/gantry-admission/gantry/internal/policy"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show whether Gantry works in a cluster, and what it has denied lately",
		Long: `Show the replicas, webhooks, guard, certificate and policy of an install, which checks are off, the audit, and the latest denials.
It sends two dry-runs, and changes nothing. It exits 1 if a part is wrong.`,
		Args: cobra.NoArgs,
	}
	output := addOutput(cmd, "table", "json", "yaml")
	connection := addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		live, err := connection.live()
		if err != nil {
			return err
		}
		if _, err := live.Client().RESTMapper().RESTMapping(schema.GroupKind{Kind: "Namespace"}); err != nil {
			return fmt.Errorf("reaching the cluster: %w", err)
		}
		install := status.Install{Cluster: live, Namespace: installNamespace(cmd.Context(), live)}
		install.Config, _ = connection.ToRESTConfig() // it has connected
		install.Policy = func() (*policy.Policy, string, error) { return clusterPolicy(cmd.Context(), live) }
		report := install.Look(cmd.Context())
		if output.value != "table" {
			return cmp.Or(encode(cmd.OutOrStdout(), output.value, report), deniedIf(!report.Healthy))
		}
		printStatus(cmd.OutOrStdout(), report)
		return deniedIf(!report.Healthy)
	}
	return cmd
}

func printStatus(w io.Writer, report status.Report) {
	rows := [][]string{{"PART", "STATE", "DETAIL"}}
	for _, part := range report.Parts {
		rows = append(rows, []string{part.Name, string(part.State), part.Detail})
	}
	printTable(w, rows)
	if len(report.Denials) == 0 {
		printf(w, "\nNo Event of a denial was found. A cluster keeps them for an hour as a rule.\n")
		return
	}
	rows = [][]string{{}, {"AGE", "REASON", "OBJECT", "MESSAGE"}}
	for _, denial := range report.Denials {
		object := denial.Kind + " " + path.Join(denial.Namespace, denial.Name)
		rows = append(rows, []string{duration.HumanDuration(time.Since(denial.Time)), denial.Reason, object, denial.Message})
	}
	printTable(w, rows)
}
