package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const progressInterval = 2 * time.Second

type auditReport struct {
	Objects  int            `json:"objects"`
	Findings []auditFinding `json:"findings"`
}

type auditFinding struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	engine.Ruling
}

// auditFlags say whose stored objects are judged, and by which policy.
type auditFlags struct {
	connection connection
	policy     *policyFlag
}

func addAuditFlags(cmd *cobra.Command) auditFlags {
	return auditFlags{policy: addPolicy(cmd), connection: addConnection(cmd)}
}

func (f auditFlags) connect() (*cluster.Live, *policy.Policy, error) {
	live, err := f.connection.live()
	if err != nil {
		return nil, nil, err
	}
	p, err := f.policy.load(live)
	return live, p, err
}

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show what in a live cluster would be denied under a policy",
		Long: `Judge the stored runs, workloads with accelerators, runtimes, templates and instances of every namespace, or of --namespace.
It needs only permission to read, and nothing of Gantry's installed.`,
		Example: "  gantry audit --policy stricter.yaml",
		Args:    cobra.NoArgs,
	}
	output := addOutput(cmd, "table", "json", "yaml")
	flags := addAuditFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		live, p, err := flags.connect()
		if err != nil {
			return err
		}
		report, err := auditCluster(cmd, live, p, *flags.connection.Namespace)
		if err != nil {
			return err
		}
		if output.value == "table" {
			report.print(cmd)
		} else if err := encode(cmd.OutOrStdout(), output.value, report); err != nil {
			return err
		}
		return deniedIf(slices.ContainsFunc(report.Findings, func(f auditFinding) bool { return f.Action == finding.Deny }))
	}
	return cmd
}

// auditCluster judges every object of a namespace, or of all for "". Templates belong to every namespace.
func auditCluster(cmd *cobra.Command, live *cluster.Live, p *policy.Policy, namespace string) (auditReport, error) {
	e := adapters.NewEngine(cluster.WithoutDryRuns{Live: live}, registry.ForBulk(), func() *policy.Policy { return p })
	report := auditReport{Findings: []auditFinding{}}
	lastProgress := time.Now()
	judge := func(object *unstructured.Unstructured) error {
		if kind, isJudged := adapters.Of(object.Object); !isJudged || kind.MayBeChild && metav1.GetControllerOfNoCopy(object) != nil {
			return nil
		}
		verdict, err := e.Audit(cmd.Context(), object.Object)
		for _, ruling := range verdict.Rulings {
			report.Findings = append(report.Findings, auditFinding{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Ruling: ruling})
		}
		report.Objects++
		if time.Since(lastProgress) > progressInterval {
			printf(cmd.ErrOrStderr(), "%d objects so far, with %d findings\n", report.Objects, len(report.Findings))
			lastProgress = time.Now()
		}
		return err
	}
	for _, k := range adapters.All {
		before := report.Objects
		err := live.Each(cmd.Context(), k.GroupVersionKind, namespace, judge)
		// An account that audits Workflows or the catalog need not be able to list other people's runs.
		if apierrors.IsForbidden(err) && (k.ValidatePath == adapters.RunPath || k.Templated != nil) && report.Objects == before {
			printf(cmd.ErrOrStderr(), "Not checked: each %s, since you may not list them\n", k.Kind)
		} else if err != nil {
			return report, err
		}
	}
	return report, nil
}

func (r auditReport) print(cmd *cobra.Command) {
	w := cmd.OutOrStdout()
	counts := map[[3]string]int{}
	for _, f := range r.Findings {
		namespace := cmp.Or(f.Namespace, "-")
		printf(w, "%s: %s %s/%s: %s\n", severity[f.Action], namespace, f.Kind, finding.Printable(f.Name), f.Ruling)
		counts[[3]string{string(f.Rule), namespace, string(f.Action)}]++
	}
	if len(counts) > 0 {
		rows := [][]string{{}, {"RULE", "NAMESPACE", "ACTION", "FINDINGS"}}
		for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
			rows = append(rows, append(key[:], fmt.Sprint(counts[key])))
		}
		printTable(w, rows)
	}
	printf(w, "Audited %d objects: %d findings.\n", r.Objects, len(r.Findings))
}
