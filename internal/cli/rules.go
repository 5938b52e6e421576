package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gantry-admission/gantry/internal/rule/example"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type ruleRow struct {
	Rule    finding.Rule   `json:"rule"`
	Action  finding.Action `json:"action"`
	Default finding.Action `json:"default"`
	Finds   string         `json:"finds"`
}

func rulesCommand() *cobra.Command {
	var ids []string
	for _, info := range finding.Rules() {
		ids = append(ids, string(info.Rule))
	}
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules with their actions, or explain one",
		Example: `  gantry rules --policy policy.yaml
  gantry rules fit.gpus`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ids,
	}
	policyFile, output := addPolicy(cmd), addOutput(cmd, "table", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := loadPolicy(cmd, *policyFile)
		if err != nil {
			return err
		}
		var shown []ruleRow
		rows := [][]string{{"RULE", "ACTION", "FINDS"}}
		for _, info := range finding.Rules() {
			if action := p.Configured(info.Rule, nil); len(args) == 0 || args[0] == string(info.Rule) {
				shown, rows = append(shown, ruleRow{Rule: info.Rule, Action: action, Default: info.Default, Finds: info.Finds}), append(rows, []string{string(info.Rule), string(action), info.Finds})
			}
		}
		switch w := cmd.OutOrStdout(); {
		case len(args) == 1 && !slices.Contains(ids, args[0]):
			return fmt.Errorf("%s is not a rule; %s", finding.Quote(args[0]), finding.Hint(args[0], ids, "`gantry rules` lists them"))
		case output.value != "table":
			return encode(w, output.value, shown)
		case len(args) == 1:
			printf(w, "%s (%s)\n%s.\n\n%s\n%s\n", shown[0].Rule, shown[0].Action, shown[0].Finds, example.ByRule()[shown[0].Rule], example.Legend)
		default:
			printTable(w, rows)
			printf(w, "\ndeny* only warns GitOps accounts. By default only the guards deny the Workflow controller. A policy's scopes may differ by namespace.\n")
		}
		return nil
	}
	return cmd
}
