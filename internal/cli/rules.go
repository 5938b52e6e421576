package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// lapsesSoon is how long before its end an exception is pointed out.
const lapsesSoon = 14 * 24 * time.Hour

type ruleRow struct {
	Rule       finding.Rule   `json:"rule"`
	Action     finding.Action `json:"action"`
	Default    finding.Action `json:"default"`
	Finds      string         `json:"finds"`
	Exceptions []exceptionRow `json:"exceptions,omitempty"`
}

type exceptionRow struct {
	policy.Exception
	// State is holds, lapsing or lapsed.
	State string `json:"state"`
}

func rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules with their actions and exceptions, or explain one",
		Example: `  gantry rules --policy policy.yaml
  gantry rules fit.gpus`,
		Args: cobra.MaximumNArgs(1),
	}
	for _, info := range adapters.Rules() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(info.ID))
	}
	chosenPolicy := addPolicy(cmd)
	output := addOutput(cmd, "table", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := chosenPolicy.load(nil)
		if err != nil {
			return err
		}
		now := time.Now()
		rows, err := ruleRows(p, args, now)
		switch w := cmd.OutOrStdout(); {
		case err != nil:
			return err
		case output.value != "table":
			return encode(w, output.value, rows)
		case len(args) == 1:
			explainRule(w, p, rows[0])
			printExceptions(w, exceptionsTo(p, rows[0].Rule), now)
		default:
			printRules(w, rows)
			printExceptions(w, p.Exceptions, now)
		}
		return nil
	}
	return cmd
}

// ruleRows returns one for each rule, or for the one that is named.
func ruleRows(p *policy.Policy, named []string, now time.Time) (rows []ruleRow, _ error) {
	var ids []string
	for _, rule := range p.Rules() {
		ids = append(ids, string(rule.ID))
		row := ruleRow{Rule: rule.ID, Action: p.Configured(rule.ID, nil), Default: rule.Default, Finds: rule.Finds}
		for _, exception := range exceptionsTo(p, rule.ID) {
			row.Exceptions = append(row.Exceptions, exceptionRow{Exception: exception, State: stateOf(exception, now)})
		}
		if len(named) == 0 || named[0] == string(rule.ID) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s is not a rule; %s", finding.Quote(named[0]), finding.Hint(named[0], ids, "`gantry rules` lists them"))
	}
	return rows, nil
}

func exceptionsTo(p *policy.Policy, id finding.Rule) []policy.Exception {
	return slices.DeleteFunc(slices.Clone(p.Exceptions), func(e policy.Exception) bool { return !e.Covers(id) || p.Rule(id).Limit })
}

func stateOf(exception policy.Exception, now time.Time) string {
	switch {
	case exception.HasLapsed(now):
		return "lapsed"
	case exception.HasLapsed(now.Add(lapsesSoon)):
		return "lapsing"
	}
	return "holds"
}

func printRules(w io.Writer, rules []ruleRow) {
	rows := [][]string{{"RULE", "ACTION", "FINDS"}}
	for _, rule := range rules {
		rows = append(rows, []string{string(rule.Rule), string(rule.Action), rule.Finds})
	}
	printTable(w, rows)
	printf(w, "\ndeny* only warns a GitOps account of what its sync could still mend. A policy's scopes may differ by namespace.\n")
	printf(w, "By default the Workflow controller is denied only by the image, custom and RBAC rules, and by preflight.scope.\n")
}

func explainRule(w io.Writer, p *policy.Policy, row ruleRow) {
	printf(w, "%s (%s)\n%s.\n\n", row.Rule, row.Action, strings.TrimSuffix(row.Finds, "."))
	own := p.CustomRule(row.Rule)
	if own == nil {
		printf(w, "%s", rule.Examples()[row.Rule].Markdown())
		return
	}
	printf(w, "This must hold for each %s:\n", strings.Join(own.Kinds, ", "))
	for line := range strings.Lines(own.Condition.Text) {
		printf(w, "  %s\n", finding.Printable(strings.TrimRight(line, "\n")))
	}
}

func printExceptions(w io.Writer, exceptions []policy.Exception, now time.Time) {
	if len(exceptions) == 0 {
		return
	}
	rows := [][]string{{}, {"EXCEPTION FOR", "RULES", "EXPIRES", "REASON"}}
	for _, exception := range exceptions {
		expires := cmp.Or(exception.Expires, "never")
		switch stateOf(exception, now) {
		case "lapsed":
			expires += " (lapsed)"
		case "lapsing":
			expires += " (lapses in " + duration.HumanDuration(exception.Ends.Sub(now)) + ")"
		}
		rows = append(rows, []string{exception.Objects(), strings.Join(exception.Rules, ", "), expires, exception.Reason})
	}
	printTable(w, rows)
}
