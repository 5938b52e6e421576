package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/server/refusals"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type refusalsReport struct {
	Refusals []*refusalsOfRule `json:"refusals"`
}

// refusalsOfRule is all that one rule refuses in one namespace.
type refusalsOfRule struct {
	Namespace string       `json:"namespace,omitempty"`
	Rule      finding.Rule `json:"rule"`
	// Denied and WouldDeny count applies, and Users counts both by who sent them.
	Denied    int            `json:"denied"`
	WouldDeny int            `json:"wouldDeny"`
	Users     map[string]int `json:"users"`
	Last      time.Time      `json:"last,omitzero"`
	// Stored are the objects that would be refused if they were created today, as KIND/NAME.
	Stored []string `json:"stored"`
}

func refusalsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "refusals",
		Short: "Show who is refused or would be, by which rule, and how often",
		Long: `For each namespace and rule, show the applies that the webhook has denied, those that it would have denied
where it only observes, and the stored objects that would be refused today. --policy holds for the stored objects.`,
		Example: "  gantry refusals\n  gantry refusals --namespace vision -o yaml",
		Args:    cobra.NoArgs,
	}
	output := addOutput(cmd, "table", "json", "yaml")
	flags := addAuditFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		live, p, err := flags.connect()
		if err != nil {
			return err
		}
		applies, err := refusedApplies(cmd, live)
		if err != nil {
			return err
		}
		audited, err := auditCluster(cmd, live, p, *flags.connection.Namespace)
		if err != nil {
			return err
		}
		report := newRefusalsReport(applies, audited.Findings, *flags.connection.Namespace)
		if output.value != "table" {
			return encode(cmd.OutOrStdout(), output.value, report)
		}
		report.print(cmd.OutOrStdout())
		return nil
	}
	return cmd
}

func refusedApplies(cmd *cobra.Command, live *cluster.Live) ([]refusals.Count, error) {
	key := client.ObjectKey{Namespace: installNamespace(cmd.Context(), live), Name: refusals.ConfigMapName}
	var configMap corev1.ConfigMap
	switch err := live.Client().Get(cmd.Context(), key, &configMap); {
	case apierrors.IsNotFound(err):
		printf(cmd.ErrOrStderr(), "Not counted: applies, since the ConfigMap %s does not exist; install or upgrade Gantry\n", key)
	case apierrors.IsForbidden(err):
		printf(cmd.ErrOrStderr(), "Not counted: applies, since you may not read the ConfigMap %s\n", key)
	case err != nil:
		return nil, fmt.Errorf("reading the ConfigMap %s: %w", key, err)
	}
	return refusals.Read(&configMap, time.Now())
}

// newRefusalsReport takes "" for every namespace.
func newRefusalsReport(applies []refusals.Count, stored []auditFinding, namespace string) refusalsReport {
	rows := map[refusals.Key]*refusalsOfRule{}
	rowOf := func(namespace string, rule finding.Rule) *refusalsOfRule {
		key := refusals.Key{Namespace: namespace, Rule: rule}
		if rows[key] == nil {
			rows[key] = &refusalsOfRule{Namespace: namespace, Rule: rule, Users: map[string]int{}, Stored: []string{}}
		}
		return rows[key]
	}
	for _, count := range applies {
		rowOf(count.Namespace, count.Rule).add(count)
	}
	for _, f := range stored {
		if f.Action == finding.Deny {
			row := rowOf(f.Namespace, f.Rule)
			row.Stored = slices.Compact(append(row.Stored, f.Kind+"/"+f.Name))
		}
	}
	all := slices.AppendSeq([]*refusalsOfRule{}, maps.Values(rows))
	slices.SortFunc(all, func(a, b *refusalsOfRule) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Rule, b.Rule))
	})
	return refusalsReport{Refusals: slices.DeleteFunc(all, func(row *refusalsOfRule) bool { return namespace != "" && row.Namespace != namespace })}
}

func (r *refusalsOfRule) add(count refusals.Count) {
	if count.Action == finding.Deny {
		r.Denied += count.Applies
	} else {
		r.WouldDeny += count.Applies
	}
	r.Users[count.User] += count.Applies
	if count.Last.After(r.Last) {
		r.Last = count.Last
	}
}

func (r refusalsReport) print(w io.Writer) {
	if len(r.Refusals) == 0 {
		printf(w, "No refusal was found.\n")
		return
	}
	rows := [][]string{{"NAMESPACE", "RULE", "DENIED", "WOULD DENY", "STORED", "LAST", "WHO"}}
	for _, row := range r.Refusals {
		last := "-"
		if !row.Last.IsZero() {
			last = duration.HumanDuration(time.Since(row.Last))
		}
		rows = append(rows, []string{
			cmp.Or(row.Namespace, "-"), string(row.Rule), fmt.Sprint(row.Denied), fmt.Sprint(row.WouldDeny), fmt.Sprint(len(row.Stored)),
			last, cmp.Or(finding.Counted(row.Users), "-"),
		})
	}
	printTable(w, rows)
}
