package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type render struct {
	nodes      nodeFlags
	connection connection
	output     *choice
	policy     *policyFlag
	explain    bool
	objects    bool
}

func renderCommand() *cobra.Command {
	var r render
	cmd := &cobra.Command{
		Use:   "render [flags] FILE|-",
		Short: "Print a Workflow with its overrides resolved",
		Long: `Print a Workflow with its overrides resolved, as nvcrectl workflow render does.
The manifest goes to stdout, and findings to stderr. Other kinds in the file pass through.
With --objects it takes any kind that ends in pods, such as a Job, a Deployment or a RayJob.`,
		Example: `  gantry render --platform aws --gpu-arch h100 workflow.yaml
  kubectl get nodes -o yaml > nodes.yaml && gantry render --nodes-file nodes.yaml workflow.yaml
  gantry render --dry-run --objects workflow.yaml
  kustomize build overlays/eks | gantry render --dry-run -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd, args[0]) },
	}
	r.nodes.add(cmd)
	r.output = addOutput(cmd, "yaml", "json")
	r.policy = addPolicy(cmd)
	cmd.Flags().BoolVar(&r.explain, "explain", false, "show on stderr why each override matched or missed, and what it changed")
	cmd.Flags().BoolVar(&r.objects, "objects", false, "print what would be created for the first job, down to one pod of each template")
	r.connection = addConnection(cmd)
	return cmd
}

func (r *render) run(cmd *cobra.Command, file string) error {
	if err := r.checkFlags(file); err != nil {
		return err
	}
	files := &cluster.Files{}
	on, live, err := r.cluster(cmd, files)
	if err != nil {
		return err
	}
	p, err := r.policy.load(live)
	if err != nil {
		return err
	}
	e := adapters.NewEngine(on, nil, func() *policy.Policy { return p })
	opts := workflow.RenderOptions{Platform: r.nodes.forced(), DryRun: r.nodes.dryRun, Objects: r.objects}
	documents, err := manifest.ReadFile(file, cmd.InOrStdin())
	if err != nil {
		return err
	}
	documents = manifest.Flatten(documents)
	if r.objects {
		for _, d := range documents {
			files.Hold(&unstructured.Unstructured{Object: d.Object()}) // one may be the runtime
		}
	}

	var objects []any
	var renderings []workflow.Rendering
	for _, d := range documents {
		object, err := asWorkflow(d)
		if err != nil {
			return err
		}
		kind, isJudged := adapters.Of(d.Object())
		if object == nil && (!r.objects || !isJudged || !kind.IsRun()) {
			objects = append(objects, d.Value)
			continue
		}
		namespace, err := r.connection.namespace(fieldpath.At[string](d.Object(), "metadata", "namespace"), r.nodes.dryRun)
		if err != nil {
			return err
		}
		var rendering workflow.Rendering
		if object != nil {
			rendering, err = workflow.Render(cmd.Context(), e, workload.Request{Object: object, Namespace: namespace}, opts)
		} else {
			rendering, err = renderRun(cmd.Context(), e, engine.NewManifest(d.Object(), kind.Schema(files)), namespace)
		}
		if err != nil {
			return err
		}
		objects = append(objects, rendering.Object)
		renderings = append(renderings, rendering)
	}
	if len(renderings) == 0 {
		return &manifest.Error{File: file, Message: "has no Workflow of " + nvcre.APIVersion + ", nor with --objects any other workload that asks for an accelerator"}
	}
	if r.objects {
		objects = createdFor(renderings)
	}
	return r.print(cmd, objects, renderings)
}

// renderRun is for a kind that has nothing to resolve.
func renderRun(ctx context.Context, e *engine.Engine, written engine.Manifest, namespace string) (workflow.Rendering, error) {
	stored, verdict, err := e.Admit(ctx, workload.Request{Namespace: namespace}, written)
	return workflow.Rendering{Verdict: verdict, Kind: fieldpath.At[string](stored, "kind"), Name: fieldpath.At[string](stored, "metadata", "name"), Object: stored, Created: verdict.Children}, err
}

func createdFor(renderings []workflow.Rendering) (objects []any) {
	for _, rendering := range renderings {
		for _, created := range rendering.Created {
			objects = append(objects, created.Object)
		}
	}
	return objects
}

func (r *render) checkFlags(file string) error {
	if file == "-" && r.nodes.file == "-" {
		return cmp.Or(r.nodes.check(), errors.New("stdin cannot be both the Workflow and the nodes"))
	}
	return r.nodes.check()
}

// cluster also returns the live one, if it is that.
func (r *render) cluster(cmd *cobra.Command, files *cluster.Files) (cluster.View, *cluster.Live, error) {
	if r.nodes.dryRun {
		live, err := r.connection.live()
		if err != nil {
			return nil, nil, err
		}
		return cluster.NewHybrid(live, files), live, nil
	}
	nodes, err := r.nodes.offline(cmd.InOrStdin())
	files.CRDs = nodes.CRDs()
	offline := cluster.NewOffline(nodes, files)
	offline.Lenient = true
	return offline, nil, err
}

// print writes no manifest at all if one Workflow has none, so that a pipe never applies half.
func (r *render) print(cmd *cobra.Command, objects []any, renderings []workflow.Rendering) error {
	isWhole := !slices.ContainsFunc(renderings, func(r workflow.Rendering) bool { return r.Object == nil })
	if isWhole {
		if err := r.printObjects(cmd.OutOrStdout(), objects); err != nil {
			return err
		}
	}
	denied := slices.ContainsFunc(renderings, workflow.Rendering.Denied)
	for _, rendering := range renderings {
		if r.explain && rendering.Source != nil {
			printExplanation(cmd.ErrOrStderr(), rendering)
		}
		prefix := ""
		if len(renderings) > 1 {
			prefix = rendering.Kind + "/" + finding.Printable(rendering.Name) + ": "
		}
		for _, ruling := range rendering.Rulings {
			printf(cmd.ErrOrStderr(), "%s: %s%s\n", severity[ruling.Action], prefix, ruling)
		}
		for _, what := range slices.Compact(slices.Sorted(slices.Values(rendering.NotChecked))) {
			printf(cmd.ErrOrStderr(), "Not checked: %s%s\n", prefix, what)
		}
		printDryRuns(cmd.ErrOrStderr(), rendering.Name, rendering.DryRuns)
		for _, row := range rendering.DryRuns {
			denied = denied || !row.Valid
		}
	}
	return deniedIf(denied)
}

func (r *render) printObjects(w io.Writer, objects []any) error {
	for i, object := range objects {
		if i > 0 && r.output.value == "yaml" {
			printf(w, "---\n")
		}
		if err := encode(w, r.output.value, object); err != nil {
			return err
		}
	}
	return nil
}

var severity = map[finding.Action]string{finding.Deny: "Error", finding.Warn: "Warning", finding.Audit: "Note"}

func printDryRuns(w io.Writer, name string, dryRuns []admit.Row) {
	if len(dryRuns) == 0 {
		return
	}
	printf(w, "\nDry-run validation: %s\n", finding.Printable(name))
	rows := [][]string{{"RESOURCE", "STATUS", "MESSAGE"}}
	for _, row := range dryRuns {
		switch {
		case !row.Valid:
			rows = append(rows, []string{row.Resource, "INVALID", row.Error})
		case row.Warning != "":
			rows = append(rows, []string{row.Resource, "WARN", row.Warning})
		default:
			rows = append(rows, []string{row.Resource, "OK", ""})
		}
	}
	printTable(w, rows)
}

// asWorkflow returns nil for another kind. Like nvcrectl, it takes a document
// with a job template for a Workflow even without its apiVersion and kind.
func asWorkflow(d manifest.Document) (map[string]any, error) {
	kind, group := d.Kind(), d.Group()
	if fieldpath.At[any](d.Object(), "spec", "jobTemplate") != nil {
		kind = cmp.Or(kind, nvcre.WorkflowKind.Kind)
		group = cmp.Or(group, nvcre.Group)
	}
	if kind != nvcre.WorkflowKind.Kind || group != nvcre.Group {
		return nil, repo.Misnamed(d)
	}
	object := maps.Clone(d.Object())
	object["apiVersion"] = nvcre.APIVersion
	object["kind"] = nvcre.WorkflowKind.Kind
	return object, nil
}
